package sessions

import (
	"context"

	"goalpost/protocol"
)

// View returns the session as it stands.
func (s *Session) View(ctx context.Context) (*protocol.Session, error) {
	if _, err := s.Goal(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	return s.view(), nil
}

// Goal returns the session's goal, or nil, with its unverified files as they are now.
func (s *Session) Goal(ctx context.Context) (*protocol.Goal, error) {
	if err := s.Refresh(); err != nil {
		return nil, err
	}
	s.look(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.goalView(), nil
}

func (s *Session) view() *protocol.Session {
	live := s.stored.Live
	return &protocol.Session{
		ID: s.ID, Title: s.stored.Title, Root: s.Root, Busy: live.Busy, RunsHere: s.lock != nil, Prompts: live.Prompts, Wait: live.Wait,
		Frame: s.frameView(), UnverifiedFiles: s.unverified(), Usage: s.stored.Usage, Branch: s.branch.number,
		Metadata: protocol.SessionMetadata{Goal: s.goalView()}, CreatedAt: s.stored.CreatedAt, UpdatedAt: s.stored.UpdatedAt,
	}
}

func (s *Session) goalView() *protocol.Goal {
	if s.goal == nil {
		return nil
	}
	return s.goal.View(s.host.Home.GoalDir(s.goal.ID), s.unverified())
}

// criteria returns the goal's criteria if the frame is the goal's.
func (s *Session) criteria() []protocol.Criterion {
	if s.goal == nil || s.goal.ID != s.branch.frame.GoalID {
		return nil
	}
	return s.goal.Criteria()
}

func (s *Session) frameView() protocol.Frame { return s.branch.frame.View(s.criteria()) }
