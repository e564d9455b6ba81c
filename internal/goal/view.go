package goal

import (
	"fmt"
	"slices"

	"goalpost/protocol"
)

// View returns the goal as clients see it. The caller knows the directory and the working tree.
func (s *State) View(dir string, unverified []string) *protocol.Goal {
	return &protocol.Goal{
		ID: s.ID, SessionID: s.SessionID, Objective: s.Objective, Attachments: s.Attachments, Verify: s.Verify,
		Status: s.Status, Phase: s.Phase(), Reason: s.Reason, Proof: s.Proof,
		Holds: s.Holds(len(unverified)), Outdated: s.Outdated(), Unreviewed: s.Unreviewed(), HoldsWork: s.holdsWork(),
		Label: s.Label(), Unchecked: s.Evidence.Unchecked, NextStep: s.NextStep(len(unverified)), Iteration: s.Iteration,
		Criteria: s.Criteria(), Facts: s.Facts(), TestChanges: s.TestChanges(), UnverifiedFiles: unverified,
		Verdict: s.Verdict, Pending: s.Pending, Wait: s.Wait, History: s.History,
		Usage: s.Usage, Limits: s.Limits, Used: s.Period.Used, Worker: s.Setting.Worker,
		Root: s.Root, Background: s.Background, BaselineTree: s.BaselineTree, Dir: dir,
		CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt,
	}
}

// holdsWork reports whether the user would lose more than an objective with the goal.
func (s *State) holdsWork() bool {
	return s.Status != protocol.StatusComplete && (s.Iteration > 0 || len(s.Proposal.Criteria) > 0 && s.Approval != ApprovalGiven)
}

// Unreviewed returns the line for a goal that is complete although its final review gave no answer, or else "".
func (s *State) Unreviewed() string {
	if v := s.Verdict; s.Status != protocol.StatusComplete || v == nil || v.Decision != "diff.review" || v.Answer != protocol.NoAnswer {
		return ""
	}
	return "Not reviewed: the judge gave no usable answer, so this rests on the checks alone."
}

// Phase returns what an active goal is doing.
func (s *State) Phase() protocol.Phase {
	switch {
	case !s.Active():
		return ""
	case s.Stopping != nil:
		return protocol.PhasePausing
	case s.Wait != nil || s.Asking > 0:
		return protocol.PhaseWaiting
	case s.Stage == StageApproval:
		return protocol.PhaseApproval
	case s.Approval == "":
		return protocol.PhaseDrafting
	case s.Stage == StageWork:
		return protocol.PhaseWorking
	}
	return protocol.PhaseChecking
}

// Label returns the status in words.
func (s *State) Label() string {
	switch {
	case s.Status == protocol.StatusPaused:
		return "Paused"
	case s.Status == protocol.StatusBlocked:
		return "Blocked"
	case s.Proof == protocol.ProofReported:
		return "Complete (model-reported)"
	case s.Outdated() != "":
		return fmt.Sprintf("Complete (%s), but no longer holds", s.proofInWords())
	case s.Status == protocol.StatusComplete:
		return fmt.Sprintf("Complete (%s)", s.proofInWords())
	}
	switch s.Phase() {
	case protocol.PhaseDrafting:
		return "Drafting criteria"
	case protocol.PhaseApproval:
		return "Awaiting approval"
	case protocol.PhaseChecking:
		return "Checking"
	case protocol.PhaseWaiting:
		if s.Asking > 0 {
			return "Waiting for you"
		}
		return "Waiting"
	case protocol.PhasePausing:
		return "Pausing"
	}
	return "Working"
}

func (s *State) proofInWords() string {
	if s.Proof == protocol.ProofPartial {
		return "partly verified"
	}
	return string(s.Proof)
}

// results returns each check's latest result, which is its baseline until the checks have run again.
func (s *State) results() map[string]protocol.CheckResult {
	if s.Evidence.Results == nil {
		return s.Baselines
	}
	return s.Evidence.Results
}

// Criteria returns the criteria with their results.
func (s *State) Criteria() []protocol.Criterion {
	criteria := make([]protocol.Criterion, 0, len(s.Proposal.Criteria))
	for _, spec := range s.Proposal.Criteria {
		criterion := protocol.Criterion{CriterionSpec: spec, State: protocol.StateOpen, Trend: s.trend(spec.ID)}
		if baseline, taken := s.Baselines[spec.ID]; taken {
			criterion.Baseline = &baseline
			switch {
			case s.Approval != "":
			case baseline.State == protocol.StateCantRun:
				criterion.Flag = "⚠ can't run"
			case baseline.State == protocol.StatePass:
				criterion.Flag = "⚠ already passes"
			}
		}
		if result, ran := s.results()[spec.ID]; ran {
			criterion.State, criterion.Result = result.State, &result
		}
		if spec.Command() == "" && s.Proof == protocol.ProofJudged {
			criterion.State = protocol.StatePass
		}
		criteria = append(criteria, criterion)
	}
	return criteria
}

// unmet returns the criteria that have a check and do not pass.
func (s *State) unmet() []protocol.Criterion {
	return slices.DeleteFunc(s.Criteria(), func(c protocol.Criterion) bool { return c.Command() == "" || c.State == protocol.StatePass })
}

func (s *State) passing() int {
	return (&protocol.Goal{Criteria: s.Criteria()}).Passing()
}
