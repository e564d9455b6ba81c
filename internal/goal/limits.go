package goal

import (
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// maxRefusals is the number of calls that rules may refuse before the goal blocks.
const maxRefusals = 3

// Admit asks whether a model request may be made. It may if Admits is true afterwards.
type Admit struct{}

func (Admit) apply(m *machine) error {
	if m.Stopping != nil {
		return nil
	}
	if m.Stopping = m.limitReached(); m.Stopping != nil {
		m.do(Halt{})
	}
	return nil
}

// Admits reports whether the stage with that serial may make a model request.
func (s *State) Admits(serial int) bool { return s.Awaits(serial) && s.Stopping == nil }

// Refused says that a tool call was not permitted.
type Refused struct {
	// ByUser is false if a rule refused it, or nobody was there to ask.
	ByUser bool
	// What names the call and the cause.
	What string
}

func (e Refused) apply(m *machine) error {
	m.Claim = Claim{}
	m.Period.Refusals++
	ends := e.ByUser || m.Verify == protocol.VerifyReport || m.Period.Refusals >= maxRefusals
	if ends && m.Stopping == nil {
		m.Stopping = reason(protocol.ReasonPermission, "%s", e.What)
		m.do(Halt{})
	}
	return nil
}

// limitBefore returns the limit, if any, that forbids beginning a stage.
func (s *State) limitBefore(stage Stage) *protocol.Reason {
	if most := s.Limits.MaxIterations; stage == StageWork && most > 0 && s.Period.Iterations >= most {
		return reason(protocol.ReasonIterationLimit, "The limit of %s was reached.", describe.Count(most, "iteration"))
	}
	return s.limitReached()
}

func (s *State) limitReached() *protocol.Reason {
	if most := s.Limits.MaxMinutes; most > 0 && s.Period.Seconds >= most*60 {
		return reason(protocol.ReasonTimeLimit, "The time limit of %s was reached.", span(most))
	}
	spent, _ := s.spentAccount()
	return spent.whySpent()
}

// Pausing reports whether the goal is about to stop whatever the checks show.
func (s *State) Pausing() bool { return s.Stopping != nil && !isLimit(s.Stopping) }

// isLimit reports whether a reason only forbids more spending. Work that is already proved may still complete.
func isLimit(why *protocol.Reason) bool {
	return why.Code == protocol.ReasonBudget || why.Code == protocol.ReasonTimeLimit
}
