package goal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/protocol"
)

// drafted follows a drafting turn.
func (m *machine) drafted(proposal *protocol.Proposal) {
	claim := m.Claim
	m.Claim = Claim{}
	switch {
	case proposal != nil:
		if m.Note.Kind == NoteMend && len(proposal.Criteria) < len(m.Proposal.Criteria) {
			m.Drafting.Reviewed = false // what the judge found to cover the objective may no longer do so
		}
		m.Note, m.Period.IdleTurns = Note{}, 0
		m.propose(m.withKept(*proposal))
		if m.Setting.HasJudge && !m.Drafting.Reviewed {
			m.advance(StageReview)
		} else {
			m.advance(StageBaseline)
		}
	case m.Stopping != nil:
		m.advance(StageDraft)
	case m.Note.Kind == NoteMessage:
		m.Note = Note{}
		m.advance(StageApproval)
	case claim.Kind != "":
		m.askQuestion(claim.Text)
	case m.Period.IdleTurns > 0:
		m.stop(*reason(protocol.ReasonNoAction, "The worker proposed no criteria in two turns."))
	default:
		m.Period.IdleTurns++
		m.Note.Kind = cmp.Or(m.Note.Kind, NoteNoProposal)
		m.advance(StageDraft)
	}
}

// propose replaces the proposal. A check that is the same as before keeps its baseline, which may
// date from before any work.
func (m *machine) propose(next protocol.Proposal) {
	kept := map[string]protocol.CheckResult{}
	for _, criterion := range next.Criteria {
		for _, old := range m.Proposal.Criteria {
			baseline, taken := m.Baselines[old.ID]
			same := sameTest(old, criterion, m.Proposal, next) || m.Drafting.Extends && old == criterion
			if taken && baseline.State != protocol.StateCantRun && same {
				kept[criterion.ID] = baseline
			}
		}
	}
	drops := slices.ContainsFunc(m.Proposal.Criteria, func(c protocol.CriterionSpec) bool { return !slices.Contains(next.Criteria, c) })
	if drops {
		m.Record.Numbers = Numbers{}
	}
	if drops || !m.Drafting.Extends { // criteria that are only added to keep their latest results
		m.Evidence.Results = nil
	}
	m.Proposal, m.Baselines, m.Record.Best, m.Record.Counts = next, kept, nil, nil
}

// Reviewed is the judge's reading of a proposal.
type Reviewed struct {
	Verdict protocol.Verdict
	// Missing is the part of the objective that the proposal leaves out, if any.
	Missing string
}

func (e Reviewed) apply(m *machine) error {
	if m.Stopping != nil {
		m.advance(StageReview)
		return nil
	}
	m.Drafting.Reviewed, m.Verdict = true, &e.Verdict
	if e.Missing == "" {
		m.advance(StageBaseline)
		return nil
	}
	m.Note = Note{Kind: NoteMissing, Text: clipped(e.Missing)}
	m.announce("The judge sent the criteria back: %s", m.Note.Text)
	m.advance(StageDraft)
	return nil
}

// TreeRecorded gives the working tree's id before any work.
type TreeRecorded struct{ Tree string }

func (e TreeRecorded) apply(m *machine) error {
	if m.BaselineTree == "" {
		m.BaselineTree, m.VerifiedTree = e.Tree, e.Tree
	}
	return nil
}

// UserEdited says that the user has changed files during the goal. Their edits count as there from the start.
type UserEdited struct {
	// OldTree is the baseline with all their edits so far.
	OldTree string
	// Tests has the new text of the locked tests that they edited, or "" for one that they deleted.
	Tests map[string]string
}

func (e UserEdited) apply(m *machine) error {
	m.EditedTree = e.OldTree
	if len(e.Tests) > 0 {
		m.Proposal.Files = maps.Clone(m.Proposal.Files)
		for name, text := range e.Tests {
			if m.Proposal.Files[name] = text; text == "" {
				delete(m.Proposal.Files, name)
			}
		}
	}
	return nil
}

// OldTree returns the files that the work is compared with: the baseline and the user's own edits.
func (s *State) OldTree() string { return cmp.Or(s.EditedTree, s.BaselineTree) }

// Progressing says what the checks are waiting for.
type Progressing struct{ Doing string }

func (e Progressing) apply(m *machine) error {
	m.Doing = e.Doing
	return nil
}

// Baselined gives each check's result before any work.
type Baselined struct {
	Results map[string]protocol.CheckResult
}

func (e Baselined) apply(m *machine) error {
	results := map[string]protocol.CheckResult{}
	maps.Copy(results, e.Results)
	maps.Copy(results, m.Baselines)
	m.Baselines = results
	if latest := m.Evidence.Results; latest != nil {
		m.Evidence.Results = maps.Clone(results)
		maps.Copy(m.Evidence.Results, latest)
	}
	edited := m.Drafting.Edited
	m.Drafting.Edited = false

	problem := m.cantRun(results, nil)
	switch {
	case m.Approval == ApprovalGiven && problem != "":
		m.askAboutCriteria(problem)
	case m.Approval != "":
		m.beginWork()
	case edited && problem == "":
		m.lock(ApprovalUser)
	default:
		m.advance(StageApproval)
	}
	return nil
}

// cantRun describes the checks that can't run now and could before. It is empty if there are none.
func (s *State) cantRun(now, before map[string]protocol.CheckResult) string {
	var problems []string
	for _, criterion := range s.Proposal.Criteria {
		result := now[criterion.ID]
		if result.State == protocol.StateCantRun && before[criterion.ID].State != protocol.StateCantRun {
			problems = append(problems, fmt.Sprintf("The check of %s can't run: %s.", criterion.ID, strings.TrimSuffix(result.Cause, ".")))
		}
	}
	return strings.Join(problems, " ")
}
