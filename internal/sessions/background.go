package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Background reports whether this is the session of a background run.
func (s *Session) Background() bool { return s.Root != s.Project }

// Released waits until this process no longer owns the session, which is when it has nothing to do.
func (s *Session) Released(ctx context.Context) {
	s.mu.Lock()
	owned, released := s.lock != nil, s.released
	s.mu.Unlock()
	if owned {
		select {
		case <-released:
		case <-ctx.Done():
		}
	}
}

// Activity returns what the session's owner, in whichever process, is doing.
func (s *Session) Activity() store.Live {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refresh() != nil {
		return store.Live{} // its files are gone
	}
	return s.stored.Live
}

// Forget closes a background run's session and working tree before they are deleted. The session's
// lock stays held until release is called, so that no other process sets it going meanwhile.
func (h *Host) Forget(s *Session) (release func(), err error) {
	s.mu.Lock()
	lock := s.lock
	s.lock, s.closed = nil, true
	s.audience.dismiss()
	s.dropIfUnwatched()
	s.mu.Unlock()

	h.mu.Lock()
	defer h.mu.Unlock()
	if tree, open := h.trees[s.Root]; open {
		err = tree.Close()
	}
	delete(h.sessions, s.ID)
	delete(h.trees, s.Root)
	return lock.Release, err
}

// ReleaseRun frees what a run holds in its project's checkpoint store, even if its goal or its
// worktree cannot be read. Its trees are pruned in their time.
func (h *Host) ReleaseRun(project, root, runID string) {
	tree, err := h.workspace(project, project)
	if err == nil {
		err = errors.Join(tree.Pin(pinName(&goal.State{ID: runID})), tree.DropCache(root))
	}
	if err != nil {
		h.Log.Warn("cannot release a run's checkpoints", zap.String("run", runID), zap.Error(err))
	}
}

// Undoably changes a project's files in a new session, whose one checkpoint undoes the change to the
// files that it covers. If the checkpoint cannot be taken, or change fails, there is no session.
func (h *Host) Undoably(ctx context.Context, project, title string, change func() error) (sessionID string, covers func(path string) bool, err error) {
	h.mu.Lock()
	s := h.adopt(store.Session{ID: store.NewID(), Project: project, Root: project, CreatedAt: time.Now(), UpdatedAt: time.Now()})
	h.mu.Unlock()
	release, err := s.Own()
	if err == nil {
		covers, err = s.changeUndoably(ctx, title, change)
		release()
	}
	if err != nil {
		h.Abandon(s, nil)
	}
	return s.ID, covers, err
}

func (s *Session) changeUndoably(ctx context.Context, title string, change func() error) (covers func(path string) bool, err error) {
	tree, err := s.workspace()
	if err != nil {
		return nil, err
	}
	s.observing.Lock()
	defer s.observing.Unlock()
	before, err := s.observe(ctx, tree.Scan)
	if err != nil {
		return nil, err
	}
	reserve, err := tree.Reserve(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	if s.files.reserve, err = reserve, s.markUsed(title); err == nil {
		_, err = s.addCheckpoint(checkpointEntry{Tree: before, Exact: true, Title: title, Before: s.journal.Head()})
	}
	if err == nil {
		err = s.beginWritingAll()
	}
	s.mu.Unlock()
	if err == nil {
		err = change()
	}
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	var undo protocol.RewindPreview
	if _, err = s.observe(ctx, tree.Scan); err == nil {
		undo, err = s.preview(ctx, rewindRequest{})
	}
	if err != nil { // the change is made all the same
		s.log.Warn("cannot record the changes for an undo", zap.Error(err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.say(protocol.ItemNotice, "%s: done. /rewind undoes it.", title)
	return set(slices.Concat(undo.Revert, undo.Remove, undo.Restore)).has, nil
}

// prepare runs [background] setup in a run's worktree, until it has succeeded once. It is the
// user's own command, and no worker has touched the files yet, so it runs outside the sandbox.
func (j *job) prepare() error {
	s, script := j.s, j.kit.cfg.Background.Setup
	s.mu.Lock()
	needed := s.Background() && !s.stored.Prepared
	s.mu.Unlock()
	if !needed {
		return nil
	}
	if strings.TrimSpace(script) != "" {
		result, err := j.runShown(shell.Command{Script: script, Unsandboxed: true, Env: []string{"GOALPOST_CHECKOUT=" + s.Project}})
		if err != nil {
			return fmt.Errorf("[background] setup: %w", err)
		} else if result.ExitCode != 0 {
			return fmt.Errorf("[background] setup exited %d. Resuming runs it again.\n%s", result.ExitCode, plaintext.Clip(strings.TrimSpace(result.Output), 1500))
		}
	}
	var notice string
	if prepared := s.host.Prepared; prepared != nil {
		var err error
		if notice, err = prepared(j.ctx); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if notice != "" {
		s.say(protocol.ItemNotice, "%s", notice)
	}
	s.stored.Prepared = true
	return s.saveSession()
}

// runBudgetSpent returns why a background run may spend no more, if it may not. Like the goal's own
// limits, its budget is renewed whenever the goal wakes.
func (s *Session) runBudgetSpent(k *kit) *protocol.Reason {
	if !s.Background() || !s.goalActive() {
		return nil
	}
	var text string
	switch most, used := k.cfg.Background, s.goal.Spell; {
	case most.MaxCostUSD > 0 && used.CostUSD >= most.MaxCostUSD:
		text = fmt.Sprintf("The run's budget of $%g is spent ([background] max_cost_usd).", most.MaxCostUSD)
	case most.MaxTokens > 0 && used.Tokens >= most.MaxTokens:
		text = fmt.Sprintf("The run's budget of %d tokens is spent ([background] max_tokens).", most.MaxTokens)
	default:
		return nil
	}
	return &protocol.Reason{Code: protocol.ReasonBudget, Text: text}
}

// armRunLimit starts a background run's wall clock when its goal wakes, and ends it when the goal stops.
func (s *Session) armRunLimit() {
	runs := s.Background() && s.lock != nil && s.kit != nil && s.goalActive()
	switch {
	case !runs && s.runLimit != nil:
		s.runLimit.Stop()
		s.runLimit = nil
	case runs && s.runLimit == nil && s.kit.cfg.Background.MaxMinutes > 0:
		minutes := s.kit.cfg.Background.MaxMinutes
		var timer *time.Timer
		timer = time.AfterFunc(seconds(minutes*60), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.runLimit == timer && !s.closed {
				// A failure to store this has stopped the goal too.
				_ = s.apply(goal.Expired{Text: fmt.Sprintf("The run's wall-clock limit of %g min was reached ([background] max_minutes).", minutes)})
				s.releaseIfIdle()
			}
		})
		s.runLimit = timer
	}
}
