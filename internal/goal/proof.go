package goal

import (
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// prove completes the goal if the evidence allows, and otherwise takes the step that might.
func (m *machine) prove() {
	switch {
	case m.Verify == protocol.VerifyReport:
		m.takeWord()
	case !m.passes() && (m.HasChecks() || m.Setting.HasJudge): // with neither, no further turn could complete the goal
		if m.Claim.Kind == ClaimComplete {
			m.announce("The worker reported the goal complete, but the checks do not agree.")
		}
		m.iterateOrPause()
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
		m.iterateOrPause()
	}
}

// Holds reports whether all that the goal asks for is shown to be true of files of which so many are
// unverified. What has no check is shown only by completion.
func (s *State) Holds(unverified int) bool {
	shown := s.Status == protocol.StatusComplete || s.Approval != "" && s.HasChecks() && !s.hasUnchecked() && !s.amendmentUnproved()
	return shown && s.passes() && unverified == 0
}

// Outdated says why a complete goal no longer holds, if checks have since shown that.
func (s *State) Outdated() string {
	if s.Status != protocol.StatusComplete || s.passes() {
		return ""
	}
	var causes []string
	for _, criterion := range s.unmet() {
		causes = append(causes, "“"+plaintext.Line(criterion.Title, 100)+"” no longer passes.")
	}
	return strings.Join(append(causes, s.Facts()...), " ")
}

// passes reports whether every check passed when it last ran, and nothing else is in the way.
func (s *State) passes() bool { return s.AllPass(s.Evidence.Results) && len(s.Facts()) == 0 }

// AllPass reports whether each criterion that has a check passes in the results.
func (s *State) AllPass(results map[string]protocol.CheckResult) bool {
	return !slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool {
		return c.Command() != "" && results[c.ID].State != protocol.StatePass
	})
}

// hasUnchecked reports whether a criterion has no check.
func (s *State) hasUnchecked() bool {
	return slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool { return c.Command() == "" })
}

func (s *State) checksSuffice() bool { return s.WhyJudged() == "" }

// WhyJudged says why passing checks alone cannot prove this goal. It is empty if they can.
func (s *State) WhyJudged() string {
	switch {
	case s.Verify != protocol.VerifyCriteria:
		return "The goal is to be judged"
	case s.hasUnchecked():
		return "A criterion has no check"
	case s.Evidence.Control == nil || len(s.Evidence.Control.Failing) == 0:
		return "No check really fails without the change, so passing proves nothing"
	case s.criteriaWeakened():
		return "A mending that nobody approved may ask for less than the locked criteria did"
	case s.amendmentUnproved():
		return "The objective has changed, but no check added for that fails without the change"
	}
	return ""
}

// The judge's answers on whether a goal is met.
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
	if m.Verdict = &e.Verdict; m.beginTurnIfUnread() {
		return nil
	}
	switch e.Verdict.Answer {
	case AnswerMet:
		m.inspect()
	case AnswerContinue:
		m.Note = Note{Kind: NoteNextStep, Text: clipped(e.Next)}
		m.announce("The judge says to continue: %s", m.Note.Text)
		m.iterateOrPause()
	case AnswerNeedsUser:
		m.askQuestion(clipped(e.Next))
	default:
		m.stopUnjudged(e.Verdict)
	}
	return nil
}

func (m *machine) stopUnjudged(verdict protocol.Verdict) {
	m.Verdict = &verdict
	m.stop(*reason(protocol.ReasonUnjudged, "The judge gave no usable answer: %s", clipped(verdict.Reason)))
}

func (m *machine) completeOnEvidence() {
	switch {
	case !m.passes(): // the user has run the checks again while the judge was deciding
		m.iterateOrPause()
	case m.checksSuffice() && len(m.Evidence.Unchecked) > 0:
		m.complete(protocol.ProofPartial)
	case m.checksSuffice():
		m.complete(protocol.ProofVerified)
	case m.Verdict == nil || m.Verdict.Answer != AnswerMet: // the checks sufficed until the user ran them again
		m.prove()
	default:
		m.complete(protocol.ProofJudged)
	}
}
