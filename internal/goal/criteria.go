package goal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/plaintext"
	"goalpost/protocol"
)

// maxMends is how often an unattended worker may mend checks that can't run.
const maxMends = 2

// drafted follows a drafting turn.
func (m *machine) drafted(proposal *protocol.Proposal) {
	claim := m.Claim
	m.Claim = Claim{}
	switch {
	case proposal != nil:
		m.Note, m.Spell.IdleTurns = Note{}, 0
		m.propose(*proposal)
		if m.Setting.HasJudge && !m.Drafting.Reviewed {
			m.advance(StageReview)
		} else {
			m.advance(StageBaseline)
		}
	case m.Stopping != nil:
		m.advance(StageDraft)
	case claim.Kind != "":
		m.askQuestion(claim.Text)
	case m.Spell.IdleTurns > 0:
		m.stop(*reason(protocol.ReasonNoAction, "The worker proposed no criteria in two turns."))
	default:
		m.Spell.IdleTurns++
		m.Note = Note{Kind: NoteNoProposal}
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
			if taken && baseline.State != protocol.StateCantRun && sameTest(old, criterion, m.Proposal, next) {
				kept[criterion.ID] = baseline
			}
		}
	}
	m.Proposal, m.Baselines, m.Evidence.Results, m.Record.Best = next, kept, nil, nil
}

// sameTest reports whether two criteria, each of its own proposal, ask for the same thing.
func sameTest(a, b protocol.CriterionSpec, ofA, ofB protocol.Proposal) bool {
	usesScripts := strings.Contains(a.Check, "GOALPOST_GOAL_DIR")
	return a.Check == b.Check && (a.Check != "" || a.Title == b.Title) && (!usesScripts || maps.Equal(ofA.Files, ofB.Files))
}

// Superseded names the criteria that were first locked and that mending has dropped or changed.
// Mending is the one way to move the goalposts, so it must never be quiet.
func (s *State) Superseded() []string {
	if s.Unlocked == nil {
		return nil
	}
	var names []string
	for _, old := range s.Unlocked.Criteria {
		if !slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool { return sameTest(old, c, *s.Unlocked, s.Proposal) }) {
			names = append(names, fmt.Sprintf("%s (%s)", old.ID, plaintext.Line(cmp.Or(old.Check, old.Title), 200)))
		}
	}
	return names
}

// mendingNotice is a sentence to append to news of a proposal. It is empty if nothing is superseded.
func (s *State) mendingNotice() string {
	if superseded := s.Superseded(); len(superseded) > 0 {
		return " The mending drops or changes: " + list(superseded) + "."
	}
	return ""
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
	m.Note = Note{Kind: NoteMissing, Text: quoted(e.Missing)}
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

// Baselined gives each check's result before any work.
type Baselined struct {
	Results map[string]protocol.CheckResult
}

func (e Baselined) apply(m *machine) error {
	results := map[string]protocol.CheckResult{}
	maps.Copy(results, e.Results)
	maps.Copy(results, m.Baselines)
	m.Baselines = results
	edited := m.Drafting.Edited
	m.Drafting.Edited = false

	problem := m.cantRun(results, nil)
	switch {
	case m.Approval == ApprovalGiven && problem != "":
		m.Stage = StageWork
		m.askAboutCriteria(problem)
	case m.Approval != "":
		m.advance(StageWork)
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

// requestApproval asks the user or, with nobody there, approves what can run and has the rest mended.
func (m *machine) requestApproval() {
	problem := m.cantRun(m.Baselines, nil)
	switch {
	case m.Setting.Attended:
		proposal := m.Proposal
		m.ask(protocol.Prompt{
			Kind: protocol.PromptApproval, Text: "Approve these criteria? Once approved they are locked." + m.mendingNotice(), Proposal: &proposal,
			Choices: []protocol.Choice{
				{ID: string(protocol.DecisionApprove), Label: "Approve"},
				{ID: string(protocol.DecisionRewrite), Label: "Ask for a rewrite"},
				{ID: string(protocol.DecisionCancel), Label: "Cancel"},
			},
		})
	case problem == "":
		m.lock(ApprovalAutomatic)
	case m.Drafting.Mends < maxMends:
		m.Drafting.Mends++
		m.Note = Note{Kind: NoteMend, Text: problem}
		m.announce("%s The worker is asked to mend it.", problem)
		m.advance(StageDraft)
	default:
		m.askAboutCriteria(problem)
	}
}

// lock fixes the criteria and begins the work.
func (m *machine) lock(approval Approval) {
	m.Approval = approval
	if approval == ApprovalUser {
		// Only a person can allow changes to tests, or accept that a check is slow.
		m.AllowedGlobs = slices.Concat(m.AllowedGlobs, m.Proposal.AllowTestChanges)
		m.Baselines = maps.Clone(m.Baselines)
		for id, baseline := range m.Baselines {
			if baseline.TimedOut {
				baseline.State = protocol.StateFail
				m.Baselines[id] = baseline
			}
		}
	}
	m.announce("Locked %s.%s", count(len(m.Proposal.Criteria), "criterion"), m.mendingNotice())
	m.advance(StageWork)
}

// unlock sends the criteria back to the worker, to be mended and approved again.
func (m *machine) unlock(problem string) {
	if m.Unlocked == nil && m.Approval != "" {
		m.Unlocked = new(m.Proposal)
	}
	m.Approval, m.Drafting = "", Drafting{}
	m.Note = Note{Kind: NoteMend, Text: problem}
	m.advance(StageDraft)
}

// Decided is the user's decision on a proposal. An edited one must have been validated.
type Decided struct {
	PromptID string
	Decision protocol.Decision
	Edited   *protocol.Proposal
	Feedback string
	Setting  Setting
}

func (e Decided) apply(m *machine) error {
	if m.Pending == nil || m.Pending.Kind != protocol.PromptApproval {
		return errors.New("no criteria are waiting for approval")
	}
	if e.PromptID != "" && e.PromptID != m.Pending.ID {
		return errors.New("the proposal has changed since it was shown: read it again")
	}
	if !m.Active() {
		m.wake(e.Setting)
	}
	m.Pending = nil
	switch e.Decision {
	case protocol.DecisionCancel:
		m.stop(*reason(protocol.ReasonUser, "You did not approve the criteria."))
	case protocol.DecisionRewrite:
		m.Note = Note{Kind: NoteRewrite, Text: e.Feedback}
		m.advance(StageDraft)
	case protocol.DecisionApprove, "":
		if e.Edited == nil {
			m.lock(ApprovalUser)
			return nil
		}
		m.propose(*e.Edited)
		m.Drafting.Edited = true
		m.advance(StageBaseline)
		return validateGlobs(e.Edited.AllowTestChanges)
	default:
		return protocol.Invalid("the decision must be approve, rewrite or cancel, not %q", e.Decision)
	}
	return nil
}
