package server

import (
	"context"
	"errors"

	"goalpost/internal/background"
	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// goalSession returns the session of a target that must have a goal.
func (s *server) goalSession(target protocol.Target, prefer sessions.Preference) (*sessions.Session, error) {
	session, err := s.host.Find(target, prefer)
	if err == nil && session == nil {
		err = sessions.ErrNoGoal
	}
	return session, s.runs.Explain(target, err)
}

// wake performs an action that may start work, and opens the session so that the client hears of it.
func wake[P, R any](ctx context.Context, s *server, session *sessions.Session, a action.Action[P, R], params P) (result R, err error) {
	if err := session.Listen(s); err != nil {
		return result, err
	}
	if session.Background() {
		return background.Wake(ctx, s.runs, session, a, params)
	}
	return a.On(ctx, s.host, session, params)
}

// wakeGoal is wake for the session of a target that must have a goal.
func wakeGoal[P any](
	ctx context.Context, s *server, target protocol.Target, prefer sessions.Preference, a action.Action[P, *protocol.Goal], params P,
) (*protocol.Goal, error) {
	session, err := s.goalSession(target, prefer)
	if err != nil {
		return nil, err
	}
	return wake(ctx, s, session, a, params)
}

// wakeOrCreate is wake for the named session or, with no name, for a new one that is dropped if the action fails.
func wakeOrCreate[P, R any](ctx context.Context, s *server, id string, a action.Action[P, R], params P) (_ string, result R, err error) {
	var session *sessions.Session
	if id == "" {
		session = s.host.NewSession()
	} else if session, err = s.host.Session(id); err != nil {
		return "", result, err
	}
	if result, err = wake(ctx, s, session, a, params); err != nil && id == "" {
		s.host.Abandon(session, s)
	}
	return session.ID, result, err
}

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
	session, err := s.host.Find(target, sessions.NewestGoal)
	if session == nil {
		return nil, err
	}
	yield(ctx)
	goal, err := session.Driver.Goal(ctx)
	s.runs.NoteApplied(ctx, goal)
	return goal, err
}

func (s *server) pauseGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	session, err := s.host.Find(target, sessions.NewestGoal)
	if session == nil {
		return nil, err
	}
	return action.Pause.On(ctx, s.host, session, protocol.None{})
}

func (s *server) stopGoal(ctx context.Context, params protocol.StopParams) (*protocol.Goal, error) {
	session, err := s.host.Find(params.Target, sessions.NewestGoal)
	if session == nil {
		return nil, err
	}
	why := protocol.ReasonStopped
	if params.Interrupted {
		why = protocol.ReasonInterrupted
	}
	return action.Stop.On(ctx, s.host, session, why)
}

func (s *server) clearGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	session, err := s.host.Find(target, sessions.NewestGoal)
	if session != nil {
		_, err = action.Clear.On(ctx, s.host, session, protocol.None{})
	}
	if unreadable, is := errors.AsType[*store.UnreadableError](err); is && unreadable.GoalID != "" {
		err = s.host.Discard(unreadable.GoalID)
	}
	return nil, err
}

func (s *server) resumeGoal(ctx context.Context, params protocol.ResumeParams) (*protocol.Goal, error) {
	return wakeGoal(ctx, s, params.Target, sessions.NewestUnfinishedGoal, action.Resume, params)
}

func (s *server) editGoal(ctx context.Context, params protocol.EditParams) (*protocol.Goal, error) {
	return wakeGoal(ctx, s, params.Target, sessions.NewestGoal, action.Edit, params)
}

func (s *server) undoGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	session, err := s.session(target)
	if err != nil {
		return nil, err
	}
	return action.Undo.On(ctx, s.host, session, protocol.None{})
}

func (s *server) verifyGoal(ctx context.Context, target protocol.Target) (*protocol.Goal, error) {
	session, err := s.goalSession(target, sessions.NewestGoal)
	if err != nil {
		return nil, err
	}
	yield(ctx)
	return wake(ctx, s, session, action.Verify, protocol.None{})
}

func (s *server) approveGoal(ctx context.Context, params protocol.ApproveParams) (*protocol.Goal, error) {
	return wakeGoal(ctx, s, params.Target, sessions.NewestUnfinishedGoal, action.Approve, params)
}

func (s *server) answerGoal(ctx context.Context, params protocol.AnswerParams) (*protocol.Goal, error) {
	return wakeGoal(ctx, s, params.Target, sessions.NewestUnfinishedGoal, action.Answer, params)
}

func (s *server) listGoals(ctx context.Context, page protocol.ListParams) ([]protocol.Goal, error) {
	yield(ctx)
	return s.host.Goals(page)
}

func (s *server) goalReport(_ context.Context, target protocol.Target) (*protocol.Report, error) {
	session, err := s.host.Find(target, sessions.NewestGoal)
	if session == nil {
		return nil, err
	}
	return session.Driver.Report()
}
