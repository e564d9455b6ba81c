package sessions

import (
	"context"
	"errors"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// tracked is a session as its checkpoints.Tracker sees it.
type tracked struct{ s *Session }

func (t tracked) Unsaved() func(path string) bool { return t.s.host.Unsaved(t.s.Root) }

func (t tracked) Branched() {
	t.s.locked(func() {
		t.s.toolsets.dropWorker()
		t.s.publish()
	})
}

func (t tracked) BackAtStart(tree string) { t.s.locked(func() { t.s.edits.countFrom(tree) }) }

func (t tracked) Later() (start func(func())) {
	var release func()
	t.s.locked(func() { release = t.s.hold() })
	return func(work func()) { t.s.host.background.Go(func() { defer release(); work() }) }
}

func (t tracked) Worked(tree string) {
	t.s.locked(func() {
		if d := t.s.Driver; d.state != nil && d.state.BaselineTree != "" {
			if d.applyAndSaveSoon(goal.Worked{Tree: tree}); !d.active() {
				_ = t.s.edits.retainTrees(d.state) // at worst they are pruned sooner
			}
		}
	})
}

// Observed adds the user's own edits to the goal's old side, so that the worker is neither blamed nor credited for them.
func (t tracked) Observed(before, now string, usersPaths []string) error {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.edits.see(now)
	if s.stored.VerifiedTree == "" {
		s.stored.VerifiedTree = now
		s.stored.saveLater()
	}
	state := s.Driver.state
	if len(usersPaths) == 0 || state == nil || state.BaselineTree == "" {
		return nil
	}
	tree, err := s.edits.workspace()
	if err != nil || !tree.Has(state.OldTree()) {
		return err
	}
	edited := goal.UserEdited{Tests: map[string]string{}}
	if edited.OldTree, err = verify.CarryEdits(tree, state.OldTree(), before, now, usersPaths); err != nil {
		return err
	}
	locked := state.Proposal.Tests()
	for _, path := range usersPaths {
		if _, isLocked := locked[path]; isLocked && state.Approval != "" {
			text, _ := tree.ReadFile(now, path) // one that is gone is no longer locked
			edited.Tests[path] = string(text)
		}
	}
	if err := s.Driver.apply(edited); err != nil {
		return err
	}
	return s.edits.retainTrees(s.Driver.state)
}

// Rewind stops what the session runs and returns its files, its conversation or both to a checkpoint.
func (s *Session) Rewind(ctx context.Context, params protocol.RewindParams) (preview protocol.RewindPreview, err error) {
	request := checkpoints.Request{
		Undo: params.Undo, Number: params.Number, Include: params.Include, Exclude: params.Exclude, Plan: params.Plan,
		Files: params.Files || !params.Conversation, Conversation: params.Conversation || !params.Files,
	}
	op := &operation{awaited: true}
	err = s.owning(func() error {
		if err := request.Validate(s.conversation); err != nil {
			return err // a wrong number must not cost the user a running goal
		}
		if op.tools, err = s.toolsets.get(); err != nil {
			return err
		}
		s.operations.kill()
		if s.Driver.active() {
			if err := s.Driver.apply(goal.Stop{Code: protocol.ReasonStopped}); err != nil {
				return err
			}
		}
		s.launch(op, func(*operation) (err error) {
			op.tools.shell.KillBackground()
			// Once begun, a rewind is finished even if the client has gone.
			preview, err = op.rewindAlone(context.WithoutCancel(ctx), request)
			return err
		})
		return nil
	})
	if err == nil {
		err = op.wait()
	}
	return preview, err
}

// rewindAlone rewinds while no goal of another session is at work on the same files.
func (op *operation) rewindAlone(ctx context.Context, request checkpoints.Request) (protocol.RewindPreview, error) {
	s := op.s
	if request.Files {
		lock, err := s.host.Home.LockTree(s.Root, "")
		if errors.Is(err, store.ErrLocked) {
			other, _ := s.host.Home.TreeHolder(s.Root)
			err = fmt.Errorf("goal %s is at work on these files: stop it before you rewind", other)
		}
		if err != nil {
			return protocol.RewindPreview{}, err
		}
		defer lock.Release()
	}
	return op.tools.files.Rewind(ctx, request)
}
