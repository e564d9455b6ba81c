package server

import (
	"context"
	"errors"

	"goalpost/internal/rpc/action"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

func (s *server) startGoal(ctx context.Context, params protocol.StartParams) (*protocol.Goal, error) {
	if params.Approve && !params.InBackground() {
		return nil, protocol.Invalid("only a background goal approves its own criteria: start it with --bg")
	}
	if params.InBackground() {
		goal, err := s.runs.Start(ctx, params, nil)
		if err != nil {
			return nil, err
		}
		session, err := s.host.Session(goal.SessionID)
		if err == nil {
			err = session.Listen(s)
		}
		return goal, err
	}
	_, goal, err := wakeOrCreate(ctx, s, params.SessionID, action.Start, params)
	return goal, err
}

func (s *server) getGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	session, err := s.find(target, goalIfAny)
	if session == nil {
		return nil, err
	}
	yield(ctx)
	goal, err := session.Driver.Goal(ctx)
	s.runs.NoteApplied(ctx, goal)
	return goal, err
}

func (s *server) pauseGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	return act(ctx, s, target, goalIfAny, action.Pause, protocol.None{})
}

func (s *server) stopGoal(ctx context.Context, params protocol.StopParams) (*protocol.Goal, error) {
	why := protocol.ReasonStopped
	if params.Interrupted {
		why = protocol.ReasonInterrupted
	}
	return act(ctx, s, params.Target, goalIfAny, action.Stop, why)
}

func (s *server) clearGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	_, err := act(ctx, s, target, goalIfAny, action.Clear, protocol.None{})
	if unreadable, is := errors.AsType[*store.UnreadableError](err); is && unreadable.GoalID != "" {
		err = s.host.Discard(unreadable.GoalID)
	}
	return nil, err
}

func (s *server) resumeGoal(ctx context.Context, params protocol.ResumeParams) (*protocol.Goal, error) {
	return act(ctx, s, params.Target, unfinishedGoal, action.Resume, params)
}

func (s *server) editGoal(ctx context.Context, params protocol.EditParams) (*protocol.Goal, error) {
	return act(ctx, s, params.Target, newestGoal, action.Edit, params)
}

func (s *server) undoGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	return act(ctx, s, target, latestSession, action.Undo, protocol.None{})
}

func (s *server) verifyGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	session, err := s.find(target, newestGoal)
	if err != nil {
		return nil, err
	}
	yield(ctx) // here and not in the action, which for a background run is performed by another process
	return wake(ctx, s, session, action.Verify, protocol.None{})
}

func (s *server) approveGoal(ctx context.Context, params protocol.ApproveParams) (*protocol.Goal, error) {
	return act(ctx, s, params.Target, unfinishedGoal, action.Approve, params)
}

func (s *server) answerGoal(ctx context.Context, params protocol.AnswerParams) (*protocol.Goal, error) {
	return act(ctx, s, params.Target, unfinishedGoal, action.Answer, params)
}

func (s *server) listGoals(ctx context.Context, page protocol.ListParams) ([]protocol.Goal, error) {
	yield(ctx)
	return s.host.Goals(page)
}

func (s *server) goalReport(_ context.Context, target protocol.Target) (*protocol.Report, error) {
	session, err := s.find(target, goalIfAny)
	if session == nil {
		return nil, err
	}
	return session.Driver.Report()
}
