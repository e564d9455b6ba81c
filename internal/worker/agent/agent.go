// Package agent is the built-in worker: a loop of model requests and tool calls. Within one context
// the system prompt and the tools never change and the history only grows, so each request extends
// the one before it and providers' caches hit. The package knows no goal rules and no storage format
// but its own records.
package agent

import (
	"context"
	"errors"

	"goalpost/internal/model"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// Options configure a worker.
type Options struct {
	Model  *model.Client
	Tools  *tool.Box
	Memory worker.Memory
	Place  Place
}

type agent struct {
	Options
	// history is nil until the first turn.
	history *history
}

// New returns a worker. It does no I/O: the stored conversation is loaded by the first turn.
func New(options Options) worker.Worker { return &agent{Options: options} }

// errTurnUsedUp ends a turn that has made worker.MaxRequests requests.
var errTurnUsedUp = errors.New("the turn has made all the model requests that it may")

// Run implements worker.Worker.
func (a *agent) Run(ctx context.Context, request worker.Turn) worker.Outcome {
	root, err := a.rootLoop(request)
	if err != nil {
		return worker.Outcome{Ending: worker.Failed, Err: err}
	}
	closing, err := root.run(ctx)
	switch {
	case errors.Is(err, errTurnUsedUp):
		request.WarnUsedUp(worker.MaxRequests, "model requests")
		fallthrough
	case err == nil:
		return worker.Outcome{Ending: worker.Finished, Closing: closing}
	case errors.Is(err, worker.ErrHalted) || request.Halt.Err() != nil:
		return worker.Outcome{Ending: worker.Halted, Closing: closing}
	}
	return worker.Outcome{Ending: worker.Failed, Closing: closing, Err: err}
}

// Compact implements worker.Compactor.
func (a *agent) Compact(request worker.Turn) error {
	root, err := a.rootLoop(request)
	if err != nil {
		return err
	}
	if a.history.lastStep() == nil {
		root.show(protocol.ItemNotice, "There is nothing to compact.")
		return nil
	}
	if err = root.settle(); err == nil {
		err = root.compact(false)
	}
	if errors.Is(err, worker.ErrHalted) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// rootLoop returns the root worker's loop for a turn. The first loads the stored conversation.
func (a *agent) rootLoop(request worker.Turn) (root *loop, err error) {
	if a.history == nil {
		a.history, err = loadHistory(a.Memory)
	}
	return &loop{Options: a.Options, Turn: request, history: a.history, requests: new(int)}, err
}

// Close implements worker.Worker. The tools, which outlive a branch, are their maker's to close.
func (a *agent) Close() error { return nil }
