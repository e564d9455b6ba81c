package goal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Edited replaces the objective. The goal goes on, unless the user has paused or stopped it.
type Edited struct {
	Objective string
	Setting   Setting
}

func (e Edited) apply(m *machine) error {
	if err := validateObjective(e.Objective); err != nil || e.Objective == m.Objective {
		return err
	}
	stage, wasActive := m.Stage, m.Active()
	if !wasActive && (m.Status != protocol.StatusPaused || m.wakesOnMessage()) {
		m.wake(e.Setting)
	}
	m.amend(e.Objective)
	switch {
	case wasActive:
		m.restart(stage)
	case m.Active():
		m.advance(m.Stage)
	default:
		m.do(UpdateReport{})
	}
	return nil
}

// withAddition returns an objective followed by the user's later words. Neither is ever reworded.
func withAddition(objective, words string) string {
	return plaintext.Paragraphs(objective, "Added later: "+plaintext.Clip(words, MaxObjective))
}

// amend changes the objective and sets the stage that must follow. The baseline and the history stay,
// and so do locked criteria: the worker adds to them, and the whole is approved again.
func (m *machine) amend(objective string) {
	m.Objective, m.Pending, m.Finding, m.AcceptedTree = objective, nil, Finding{}, ""
	m.announce("The objective has changed.")
	switch {
	case m.Verify == protocol.VerifyCriteria || m.Approval == "":
		m.outgrow()
		if m.Approval != "" || m.Drafting.Extends && m.Stage != StageDraft {
			if !m.criteriaWeakened() {
				m.Promised = m.Proposal
			}
			m.Approval, m.Drafting, m.Given = "", Drafting{Extends: true}, nil
		}
		if m.Stage != StageDraft || m.Drafting.Extends {
			m.Note = Note{Kind: NoteAmended}
		}
		m.Stage, m.Drafting.Reviewed, m.Drafting.Edited, m.Claim = StageDraft, false, false, Claim{}
	case m.Stage != StageBaseline:
		m.Stage = StageWork
	}
}

// outgrow records the criteria from before an amendment, if any have ever been locked. Amendments with
// no proposal between them are one.
func (m *machine) outgrow() {
	neverLocked := m.Approval == "" && !m.Drafting.Extends && m.Unlocked == nil
	if sameAmendment := m.Note.Kind == NoteAmended && m.Outgrown != nil; !neverLocked && !sameAmendment {
		m.Outgrown = append(slices.Clip(m.Outgrown), m.Proposal.Criteria)
	}
}

// amendmentUnproved reports whether an amendment has no check of its own that fails without the change.
// Its own are those that were added after it and before the next.
func (s *State) amendmentUnproved() bool {
	control := cmp.Or(s.Evidence.Control, &Control{})
	sets := append(slices.Clip(s.Outgrown), s.Proposal.Criteria)
	for i := range s.Outgrown {
		earlier := slices.Concat(sets[:i+1]...)
		if !slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool {
			same := func(other protocol.CriterionSpec) bool {
				return other.Command() == c.Command() && other.Target == c.Target
			}
			return slices.Contains(control.Failing, c.ID) && slices.ContainsFunc(sets[i+1], same) && !slices.ContainsFunc(earlier, same)
		}) {
			return true
		}
	}
	return false
}

// endExtension lets the worker drop the criteria that it was adding to, which must then not be quiet.
func (m *machine) endExtension() {
	if m.Drafting.Extends && m.Unlocked == nil {
		m.Unlocked = new(m.Promised)
	}
	m.Drafting.Extends = false
}

// restart ends the stage that was under way, and begins the one that has been set.
func (m *machine) restart(was Stage) {
	if was == StageBaseline || was == StageCheck {
		m.do(Kill{})
	} else {
		m.do(Halt{})
	}
	m.Pending, m.Turn = nil, nil
	m.advance(m.Stage)
}

// Kept returns what every proposal of the worker's is added to: the user's own checks or, when the
// criteria are extended, those that were locked.
func (s *State) Kept() protocol.Proposal {
	switch {
	case s.Drafting.Extends:
		return s.Promised
	case s.Approval != "":
		return s.Proposal
	}
	return protocol.Proposal{Criteria: s.Given}
}

// CheckProposal refuses a proposal that would replace a kept file. Its error is a message for the model.
func (s *State) CheckProposal(proposal protocol.Proposal) error {
	for _, name := range slices.Sorted(maps.Keys(proposal.Files)) {
		if text, kept := s.Kept().Files[name]; kept && text != proposal.Files[name] {
			return fmt.Errorf("%s belongs to the locked criteria and stays as it is: give the new file another name", name)
		}
	}
	return nil
}

// withKept returns a proposal that begins with what is kept.
func (s *State) withKept(proposal protocol.Proposal) protocol.Proposal {
	kept := s.Kept()
	criteria := slices.Clone(kept.Criteria)
	for _, criterion := range proposal.Criteria {
		if slices.ContainsFunc(kept.Criteria, func(old protocol.CriterionSpec) bool { return sameTest(old, criterion, kept, kept) }) {
			continue
		}
		for slices.ContainsFunc(criteria, func(other protocol.CriterionSpec) bool { return other.ID == criterion.ID }) {
			criterion.ID += "b"
		}
		criteria = append(criteria, criterion)
	}
	if proposal.Criteria = criteria; len(kept.Files) > 0 {
		files := maps.Clone(kept.Files)
		maps.Insert(files, maps.All(proposal.Files))
		proposal.Files = files
	}
	if len(kept.Suite) > 0 {
		proposal.Suite = kept.Suite
	}
	return proposal
}
