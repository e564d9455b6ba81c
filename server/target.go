package server

import (
	"cmp"
	"context"
	"errors"

	"goalpost/internal/background"
	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

var errNoSession = errors.New("this project has no session yet")

// pick says which session a method acts on when its target names none, and what it answers if there is none at all.
type pick struct {
	prefer sessions.Preference
	// missing is nil for a method whose result is then empty.
	missing error
}

var (
	goalIfAny      = pick{sessions.NewestGoal, nil}
	newestGoal     = pick{sessions.NewestGoal, sessions.ErrNoGoal}
	unfinishedGoal = pick{sessions.NewestUnfinishedGoal, sessions.ErrNoGoal}
	sessionIfAny   = pick{sessions.LatestSession, nil}
	latestSession  = pick{sessions.LatestSession, errNoSession}
	checkpointed   = pick{sessions.LatestCheckpoints, errNoSession}
)

func (s *server) find(target protocol.Target, p pick) (*sessions.Session, error) {
	session, err := s.host.Find(target, p.prefer)
	if session == nil {
		return nil, s.runs.Explain(target, cmp.Or(err, p.missing))
	}
	return session, nil
}

// act performs an action on a target's session.
func act[P, R any](ctx context.Context, s *server, target protocol.Target, p pick, a action.Action[P, R], params P) (result R, err error) {
	session, err := s.find(target, p)
	if session == nil {
		return result, err
	}
	if a.StartsWork {
		return wake(ctx, s, session, a, params)
	}
	return a.On(ctx, s.host, session, params)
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

// wakeOrCreate is wake for the named session or, with no name, for a new one that is dropped if the action fails.
func wakeOrCreate[P, R any](ctx context.Context, s *server, id string, a action.Action[P, R], params P) (_ string, result R, err error) {
	var session *sessions.Session
	if id == "" {
		session = s.host.NewSession()
	} else if session, err = s.host.Session(id); err != nil {
		return "", result, err
	}
	if result, err = wake(ctx, s, session, a, params); err != nil && id == "" {
		s.host.Abandon(session)
	}
	return session.ID, result, err
}
