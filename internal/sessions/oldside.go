package sessions

import (
	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
)

// userEdited hears of files that the user changed, and no command did, between two observed trees.
// Their edits join the goal's old side, so that the worker is neither blamed nor credited for them.
func (s *Session) userEdited(before, now string, paths []string) error {
	state := s.goal
	if len(paths) == 0 || state == nil || state.BaselineTree == "" {
		return nil
	}
	tree, err := s.workspace()
	if err != nil || !tree.Has(state.OldTree()) {
		return err
	}
	edited := goal.UserEdited{Tests: map[string]string{}}
	if edited.OldTree, err = verify.CarryEdits(tree, state.OldTree(), before, now, paths); err != nil {
		return err
	}
	locked := state.Proposal.Tests()
	for _, path := range paths {
		if _, isLocked := locked[path]; isLocked && state.Approval != "" {
			text, _ := tree.ReadFile(now, path) // one that is gone is no longer locked
			edited.Tests[path] = string(text)
		}
	}
	if err := s.apply(edited); err != nil {
		return err
	}
	return s.retainTrees(s.goal)
}
