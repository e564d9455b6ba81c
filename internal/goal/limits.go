package goal

import (
	"fmt"
	"math"
	"time"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// maxRefusals is the number of calls that rules may refuse before the goal blocks.
const maxRefusals = 3

// Admit asks whether a model request may be made. It may if Admits is true afterwards.
type Admit struct {
	// Exceeded is set if a limit wider than the goal's own is spent, such as the session's budget.
	Exceeded *protocol.Reason
}

func (e Admit) apply(m *machine) error {
	if m.Stopping != nil {
		return nil
	}
	if m.Stopping = m.limitReached(); m.Stopping == nil {
		m.Stopping = e.Exceeded
	}
	if m.Stopping != nil {
		m.do(Halt{})
	}
	return nil
}

// Expired pauses the goal at once, whatever it does or waits for: a wall-clock limit has fallen.
// Criteria that wait for approval can still be approved.
type Expired struct{ Text string }

func (e Expired) apply(m *machine) error {
	if m.Active() {
		m.do(Kill{})
		m.stop(protocol.Reason{Code: protocol.ReasonTimeLimit, Text: e.Text})
	}
	return nil
}

// Admits reports whether the job may make a model request.
func (s *State) Admits(job int) bool { return s.Runs(job) && s.Stopping == nil }

// Spent records the cost of a model request. It counts even if its job has been killed.
type Spent struct{ Usage protocol.Usage }

func (e Spent) apply(m *machine) error {
	m.Usage = m.Usage.Plus(e.Usage)
	m.Spell.CostUSD += e.Usage.CostUSD
	m.Spell.Tokens += e.Usage.Tokens()
	return nil
}

// Waiting begins a provider's delay or, with nil, ends it.
type Waiting struct{ Wait *protocol.Wait }

func (e Waiting) apply(m *machine) error {
	m.Wait = e.Wait
	return nil
}

// Asking says that a prompt of the turn has opened (+1) or closed (-1).
type Asking struct{ Change int }

func (e Asking) apply(m *machine) error {
	m.Asking = max(m.Asking+e.Change, 0)
	return nil
}

// Refused says that a tool call was not permitted.
type Refused struct {
	// ByUser is false if a rule refused it, or nobody was there to ask.
	ByUser bool
	// What names the call and the cause.
	What string
}

func (e Refused) apply(m *machine) error {
	m.Claim = Claim{}
	m.Spell.Refusals++
	ends := e.ByUser || m.Verify == protocol.VerifyReport || m.Spell.Refusals >= maxRefusals
	if ends && m.Stopping == nil {
		m.Stopping = reason(protocol.ReasonPermission, "%s", e.What)
		m.do(Halt{})
	}
	return nil
}

func (s *State) clockRuns() bool {
	return s.Active() && s.Stage != StageApproval && s.Wait == nil && s.Asking == 0
}

// TimeLeft returns how long after UpdatedAt the time limit falls, if the clock is running towards one.
func (s *State) TimeLeft() (time.Duration, bool) {
	const longest = 365 * 24 * 60 * 60
	left := min(s.Limits.MaxMinutes*60-s.Spell.Seconds, longest)
	return time.Duration(left * float64(time.Second)), s.clockRuns() && s.Limits.MaxMinutes > 0 && s.Stopping == nil
}

// limitBefore returns the limit, if any, that forbids beginning a stage.
func (s *State) limitBefore(stage Stage) *protocol.Reason {
	if most := s.Limits.MaxIterations; stage == StageWork && most > 0 && s.Spell.Iterations >= most {
		return reason(protocol.ReasonIterationLimit, "The limit of %s was reached.", describe.Count(most, "iteration"))
	}
	return s.limitReached()
}

func (s *State) limitReached() *protocol.Reason {
	limits, used := s.Limits, s.Spell
	switch {
	case limits.MaxMinutes > 0 && used.Seconds >= limits.MaxMinutes*60:
		return reason(protocol.ReasonTimeLimit, "The time limit of %s was reached.", span(limits.MaxMinutes))
	case limits.MaxCostUSD > 0 && used.CostUSD >= limits.MaxCostUSD:
		return reason(protocol.ReasonBudget, "The budget of $%g is spent ($%.4f).", limits.MaxCostUSD, used.CostUSD)
	case limits.MaxTokens > 0 && used.Tokens >= limits.MaxTokens:
		return reason(protocol.ReasonBudget, "The budget of %d tokens is spent (%d).", limits.MaxTokens, used.Tokens)
	}
	return nil
}

// span names a time in minutes if they are whole, and else in seconds.
func span(minutes float64) string {
	if minutes == math.Trunc(minutes) {
		return fmt.Sprintf("%g min", minutes)
	}
	return fmt.Sprintf("%.6g s", minutes*60)
}

// Pausing reports whether the goal is about to stop whatever the checks show.
func (s *State) Pausing() bool { return s.Stopping != nil && !isLimit(s.Stopping) }

// isLimit reports whether a reason only forbids more spending. Work that is already proved may still complete.
func isLimit(why *protocol.Reason) bool {
	return why.Code == protocol.ReasonBudget || why.Code == protocol.ReasonTimeLimit
}
