package goal

import (
	"errors"
	"slices"

	"goalpost/protocol"
)

// Edits are the files that differ from the last verified tree. Code has those that are not prose.
type Edits struct{ All, Code []string }

// Unverified returns the edits that no check has covered. Only a criterion's check can concern prose.
// The state is nil in a session without a goal.
func (s *State) Unverified(edits Edits) []string {
	if s != nil && s.HasChecks() {
		return edits.All
	}
	return edits.Code
}

// observe takes in evidence. Without checks, edits stay unverified unless the suite ran on them.
func (m *machine) observe(evidence Evidence, edits Edits) {
	exercised := slices.ContainsFunc(evidence.Project, func(check ProjectCheck) bool {
		return check.Skipped == "" && (check.Result.State == protocol.StatePass || check.Result.PassedTests > 0)
	})
	if !m.HasChecks() && !exercised {
		evidence.Unverified = m.Unverified(edits)
	}
	if m.Active() { // the checks, or a process that was lost, may have changed files too
		m.Change = Change{From: m.OldTree(), To: evidence.Tree}
	}
	m.Change.Unchecked = false
	if m.Evidence = evidence; len(evidence.Unverified) == 0 {
		m.VerifiedTree = evidence.Tree
	}
}

// CanVerify returns why the goal's checks cannot be run on demand, if they cannot.
func (s *State) CanVerify() error {
	switch {
	case s.Verify == protocol.VerifyReport:
		return errors.New("this goal takes the worker's word (verify = report), so it has no checks to run")
	case s.Approval == "" || s.Stage == StageBaseline:
		return errors.New("this goal's criteria are not locked yet, so there is nothing to verify")
	}
	return nil
}

// VerifiesAfterTurn reports whether the checks are to run again when an ordinary turn has changed files.
func (s *State) VerifiesAfterTurn() bool { return s.Status == protocol.StatusComplete && s.HasChecks() }

// Verified gives the evidence of checks that ran outside any iteration. It changes nothing else.
type Verified struct {
	Evidence Evidence
	Edits    Edits
	// LessOutputs, if set, is the goal's work less the files that were put back and that the checks made again.
	// If the goal holds, it did not need them, and they leave its own change.
	LessOutputs string
}

func (e Verified) apply(m *machine) error {
	own := m.OwnChange()
	m.observe(e.Evidence, e.Edits)
	if e.LessOutputs != "" && m.Status == protocol.StatusComplete && m.Holds(0) {
		m.Change = Change{From: own.From, To: e.LessOutputs}
	}
	if !m.Active() {
		m.do(UpdateReport{})
	}
	return nil
}

// Exercised says that a test, build or lint command of the worker's own passed on a tree. That
// verifies the tree only for a goal with no checks.
type Exercised struct{ Tree string }

func (e Exercised) apply(m *machine) error {
	if !m.HasChecks() {
		m.VerifiedTree = e.Tree
	}
	return nil
}
