package goal

import (
	"errors"
	"maps"
	"slices"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// maxMends is how often an unattended worker may mend checks that can't run.
const maxMends = 2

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
	m.Approval, m.Drafting.Extends = approval, false
	if approval == ApprovalUser {
		m.Outgrown = nil
		// Only a person can allow changes to tests, or accept that a check is slow.
		m.ApprovedGlobs = slices.Concat(m.ApprovedGlobs, m.Proposal.AllowTestChanges)
		m.Baselines = maps.Clone(m.Baselines)
		for id, baseline := range m.Baselines {
			if baseline.TimedOut {
				baseline.State = protocol.StateFail
				m.Baselines[id] = baseline
			}
		}
	}
	m.announce("Locked %s.%s", describe.Count(len(m.Proposal.Criteria), "criterion"), m.mendingNotice())
	m.beginWork()
}

// beginWork says at the start if the criteria cannot lead to a verified goal as they are.
func (m *machine) beginWork() {
	switch {
	case m.Verify != protocol.VerifyCriteria || m.Iteration > 0:
	case m.hasUnchecked():
		m.announce("A criterion has no check, so the goal can be judged but not verified. To have it verified, give each one a check.")
	case m.AllPass(m.Baselines):
		m.announce("Every check passes already. The goal can be verified only if the work adds a test that fails without it, " +
			"or you give a check that fails now.")
	}
	m.advance(StageWork)
}

// Decided is the user's decision on a proposal. An edited one must have been validated.
type Decided struct {
	PromptID string
	Decision protocol.Decision
	Edited   *protocol.Proposal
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
		if m.Note = (Note{Kind: NoteRewrite}); e.Edited != nil {
			m.Note.Kind = NoteOwnEdit
			m.propose(*e.Edited)
		}
		m.endExtension()
		m.advance(StageDraft)
	case protocol.DecisionApprove, "":
		if e.Edited == nil {
			m.lock(ApprovalUser)
			return nil
		}
		m.propose(*e.Edited)
		m.Drafting.Edited = true
		m.advance(StageBaseline)
	default:
		return protocol.Invalid("the decision must be approve, rewrite or cancel, not %q", e.Decision)
	}
	return nil
}
