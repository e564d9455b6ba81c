package sessions

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// saveDelay is how long counters, such as tokens used, may go unsaved. Decisions never do.
const saveDelay = 250 * time.Millisecond

func (s *Session) saveGoal(state *goal.State) error {
	if err := s.host.Home.SaveGoal(state); err != nil {
		return fmt.Errorf("cannot store the goal: %w", err)
	}
	s.goalStamp, s.unsavedGoal = s.host.Home.GoalStamp(state.ID), false
	return nil
}

func (s *Session) saveSession() error {
	s.stored.UpdatedAt = time.Now()
	if err := s.host.Home.SaveSession(s.stored); err != nil {
		return fmt.Errorf("cannot store the session: %w", err)
	}
	s.storedStamp = s.host.Home.SessionStamp(s.ID)
	return nil
}

// markUsed stores the session as busy and as the project's latest, titled by its first text.
func (s *Session) markUsed(text string) error {
	if s.stored.Title == "" {
		s.stored.Title = plaintext.Line(text, 80)
	}
	if !s.Background() {
		if err := s.host.Home.Sessions(s.Project).Add(s.ID); err != nil {
			return fmt.Errorf("cannot store the session: %w", err)
		}
	}
	return s.saveSession()
}

// setLive changes what the session is shown to be doing, here and in other processes.
func (s *Session) setLive(live store.Live) {
	s.stored.Live = live
	if err := s.saveSession(); err != nil {
		s.log.Warn("cannot store the session's activity", zap.Error(err))
	}
	s.publishSession()
}

// saveLater stores and announces the counters soon, so that a step never waits for the disk.
func (s *Session) saveLater() {
	if s.saveSoon != nil {
		return
	}
	s.saveSoon = time.AfterFunc(saveDelay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.lock != nil && s.saveSoon != nil {
			s.saveCounters()
		}
	})
}

func (s *Session) saveCounters() {
	s.saveSoon.Stop()
	s.saveSoon = nil
	var err error
	if s.unsavedGoal && s.goal != nil {
		err = s.saveGoal(s.goal)
		s.publishGoal()
	}
	if err = errors.Join(err, s.saveSession()); err != nil {
		s.fail(err)
	}
	s.publishSession()
}

// flush makes everything durable.
func (s *Session) flush() {
	if s.saveSoon != nil {
		s.saveCounters()
	}
	if err := s.journal.Sync(); err != nil {
		s.log.Error("cannot sync the journal", zap.Error(err))
	}
}

// fail ends all work because something could not be stored. If the pause cannot be stored either,
// it is kept in memory, and the files, which still say active, read as paused once the lock is free.
func (s *Session) fail(cause error) {
	s.log.Error("stopping", zap.Error(cause))
	working := len(s.jobs) > 0 && s.jobs[len(s.jobs)-1].ctx.Err() == nil
	s.killJobs()
	if s.goalActive() {
		paused, effects, _ := goal.Step(*s.goal, time.Now(), goal.JobFailed{Cause: cause.Error()})
		s.goal, s.unsavedGoal = &paused, true
		if _, err := s.writeDocuments(s.goal, effects); err == nil {
			_ = s.saveGoal(s.goal)
		}
		s.standDown()
		s.publishGoal()
	} else if working {
		s.publishItem(protocol.Item{ID: store.NewID(), Kind: protocol.ItemWarning, Time: time.Now(), Text: cause.Error()})
	}
}
