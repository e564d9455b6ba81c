package goal

import (
	"cmp"
	"fmt"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// NextStep says what happens next, or what the user can do, given the number of unverified files.
func (s *State) NextStep(unverified int) string {
	switch {
	case s.Active():
		return s.activity()
	case s.Status != protocol.StatusComplete:
		return s.advice()
	case unverified > 0 && s.Verify == protocol.VerifyReport:
		return fmt.Sprintf("Review the changes: no passing check has covered %s.", describe.Count(unverified, "file"))
	case unverified > 0:
		return fmt.Sprintf("%s changed since. Verify the goal to check again.", describe.Count(unverified, "file"))
	case !s.passes():
		return "The goal no longer holds. Restart it to mend that."
	case s.Background:
		return describe.ToApply(s.ID)
	}
	return "Review the changes and the report."
}

func (s *State) activity() string {
	switch {
	case s.Stopping != nil:
		return "Finishing the step under way and running the checks."
	case s.Wait != nil:
		return s.Wait.Cause
	case s.Asking > 0:
		return "Waiting for your answer."
	}
	switch s.Stage {
	case StageDraft:
		return "Studying the project to propose criteria."
	case StageReview:
		return "The judge is reading the proposed criteria."
	case StageBaseline:
		return "Running the checks for a baseline."
	case StageApproval:
		return "Approve, edit or reject the criteria."
	case StageCheck:
		return cmp.Or(s.Doing, "Running the checks.")
	case StageJudge:
		return "The judge is deciding whether the goal is met."
	case StageInspect:
		return "The judge is reviewing the work."
	}
	if s.Note.Kind == NoteNextStep {
		return s.Note.Text
	}
	if unmet := s.unmet(); len(unmet) > 0 {
		return "Working towards: " + unmet[0].Title
	}
	return "Working on the objective."
}

func (s *State) advice() string {
	if s.Pending != nil && s.Pending.Kind == protocol.PromptTestChange {
		return "Allow the change (on the command line, --allow-test-changes GLOB), or resume to have it restored."
	}
	switch s.Reason.Code {
	case protocol.ReasonMessage:
		return "Resume, or send a message about the goal, to continue."
	case protocol.ReasonNeedsUser:
		return "Answer, and the work goes on."
	case protocol.ReasonPermission:
		return "Allow the step under [permissions] or say what to do instead, then resume."
	case protocol.ReasonCriteriaProblem:
		return "Resume to have the criteria mended and approved again."
	case protocol.ReasonModelError:
		return "Mend the cause or choose another model, then resume."
	case protocol.ReasonNoAction, protocol.ReasonNoProgress:
		return "Give the worker a hint, or resume to let it try again."
	case protocol.ReasonIterationLimit, protocol.ReasonTimeLimit, protocol.ReasonBudget:
		if spent, is := s.spentAccount(); is && !spent.renews {
			return "Raise the session's budget, then resume."
		}
		return "Resume to renew the limits."
	case protocol.ReasonQueued:
		return "It starts by itself once that run is complete. Stop the goal to keep it from starting."
	case protocol.ReasonUnjudged:
		return "Review the work yourself, or set GOALPOST_JUDGE_MODEL and resume."
	}
	return "Resume to continue."
}
