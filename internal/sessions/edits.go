package sessions

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// edits keeps the list of files that differ from the last verified tree, for the goal and for display.
type edits struct {
	s *Session
	// seen is the latest id that anything has found for the working tree.
	seen string
	// cached has the edits between the trees from and to.
	from, to string
	cached   goal.Edits
	// files is made when it is first needed, since a session can be read without its working tree.
	files *checkpoints.Tracker
}

func (e *edits) tracker() (*checkpoints.Tracker, error) {
	s := e.s
	tree, err := e.workspace()
	if err == nil && e.files == nil {
		e.files = &checkpoints.Tracker{
			Session: tracked{s}, Workspace: tree, Log: s.conversation, Logger: s.log, Root: s.Root, Background: s.Background(),
		}
	}
	return e.files, err
}

func (e *edits) workspace() (*workspace.Workspace, error) {
	return e.s.host.workspace(e.s.Project, e.s.Root)
}

func (e *edits) verifiedTree() string {
	if state := e.s.Driver.state; state != nil {
		return state.VerifiedTree
	}
	return e.s.stored.VerifiedTree
}

func (e *edits) list() goal.Edits {
	if from := e.verifiedTree(); e.from != from || e.to != e.seen {
		all := checkpoints.Paths(e.between(from, e.seen))
		e.from, e.to, e.cached = from, e.seen, goal.Edits{All: all, Code: slices.DeleteFunc(slices.Clone(all), verify.IsProse)}
	}
	return e.cached
}

func (e *edits) unverified() []string { return e.s.Driver.state.Unverified(e.list()) }

// latest returns the working tree as last seen, by the goal's lost owner if need be.
func (e *edits) latest() string {
	if e.seen != "" {
		return e.seen
	}
	return checkpoints.LastTree(e.s.conversation)
}

// between is empty if a tree is unknown or has been pruned. It needs no lock.
func (e *edits) between(from, to string) []protocol.FileChange {
	if from == "" || to == "" || from == to {
		return nil
	}
	tree, err := e.workspace()
	if err != nil {
		return nil
	}
	changes, err := tree.Diff(from, to)
	if err != nil {
		e.s.log.Warn("cannot compare trees", zap.Error(err))
	}
	return changes
}

func (e *edits) forReport(state *goal.State) brief.Files {
	own := state.OwnChange()
	files := brief.Files{Changed: e.between(own.From, own.To)}
	if tree, err := e.workspace(); err == nil && len(files.Changed) > 0 {
		files.NewModes, _ = tree.NewModes(own.From, own.To) // the trees have just been read
	}
	if state.Status != protocol.StatusComplete {
		files.BackToBest = e.backToBest(state)
		files.Unverified = checkpoints.Paths(e.between(state.VerifiedTree, e.latest()))
	}
	return files
}

// look finds the working tree's id and announces any change in the unverified files.
func (e *edits) look(ctx context.Context) {
	var verified, before, now string
	if e.s.locked(func() { verified, before = e.verifiedTree(), e.seen }); verified == "" {
		return
	}
	tree, err := e.workspace()
	if err == nil {
		now, err = tree.Snapshot(ctx)
	}
	if err != nil {
		e.s.log.Debug("cannot look at the working tree", zap.Error(err))
		return
	}
	e.s.locked(func() {
		if e.seen == before { // otherwise something has seen a later tree meanwhile
			e.see(now)
		}
	})
}

func (e *edits) see(tree string) {
	before := e.unverified()
	e.seen = tree
	switch {
	case slices.Equal(before, e.unverified()):
	case e.s.Driver.state != nil:
		e.s.Driver.publish()
	default:
		e.s.publish()
	}
}

// exercised hears that a test, build or lint command of the worker's has passed on a tree.
func (e *edits) exercised(tree string) {
	e.s.stored.VerifiedTree, e.seen = tree, tree
	if e.s.Driver.state != nil {
		e.s.Driver.applyAndSaveSoon(goal.Exercised{Tree: tree})
	}
	e.s.stored.saveLater()
}

// countFrom makes a tree the one that edits are counted from, unless there is a goal: only its own checks verify its files.
func (e *edits) countFrom(tree string) {
	if e.s.Driver.state == nil {
		e.s.stored.VerifiedTree = tree
		e.s.stored.saveLater()
		e.s.publish()
	}
}

func pinName(goalID string) string { return "goal-" + goalID }

// treesOf returns those of a goal's trees that are still stored.
func treesOf(state *goal.State, tree *workspace.Workspace) []string {
	own := state.OwnChange()
	all := []string{state.BaselineTree, state.EditedTree, state.VerifiedTree, own.From, own.To}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(all))), func(id string) bool { return id == "" || !tree.Has(id) })
}

// retainTrees keeps an unfinished goal's trees for good, and a complete one's as long as checkpoints.
func (e *edits) retainTrees(state *goal.State) error {
	if state.Status == protocol.StatusComplete {
		return e.releaseTrees(state)
	}
	tree, err := e.workspace()
	if err != nil || state.BaselineTree == "" {
		return err
	}
	pinned := treesOf(state, tree)
	if best := state.Record.Numbers.Tree; best != nil {
		pinned = append(pinned, best.ID)
	}
	return tree.Pin(pinName(state.ID), pinned...)
}

// releaseTrees lets a goal's trees be pruned in their time.
func (e *edits) releaseTrees(state *goal.State) error {
	tree, err := e.workspace()
	if err != nil || state.BaselineTree == "" {
		return err
	}
	return errors.Join(tree.Keep(treesOf(state, tree)...), tree.Pin(pinName(state.ID)))
}
