package goal

import (
	"cmp"

	"goalpost/protocol"
)

// Change is a goal's own change, as two stored trees: the project without the work, and with it. The
// user's edits up to then are in both, and nothing that came afterwards is in either.
type Change struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Unchecked is true from an edit of the worker's until the checks next run.
	Unchecked bool `json:"unchecked,omitzero"`
}

// Worked says that the goal, or a later turn in its conversation, has left the working tree so.
type Worked struct{ Tree string }

func (e Worked) apply(m *machine) error {
	m.Change = Change{From: m.OldTree(), To: e.Tree, Unchecked: m.Verify != protocol.VerifyReport}
	return nil
}

// OwnChange returns the goal's own change. A goal from before that was recorded has the change up to its last checks.
func (s *State) OwnChange() Change {
	return cmp.Or(s.Change, Change{From: s.OldTree(), To: cmp.Or(s.Evidence.Tree, s.OldTree())})
}
