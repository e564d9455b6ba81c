package sessions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/guard/shell"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Queued is the error with which Options.Fill says why a run must wait for another.
type Queued string

func (q Queued) Error() string { return string(q) }

// News is something that has happened outside a conversation: a notice for the user, and a note for the worker.
type News struct {
	Notice string `json:"notice"`
	Note   string `json:"note"`
	// VerifiedTree is a tree on which checks have passed, if the news is of one.
	VerifiedTree string `json:"verifiedTree,omitempty"`
}

// Tell stores news in the conversation.
func (s *Session) Tell(news News) error {
	return s.owning(func() error {
		if news.Notice != "" {
			s.conversation.Say(protocol.ItemNotice, "%s", news.Notice)
		}
		if news.VerifiedTree != "" {
			s.edits.countFrom(news.VerifiedTree)
		}
		if waiting := s.conversation.Waiting(); len(waiting) > 0 && waiting[len(waiting)-1].Text == news.Note {
			return nil // it was inherited
		}
		return s.conversation.Note(news.Note)
	})
}

// announceRemoved tells whoever watches a run that it is gone. There is nowhere left to store that.
func (s *Session) announceRemoved() {
	s.Driver.state, s.stored.Live, s.stored.VerifiedTree = nil, store.Live{}, ""
	s.conversation.Announce(protocol.Item{
		ID: store.NewID(), Kind: protocol.ItemNotice, Time: time.Now(),
		Text: "This run was removed, with its files and this conversation. Only what was applied is kept.",
	})
	s.Driver.publish()
	s.publish()
}

// Released waits until this process no longer owns the session, which is when it has nothing to do.
func (s *Session) Released(ctx context.Context) {
	var released chan struct{}
	s.locked(func() { released = s.owner.released })
	if released != nil {
		select {
		case <-released:
		case <-ctx.Done():
		}
	}
}

// Forget closes a background run's session and working tree before they are deleted. The session's
// lock stays held until release is called, so that no other process sets it going meanwhile.
func (h *Host) Forget(s *Session) (release func(), err error) {
	s.mu.Lock()
	s.announceRemoved()
	lock := s.owner.lock
	s.owner.lock, s.owner.closed = nil, true
	s.client.close()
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
		err = errors.Join(tree.Pin(pinName(runID)), tree.DropCache(root))
	}
	if err != nil {
		h.Log.Warn("cannot release a run's checkpoints", zap.String("run", runID), zap.Error(err))
	}
}

// Undoably changes a project's files in a new session, whose one checkpoint undoes the change to the
// files that it covers. If the checkpoint cannot be taken, or change fails, there is no session.
func (h *Host) Undoably(
	ctx context.Context, project, title string, change func() error,
) (sessionID string, covers func(path string) bool, err error) {
	s := h.emptySession(store.NewID(), project, project)
	release, err := s.Own()
	if err == nil {
		var files *checkpoints.Tracker
		s.locked(func() {
			if files, err = s.edits.tracker(); err == nil {
				err = s.stored.markUsed(title)
			}
		})
		if err == nil {
			covers, err = files.Undoably(ctx, title, change)
		}
		release()
	}
	if err != nil {
		h.Abandon(s)
	}
	return s.ID, covers, err
}

// prepare runs [background] setup in a run's worktree, until it has succeeded once. It is the
// user's own command, and no worker has touched the files yet, so it runs outside the sandbox.
func (op *operation) prepare() error {
	s, script := op.s, op.tools.cfg.Background.Setup
	var needed bool
	if s.locked(func() { needed = s.Background() && !s.stored.Prepared }); !needed {
		return nil
	}
	if strings.TrimSpace(script) != "" {
		result, err := op.runShown(shell.Command{Script: script, Unsandboxed: true, Env: []string{"GOALPOST_CHECKOUT=" + s.Project}})
		if err != nil {
			return fmt.Errorf("[background] setup: %w", err)
		} else if result.ExitCode != 0 {
			return fmt.Errorf("[background] setup exited %d. Resuming runs it again.\n%s",
				result.ExitCode, plaintext.Clip(strings.TrimSpace(result.Output), 1500))
		}
	}
	var notice string
	if prepared := s.host.Prepared; prepared != nil {
		var err error
		if notice, err = prepared(op.ctx); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if notice != "" {
		s.conversation.Say(protocol.ItemNotice, "%s", notice)
	}
	s.stored.Prepared = true
	return s.stored.save()
}
