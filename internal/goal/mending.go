package goal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// unlock sends the criteria back to the worker, to be mended and approved again.
func (m *machine) unlock(problem string) {
	m.endExtension()
	if m.Unlocked == nil && (m.Approval != "" || m.Given != nil) {
		m.Unlocked = new(m.Proposal)
	}
	if (m.Approval != "" || m.Given != nil) && !m.criteriaWeakened() {
		m.Promised = m.Proposal
		m.Promised.Criteria = slices.DeleteFunc(slices.Clone(m.Proposal.Criteria), func(c protocol.CriterionSpec) bool {
			return m.Baselines[c.ID].State == protocol.StateCantRun
		})
	}
	m.Approval, m.Drafting, m.Given = "", Drafting{}, nil
	m.Note = Note{Kind: NoteMend, Text: problem}
	m.advance(StageDraft)
}

// Superseded names the criteria that were first locked, or approved since, and that mending has dropped or changed.
// Mending is the one way to move the goalposts, so it must never be quiet.
func (s *State) Superseded() []string {
	if s.Unlocked == nil {
		return nil
	}
	var names []string
	for _, old := range slices.Concat(missingFrom(s.Proposal, *s.Unlocked), missingFrom(s.Proposal, s.Promised)) {
		if name := fmt.Sprintf("%s (%s)", old.ID, plaintext.Line(cmp.Or(strings.TrimSpace(old.Command()+" "+old.Target), old.Title),
			200)); !slices.Contains(names, name) {
			names = append(names, name)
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

// criteriaWeakened reports whether a mending that no person approved may have asked for less: it took away a
// locked criterion that could run, or one that could not without putting a failing check in its place.
// That a replacement fails is no excuse for the former, as `test -f done` does too.
func (s *State) criteriaWeakened() bool {
	if s.Approval != ApprovalAutomatic || s.Unlocked == nil {
		return false
	}
	if len(missingFrom(s.Proposal, s.Promised)) > 0 {
		return true
	}
	replacements := slices.DeleteFunc(missingFrom(*s.Unlocked, s.Proposal), func(c protocol.CriterionSpec) bool {
		return s.Baselines[c.ID].State != protocol.StateFail
	})
	return len(replacements) < len(missingFrom(s.Proposal, *s.Unlocked))
}

// missingFrom returns the criteria of source that proposal lacks, or has in another form.
func missingFrom(proposal, source protocol.Proposal) []protocol.CriterionSpec {
	return slices.DeleteFunc(slices.Clone(source.Criteria), func(c protocol.CriterionSpec) bool {
		return slices.ContainsFunc(proposal.Criteria, func(other protocol.CriterionSpec) bool { return sameTest(c, other, source, proposal) })
	})
}

// sameTest reports whether two criteria, each of its own proposal, ask for the same thing.
func sameTest(a, b protocol.CriterionSpec, ofA, ofB protocol.Proposal) bool {
	usesScripts := strings.Contains(a.Command(), "GOALPOST_GOAL_DIR")
	return a.Check == b.Check && a.Measure == b.Measure && a.Target == b.Target && (a.Command() != "" || a.Title == b.Title) &&
		(!usesScripts || maps.Equal(ofA.Scripts(), ofB.Scripts())) && maps.Equal(ofA.Tests(), ofB.Tests())
}
