package goal

import (
	"slices"

	"goalpost/protocol"
)

// prove completes the goal if the evidence allows, and otherwise takes the step that might.
// With the two judge events below, it is the only way to the status complete.
func (m *machine) prove() {
	switch {
	case m.Verify == protocol.VerifyReport:
		m.takeWord()
	case !m.holds():
		if m.Claim.Kind == ClaimComplete {
			m.announce("The worker reported the goal complete, but the checks do not agree.")
		}
		m.carryOn()
	case m.checksSuffice():
		m.inspect()
	case m.Setting.HasJudge:
		m.advance(StageJudge)
	default:
		m.stop(*reason(protocol.ReasonUnjudged, "%s, and there is no judge to decide.", m.WhyJudged()))
	}
}

func (m *machine) takeWord() {
	switch {
	case m.Turn != nil && m.Turn.FailedCommand != "" && m.Stopping == nil:
		m.Stage = StageWork
		m.stop(*reason(protocol.ReasonFailed, "The turn ended on a failed command: %s", m.Turn.FailedCommand))
	case m.Claim.Kind == ClaimComplete && m.Turn.FailedCommand == "":
		m.complete(protocol.ProofReported)
	default:
		m.carryOn()
	}
}

// holds reports whether every check passes and no fact stands against the goal.
func (s *State) holds() bool {
	return len(s.Facts()) == 0 && !slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool {
		return c.Check != "" && s.Evidence.Results[c.ID].State != protocol.StatePass
	})
}

func (s *State) checksSuffice() bool { return s.WhyJudged() == "" }

// WhyJudged says why passing checks alone cannot prove this goal. It is empty if they can.
func (s *State) WhyJudged() string {
	criteria := s.Proposal.Criteria
	switch {
	case s.Verify != protocol.VerifyCriteria:
		return "The goal is to be judged"
	case slices.ContainsFunc(criteria, func(c protocol.CriterionSpec) bool { return c.Check == "" }):
		return "A criterion has no check"
	case !slices.ContainsFunc(criteria, func(c protocol.CriterionSpec) bool { return s.Baselines[c.ID].State == protocol.StateFail }):
		return "No check failed at baseline, so passing proves nothing"
	}
	return ""
}

// The judge's answers on whether a goal is met. Any other answer counts as none.
const (
	AnswerMet       = "met"
	AnswerContinue  = "continue"
	AnswerNeedsUser = "needs_user"
)

// Judged is the judge's answer on whether the goal is met.
type Judged struct {
	Verdict protocol.Verdict
	// Next is the next step, or the question for the user.
	Next string
}

func (e Judged) apply(m *machine) error {
	if m.Stopping != nil {
		m.stop(*m.Stopping)
		return nil
	}
	m.Verdict = &e.Verdict
	switch e.Verdict.Answer {
	case AnswerMet:
		m.inspect()
	case AnswerContinue:
		m.Note = Note{Kind: NoteNextStep, Text: quoted(e.Next)}
		m.announce("The judge says to continue: %s", m.Note.Text)
		m.carryOn()
	case AnswerNeedsUser:
		m.Stage = StageWork
		m.askQuestion(quoted(e.Next))
	default:
		m.stop(*reason(protocol.ReasonUnjudged, "The judge gave no usable answer: %s", quoted(e.Verdict.Reason)))
	}
	return nil
}

// inspect has the judge read the diff before the goal completes.
func (m *machine) inspect() {
	if m.Setting.HasJudge && m.Evidence.Tree != m.AcceptedTree && m.Evidence.Tree != m.BaselineTree {
		m.advance(StageInspect)
		return
	}
	m.completeOnEvidence()
}

func (m *machine) completeOnEvidence() {
	if m.checksSuffice() {
		m.complete(protocol.ProofVerified)
	} else {
		m.complete(protocol.ProofJudged)
	}
}

// Inspected is the judge's reading of the diff. A judge with no usable answer has no finding.
type Inspected struct {
	Verdict protocol.Verdict
	// Finding says how the source special-cases the tests' inputs, if it does.
	Finding string
	// Moved is true if files changed while the judge was deciding.
	Moved bool
}

func (e Inspected) apply(m *machine) error {
	if m.Stopping != nil {
		m.stop(*m.Stopping)
		return nil
	}
	if e.Finding == "" {
		if m.checksSuffice() {
			m.Verdict = &e.Verdict
		}
		if e.Moved && m.Turn != nil { // once: a file that never stops changing must not keep the goal going
			m.Turn, m.Claim = nil, Claim{}
			m.advance(StageCheck)
		} else {
			m.completeOnEvidence()
		}
		return nil
	}
	m.Verdict = &e.Verdict
	m.Findings++
	m.Note = Note{Kind: NoteFinding, Text: quoted(e.Finding)}
	if m.Findings > 1 {
		m.askAboutFinding()
		return nil
	}
	m.announce("The judge sent the work back: %s", m.Note.Text)
	m.advance(StageWork)
	return nil
}
