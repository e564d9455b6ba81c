package agent

import (
	"context"
	"errors"

	"goalpost/internal/model"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// Compact implements worker.Compactor.
func (a *agent) Compact(request worker.Turn) (err error) {
	if a.history == nil {
		if a.history, err = loadHistory(a.Memory); err != nil {
			return err
		}
	}
	root := &loop{Options: a.Options, Turn: request, history: a.history, requests: new(int)}
	if a.history.lastStep() == nil {
		root.show(protocol.ItemNotice, "There is nothing to compact.")
		return nil
	}
	if err = root.settle(); err == nil {
		err = root.compact(false)
	}
	if errors.Is(err, model.ErrHalted) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
