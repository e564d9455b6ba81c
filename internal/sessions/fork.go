package sessions

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Fork copies the session, with its frame and its goal, whichever process owns it. The two share
// the working tree. An active goal's copy is paused.
func (s *Session) Fork() (*Session, error) {
	if s.Background() {
		return nil, errors.New("a background run's session cannot be forked: apply the run first")
	}
	stored, err := s.copyFiles()
	if err != nil {
		return nil, errors.Join(err, s.host.Home.RemoveSession(stored.ID))
	}
	fork, err := s.host.Session(stored.ID)
	if err != nil {
		return nil, err
	}
	// Owning the copy pauses its goal, as it would after a crash.
	fork.mu.Lock()
	fork.forked = true
	fork.mu.Unlock()
	return fork, fork.owning(func() error {
		fork.forked = false
		if fork.goal != nil {
			if frame := fork.branch.frame; frame.GoalID != "" {
				frame.GoalID = fork.goal.ID
				fork.setFrame(frame)
			}
			if err := fork.retainTrees(fork.goal); err != nil {
				return err
			}
		}
		fork.say(protocol.ItemNotice, "Forked from session %s. The two share the same files.", s.ID)
		return fork.markUsed("")
	})
}

func (s *Session) copyFiles() (store.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	home, now := s.host.Home, time.Now()
	stored := store.Session{ID: store.NewID(), Project: s.Project, Root: s.Root, CreatedAt: now, UpdatedAt: now}
	if err := s.catchUp(); err != nil {
		return stored, err
	}
	stored.Title, stored.VerifiedTree = s.stored.Title, s.stored.VerifiedTree
	if err := s.journal.CopyTo(home.JournalPath(stored.ID)); err != nil {
		return stored, err
	}
	if s.goal == nil {
		return stored, home.SaveSession(stored)
	}
	copied := copyOf(s.goal, stored.ID, home)
	stored.GoalID = copied.ID
	if err := home.CopyGoalFiles(s.goal.ID, copied.ID); err != nil {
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
