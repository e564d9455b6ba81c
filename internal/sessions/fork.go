package sessions

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Fork copies the session, with its frame and its goal, whichever process owns it. The two share
// the working tree. An active goal's copy is paused.
func (s *Session) Fork() (*Session, error) {
	if s.Background() {
		return nil, errors.New("a background run's session cannot be forked: apply the run first")
	}
	stored, err := copyFiles(s)
	if err != nil {
		return nil, errors.Join(err, s.host.Home.RemoveSession(stored.ID))
	}
	fork, err := s.host.Session(stored.ID)
	if err != nil {
		return nil, err
	}
	// Owning the copy pauses its goal, as it would after a crash.
	fork.locked(func() { fork.Driver.forked = true })
	return fork, fork.owning(func() error {
		fork.Driver.forked = false
		if state := fork.Driver.state; state != nil {
			if fork.conversation.Branch().Frame.GoalID != "" {
				fork.conversation.Reframe(func(f frame.Frame) frame.Frame { f.GoalID = state.ID; return f })
			}
			if err := fork.edits.retainTrees(state); err != nil {
				return err
			}
		}
		fork.conversation.Say(protocol.ItemNotice, "Forked from session %s. The two share the same files.", s.ID)
		return fork.stored.markUsed("")
	})
}

func copyFiles(s *Session) (store.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	home, now := s.host.Home, time.Now()
	stored := store.Session{ID: store.NewID(), Project: s.Project, Root: s.Root, CreatedAt: now, UpdatedAt: now}
	if err := s.catchUp(); err != nil {
		return stored, err
	}
	stored.Title, stored.VerifiedTree, stored.Worker = s.stored.Title, s.stored.VerifiedTree, s.stored.Worker
	if err := s.conversation.Use(func(j *store.Journal) error { return j.CopyTo(home.JournalPath(stored.ID)) }); err != nil {
		return stored, err
	}
	if s.Driver.state == nil {
		return stored, home.SaveSession(stored)
	}
	copied := copyOf(s.Driver.state, stored.ID, home)
	stored.GoalID = copied.ID
	if err := home.CopyGoalFiles(s.Driver.state.ID, copied.ID); err != nil {
		return stored, err
	}
	if err := home.SaveSession(stored); err != nil {
		return stored, err
	}
	return stored, errors.Join(home.SaveGoal(copied), home.Goals(s.Project).Add(copied.ID))
}

func copyOf(state *goal.State, sessionID string, home store.Home) *goal.State {
	copied := *state
	copied.ID, copied.SessionID, copied.Attachments = store.NewID(), sessionID, slices.Clone(state.Attachments)
	for i, attachment := range copied.Attachments {
		copied.Attachments[i].Path = filepath.Join(store.AttachmentDir(home.GoalDir(copied.ID)), filepath.Base(attachment.Path))
	}
	return &copied
}
