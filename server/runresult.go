package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goalpost/internal/background"
	"goalpost/internal/runner"
	"goalpost/internal/store"
	"goalpost/protocol"
)

func (s *server) applyRun(ctx context.Context, params protocol.RunParams) (applied protocol.Applied, err error) {
	err = s.withIdleRun(ctx, params.ID, false, func(run *background.Run, _ *runner.Session) (err error) {
		if applied.Files, applied.Notes, err = s.runs().Apply(ctx, run, s.host.Unsaved); err != nil {
			return err
		}
		applied.Run, err = s.viewRun(run)
		if goal := applied.Run.Goal; err == nil && goal.Status != protocol.StatusComplete {
			applied.Notes = append(applied.Notes, "The goal is not complete, so this work is unfinished and not verified. "+goal.Reason.Text)
		}
		return err
	})
	return applied, err
}

func (s *server) removeRun(ctx context.Context, params protocol.RunParams) (protocol.None, error) {
	return protocol.None{}, s.withIdleRun(ctx, params.ID, params.Force, func(run *background.Run, session *runner.Session) error {
		if !params.Force {
			if err := s.runs().CheckRemovable(ctx, run); err != nil {
				return err
			}
		}
		if session != nil {
			if err := session.Clear(ctx); err != nil { // so that whoever watches hears of it
				return err
			}
			release, err := s.host.Forget(session)
			defer release()
			if err != nil {
				return err
			}
		}
		return s.runs().Remove(context.WithoutCancel(ctx), run)
	})
}

// withIdleRun acts on a run while no process can set it going. One that is working is stopped or
// refused. The session is nil if the run's start or removal was cut short.
func (s *server) withIdleRun(ctx context.Context, id string, stop bool, act func(*background.Run, *runner.Session) error) error {
	s.finishing.RLock()
	defer s.finishing.RUnlock()
	yield(ctx)
	s.settling.Lock()
	defer s.settling.Unlock()
	run, err := s.runs().Find(s.host.Project, id)
	if err != nil {
		return err
	}
	session, err := s.host.Session(run.ID)
	if errors.Is(err, store.ErrNotFound) {
		return act(run, nil)
	} else if err != nil {
		return err
	}
	if stop {
		if _, err := stopAction.on(ctx, s.host, session, protocol.ReasonStopped); err != nil {
			return err
		}
	}
	release, err := s.ownIdle(ctx, session)
	if err != nil {
		return err
	}
	defer release()
	if run, err = s.runs().Load(run.ID); err != nil { // its last owner may have changed it
		return err
	}
	return act(run, session)
}

// ownIdle owns a run's session, waiting for a process whose goal has stopped to let go of it.
func (s *server) ownIdle(ctx context.Context, session *runner.Session) (release func(), err error) {
	for giveUp := time.Now().Add(ownerPatience); ; {
		if release, err = session.Own(); !errors.Is(err, runner.ErrElsewhere) {
			return release, err
		}
		goal, _ := s.host.GoalSummary(session.ID) // with no goal, only a turn can be under way
		if goal.Status == protocol.StatusActive || time.Now().After(giveUp) {
			return nil, fmt.Errorf("run %s is still working, or waits for your answer. Let it finish, or stop it with `goalpost goal stop %[1]s`", session.ID)
		}
		select {
		case <-time.After(ownerRetry):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
