package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"goalpost/internal/background"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

func (s *server) applyRun(ctx context.Context, params protocol.RunParams) (applied protocol.Applied, err error) {
	err = s.withIdleRun(ctx, params.ID, false, func(run *background.Run, session *sessions.Session) (err error) {
		guard := background.Guard{Unsaved: s.host.Unsaved(s.host.Project), Checkpoint: func(change func() error) (covers func(string) bool, err error) {
			applied.SessionID, covers, err = s.host.Undoably(ctx, run.Project, "Apply run "+run.ID, change)
			return covers, err
		}}
		if applied.Files, applied.Notes, err = s.runs().Apply(ctx, run, guard); err != nil {
			return err
		}
		if applied.Run, err = s.viewRun(run); err != nil {
			return err
		}
		goal := &applied.Run.Goal
		if session != nil {
			if present, _ := session.Goal(ctx); present != nil { // the work is applied whatever this says
				goal = present
			}
		}
		applied.Notes = append(doubts(goal), applied.Notes...)
		return nil
	})
	return applied, err
}

// doubts says why work that has been applied is less than its goal's proved result, if it is.
func doubts(goal *protocol.Goal) []string {
	switch {
	case goal.Reason != nil:
		return []string{"The goal is not complete, so this work is unfinished. " + goal.Reason.Text}
	case len(goal.UnverifiedFiles) > 0:
		return []string{fmt.Sprintf("The goal was complete, but no check has covered the latest changes to %s.", describe.Count(len(goal.UnverifiedFiles), "file"))}
	case goal.Passing() < len(goal.Criteria) || len(goal.Facts) > 0 && goal.Verify != protocol.VerifyReport:
		return []string{"The goal was complete, but did not hold when it was last verified."}
	}
	return nil
}

func (s *server) removeRun(ctx context.Context, params protocol.RunParams) (protocol.None, error) {
	return protocol.None{}, s.withIdleRun(ctx, params.ID, params.Force, func(run *background.Run, session *sessions.Session) error {
		if !params.Force {
			if err := s.runs().CheckRemovable(ctx, run); err != nil && run.Applied && !s.runs().Undone(run) {
				run.Applied = false // the apply did not bring everything, or the worktree has changed since
				return errors.Join(err, s.runs().Save(run))
			} else if err != nil {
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
		s.host.ReleaseRun(run.Project, run.Root(), run.ID)
		return s.runs().Remove(context.WithoutCancel(ctx), run)
	})
}

// withIdleRun acts on a run while no process can set it going. One that is working is stopped or
// refused. The session is nil if it cannot be read, or the run's start or removal was cut short.
func (s *server) withIdleRun(ctx context.Context, id string, stop bool, act func(*background.Run, *sessions.Session) error) error {
	s.finishing.RLock()
	defer s.finishing.RUnlock()
	yield(ctx)
	s.settling.Lock()
	defer s.settling.Unlock()
	run, err := s.runs().Find(s.host.Project, id)
	if err != nil {
		return err
	}
	session, release, err := s.ownRun(ctx, run.ID, stop)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); unreadable || errors.Is(err, store.ErrNotFound) {
		// Its files can still be had, for as long as no process has the session.
		var lock *store.Lock
		lock, err = s.host.Home.LockSession(run.ID, store.Owner{PID: os.Getpid()})
		session, release = nil, lock.Release
	}
	if err != nil {
		return err
	}
	defer release()
	if run, err = s.runs().Find(s.host.Project, run.ID); err != nil { // its last owner may have changed it
		return err
	}
	return act(run, session)
}

// ownRun owns a run's session, waiting for a process whose goal has stopped to let go of it.
func (s *server) ownRun(ctx context.Context, id string, stop bool) (session *sessions.Session, release func(), err error) {
	if session, err = s.host.Session(id); err == nil && stop {
		_, err = stopAction.on(ctx, s.host, session, protocol.ReasonStopped)
	}
	for giveUp := time.Now().Add(ownerPatience); err == nil; err = ctx.Err() {
		if release, err = session.Own(); !errors.Is(err, sessions.ErrElsewhere) {
			break
		}
		goal, _ := s.host.GoalSummary(id) // with no goal, only a turn can be under way
		if goal.Status == protocol.StatusActive || time.Now().After(giveUp) {
			return nil, nil, fmt.Errorf("run %s is still working, or waits for your answer. Let it finish, or stop it with `goalpost goal stop %[1]s`", id)
		}
		time.Sleep(ownerRetry)
	}
	return session, release, err
}
