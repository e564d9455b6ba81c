package sessions

import (
	"context"
	"errors"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"

	"go.uber.org/zap"
)

// followInterval is how often a session that is not owned here is checked for another process's changes.
const followInterval = 100 * time.Millisecond

// Refresh announces at once whatever another process has stored.
func (s *Session) Refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refresh()
}

// catchUp is refresh for callers that need the journal too.
func (s *Session) catchUp() error {
	if s.lock != nil {
		return nil
	}
	if err := s.refresh(); err != nil {
		return err
	}
	return s.namingGoal(s.readJournal())
}

// follow keeps listeners up to date with other processes and with edits to the working tree.
func (s *Session) follow(ctx context.Context) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	edited := make(chan struct{}, 1)
	var unwatch func()
	var lastErr string
	for {
		select {
		case <-ctx.Done():
			if unwatch != nil {
				unwatch()
			}
			return
		case <-edited:
			s.look(ctx)
		case <-ticker.C:
			s.mu.Lock()
			err := s.refresh()
			tracked := s.verifiedTree() != ""
			s.mu.Unlock()
			if err != nil && err.Error() != lastErr {
				lastErr = err.Error()
				s.log.Warn("cannot follow the session", zap.Error(err))
			}
			if tracked && unwatch == nil {
				unwatch = s.watchEdits(edited)
			}
		}
	}
}

// refresh brings a session that is not owned here up to date. If its files say that it is running
// and its lock is free, its owner was lost, and that is recorded now.
func (s *Session) refresh() error {
	if s.lock != nil {
		return nil
	}
	if err := s.reload(); err != nil {
		return err
	}
	if !s.stored.Live.Busy && !s.goalActive() {
		return nil
	}
	switch err := s.acquire(); {
	case err == nil:
		s.releaseIfIdle()
	case !errors.Is(err, ErrElsewhere):
		// Nothing can be written, but nothing is running either.
		s.log.Warn("cannot record that the session's owner was lost", zap.Error(err))
		s.stored.Live = store.Live{}
		if s.goal != nil {
			paused, _, _ := goal.Step(*s.goal, time.Now(), goal.Restarted{})
			s.goal = &paused
		}
	}
	return nil
}

// reload reads and announces whatever another process has stored.
func (s *Session) reload() error {
	home := s.host.Home
	sessionChanged, goalChanged := false, false
	// The session is read first because it is written last: once it is idle, its goal and items are final.
	if stamp := home.SessionStamp(s.ID); !stamp.Same(s.storedStamp) {
		stored, err := home.LoadSession(s.ID)
		if err != nil {
			return err
		}
		s.stored, s.storedStamp, sessionChanged = stored, stamp, true
	}
	var stamp store.Stamp
	if s.stored.GoalID != "" {
		stamp = home.GoalStamp(s.stored.GoalID)
	}
	if !stamp.Same(s.goalStamp) {
		var state *goal.State
		if s.stored.GoalID != "" {
			var err error
			if state, err = home.LoadGoal(s.stored.GoalID); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		s.goal, s.goalStamp, s.unsavedGoal, goalChanged = state, stamp, false, true
	}
	if s.journal != nil {
		if err := s.readJournal(); err != nil {
			return err
		}
	}
	if goalChanged {
		s.publishGoal()
	}
	if sessionChanged {
		s.publishSession()
	}
	return nil
}
