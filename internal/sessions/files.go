package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// fileView is what is known about the working tree for showing its unverified files.
type fileView struct {
	// seen is the latest id that anything has found.
	seen string
	// changed caches the paths that differ between the trees from and to.
	from, to string
	changed  []string
	// leftOut is the list of files too large for checkpoints that the user was last told.
	leftOut string
	// reserve has the ignored files for the next checkpoint.
	reserve string
	// unheld are the files that no checkpoint would hold: true for the user's, and false for those
	// that a call or a check made. The user has been told of the loss of those in toldLost.
	unheld   map[string]bool
	toldLost pathSet
}

func (s *Session) workspace() (*workspace.Workspace, error) {
	return s.host.workspace(s.Project, s.Root)
}

func (s *Session) verifiedTree() string {
	if s.goal != nil {
		return s.goal.VerifiedTree
	}
	return s.stored.VerifiedTree
}

// unverified returns the files that differ from the last verified tree, as last seen.
func (s *Session) unverified() []string {
	view := &s.files
	from := s.verifiedTree()
	if from == "" || view.seen == "" || from == view.seen {
		return nil
	}
	if view.from != from || view.to != view.seen {
		view.from, view.to, view.changed = from, view.seen, paths(s.changes(from, view.seen))
	}
	if s.goal != nil && s.goal.HasChecks() {
		return view.changed
	}
	return slices.DeleteFunc(slices.Clone(view.changed), verify.IsProse)
}

// changes is for display only. It is empty if a tree is unknown or has been pruned.
func (s *Session) changes(from, to string) []protocol.FileChange {
	tree, err := s.workspace()
	if err != nil || from == "" || to == "" {
		return nil
	}
	changes, err := tree.Diff(from, to)
	if err != nil {
		s.log.Warn("cannot compare trees", zap.Error(err))
	}
	return changes
}

func paths(changes []protocol.FileChange) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	return names
}

func (s *Session) filesOf(state *goal.State) brief.Files {
	now := s.files.seen
	if state.Status == protocol.StatusComplete {
		return brief.Files{Changed: s.changes(state.BaselineTree, state.Evidence.Tree)}
	}
	if now == "" {
		now = s.branch.tree // the goal's owner was lost
	}
	return brief.Files{Changed: s.changes(state.BaselineTree, now), Unverified: paths(s.changes(state.VerifiedTree, now))}
}

// look finds the working tree's id and announces any change in the unverified files.
func (s *Session) look(ctx context.Context) {
	s.mu.Lock()
	tracked, before := s.verifiedTree() != "", s.files.seen
	s.mu.Unlock()
	if !tracked {
		return
	}
	var now string
	tree, err := s.workspace()
	if err == nil {
		now, err = tree.Snapshot(ctx)
	}
	if err != nil {
		s.log.Debug("cannot look at the working tree", zap.Error(err))
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files.seen == before { // otherwise something has seen a later tree meanwhile
		s.see(now)
	}
}

func (s *Session) see(tree string) {
	before := s.unverified()
	s.files.seen = tree
	switch {
	case slices.Equal(before, s.unverified()):
	case s.goal != nil:
		s.publishGoal()
	default:
		s.publishSession()
	}
}

// watchEdits signals whenever the working tree may have changed, and once to begin with.
func (s *Session) watchEdits(edited chan struct{}) (cancel func()) {
	tree, err := s.workspace()
	if err != nil {
		return func() {}
	}
	signal := func() {
		select {
		case edited <- struct{}{}:
		default:
		}
	}
	signal()
	return tree.OnChange(signal)
}

func pinName(state *goal.State) string { return "goal-" + state.ID }

// retainTrees keeps an unfinished goal's trees for good, and a complete one's as long as checkpoints.
func (s *Session) retainTrees(state *goal.State) error {
	tree, err := s.workspace()
	if err != nil || state.BaselineTree == "" {
		return err
	}
	if state.Status != protocol.StatusComplete {
		return tree.Pin(pinName(state), state.BaselineTree, state.VerifiedTree)
	}
	return errors.Join(tree.Keep(state.BaselineTree), tree.Keep(state.VerifiedTree), s.releaseTrees(state))
}

func (s *Session) releaseTrees(state *goal.State) error {
	tree, err := s.workspace()
	if err != nil {
		return err
	}
	return tree.Pin(pinName(state))
}

// GoalChanges returns the files that differ from the goal's baseline.
func (s *Session) GoalChanges(ctx context.Context) (protocol.Changes, error) {
	view, err := s.Goal(ctx)
	switch {
	case err != nil:
		return protocol.Changes{}, err
	case view == nil:
		return protocol.Changes{}, ErrNoGoal
	case view.BaselineTree == "":
		return protocol.Changes{Root: s.Root}, nil
	}
	return s.changesSince(ctx, view.BaselineTree)
}

func (s *Session) changesSince(ctx context.Context, from string) (protocol.Changes, error) {
	changes := protocol.Changes{Root: s.Root, From: from}
	tree, err := s.workspace()
	if err != nil {
		return changes, err
	}
	if !tree.Has(from) {
		return changes, errPruned
	}
	now, err := tree.Snapshot(ctx)
	if err != nil {
		return changes, fmt.Errorf("cannot take a snapshot: %w", err)
	}
	changes.Files, err = tree.Diff(from, now)
	return changes, err
}

var errPruned = errors.New("those files are no longer stored: old checkpoints are pruned")
