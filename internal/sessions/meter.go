package sessions

import (
	"fmt"
	"time"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

// Admit implements worker.Meter.
func (j *job) Admit() bool {
	s := j.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if j.halted.Err() != nil {
		return false
	}
	exceeded := s.exceeded(j.kit)
	if j.serial == 0 {
		if exceeded != nil {
			s.say(protocol.ItemWarning, "%s", exceeded.Text)
			j.halt()
		}
		return exceeded == nil
	}
	if j.current() {
		s.count(goal.Admit{Exceeded: exceeded})
	}
	return j.ofGoal() && s.goal.Admits(j.serial)
}

// exceeded returns the limit beyond the goal's own that is spent, if any.
func (s *Session) exceeded(k *kit) *protocol.Reason {
	if most := k.cfg.Session.MaxCostUSD; most > 0 && s.stored.Usage.CostUSD >= most {
		return &protocol.Reason{Code: protocol.ReasonBudget, Text: fmt.Sprintf(
			"The session's budget of $%g is spent. Raise [session] max_cost_usd to go on in it.", most)}
	}
	return s.runBudgetSpent(k)
}

// Spent implements worker.Meter.
func (j *job) Spent(usage protocol.Usage) {
	s := j.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored.Usage = s.stored.Usage.Plus(usage)
	if j.ofGoal() {
		s.count(goal.Spent{Usage: usage})
	}
	s.saveLater()
}

// Waiting implements worker.Meter.
func (j *job) Waiting(cause string, until time.Time) (over func()) {
	set := func(wait *protocol.Wait) {
		j.s.mu.Lock()
		defer j.s.mu.Unlock()
		j.tell(goal.Waiting{Wait: wait})
		live := j.s.stored.Live
		live.Wait = wait
		j.s.setLive(live)
	}
	set(&protocol.Wait{Cause: cause, Until: until})
	return func() { set(nil) }
}

// offstage is the meter of a request that the work does not wait for, so its delays are not shown.
type offstage struct{ *job }

func (offstage) Waiting(string, time.Time) func() { return func() {} }
