package sessions

import (
	"time"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

// Admit implements worker.Meter.
func (op *operation) Admit() bool {
	s := op.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failIfDue(); op.halted.Err() != nil {
		return false
	}
	if op.serial == 0 {
		spent := goal.SessionBudgetSpent(op.tools.cfg.Session.MaxCostUSD, s.stored.Usage.CostUSD)
		if spent != nil {
			s.conversation.Say(protocol.ItemWarning, "%s", spent.Text)
			op.halt()
		}
		return spent == nil
	}
	if op.current() {
		s.Driver.applyAndSaveSoon(goal.Admit{})
	}
	return op.ofGoal() && s.Driver.state.Admits(op.serial)
}

// Spent implements worker.Meter.
func (op *operation) Spent(usage protocol.Usage) {
	s := op.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored.Usage = s.stored.Usage.Plus(usage)
	if op.ofGoal() {
		s.Driver.applyAndSaveSoon(goal.Spent{Usage: usage})
	}
	s.stored.saveLater()
}

// Waiting implements worker.Meter.
func (op *operation) Waiting(cause string, until time.Time) (over func()) {
	set := func(wait *protocol.Wait) {
		op.s.locked(func() {
			op.tell(goal.Waiting{Wait: wait})
			op.s.stored.Live.Wait = wait
			op.s.stored.saveLive()
		})
	}
	set(&protocol.Wait{Cause: cause, Until: until})
	return func() { set(nil) }
}

// quietMeter is the meter of a request that the work does not wait for, so its delays are not shown.
type quietMeter struct{ *operation }

func (quietMeter) Waiting(string, time.Time) func() { return func() {} }
