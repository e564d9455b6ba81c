package sessions

import (
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// Compact has the worker replace its context with a summary, after any turn that runs now.
func (s *Session) Compact() error {
	return s.owning(func() error {
		if s.Driver.active() {
			return protocol.Invalid("the goal is at work, and compacts when it needs to. To do it now, send /goal pause first")
		}
		tools, err := s.toolsets.withWorker(0)
		if err != nil {
			return err
		}
		w, err := tools.worker()
		if err != nil {
			return err
		}
		compactor, compacts := w.(worker.Compactor)
		if !compacts {
			return protocol.Invalid("the agent %s keeps its own context, so Goalpost cannot compact it", tools.cfg.Agent)
		}
		s.launch(&operation{tools: tools}, func(op *operation) error {
			tools.brief(briefing{}) // a goal's instructions go with the rest
			return compactor.Compact(worker.Turn{Halt: op.halted, Host: newTurn(op, worker.Chat, "")})
		})
		return nil
	})
}
