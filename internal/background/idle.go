package background

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"goalpost/internal/rpc/action"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// applyIdle is the part of ApplyRun that changes files. Merged is as in Outcome.
func (m *Manager) applyIdle(ctx context.Context, id string) (run *Run, applied protocol.Applied, merged bool, err error) {
	err = m.withIdleRun(ctx, id, false, func(idle *Run, session *sessions.Session) error {
		run = idle
		if err := m.checkApplyOrder(ctx, run); err != nil {
			return err
		}
		guard := Guard{Unsaved: m.host.Unsaved(m.host.Project)}
		guard.Checkpoint = func(change func() error) (covers func(string) bool, err error) {
			applied.SessionID, covers, err = m.host.Undoably(ctx, run.Project, "Apply run "+run.ID, change)
			return covers, err
		}
		outcome, err := m.Apply(ctx, run, guard)
		if err != nil {
			return err
		}
		applied.Files, applied.Notes, merged = outcome.Files, outcome.Notes, outcome.Merged
		if err := m.markUnverified(run, merged); err != nil {
			applied.Notes = append(applied.Notes, err.Error())
		}
		if applied.Already = len(applied.Files) == 0 && run.UndoSession != ""; applied.Already {
			applied.SessionID = run.UndoSession
		} else if run.UndoSession = applied.SessionID; m.Save(run) != nil {
			applied.Notes = append(applied.Notes, "How to undo this could not be stored, so it is shown only now.")
		}
		if applied.Run, err = m.view(ctx, run); err != nil {
			return err
		}
		goal := &applied.Run.Goal
		if session != nil {
			if present, _ := session.Driver.Goal(ctx); present != nil { // the work is applied whatever this says
				goal = present
			}
		}
		applied.Notes = append(doubts(goal), applied.Notes...)
		return nil
	})
	return run, applied, merged, err
}

// doubts says why work that has been applied is less than its goal's proved result, if it is.
func doubts(goal *protocol.Goal) []string {
	switch {
	case goal.Reason != nil:
		return []string{"The goal is not complete, so this work is unfinished. " + goal.Reason.Text}
	case len(goal.UnverifiedFiles) > 0:
		files := describe.Count(len(goal.UnverifiedFiles), "file")
		return []string{"The goal was complete, but no check has covered the latest changes to " + files + "."}
	case !goal.Holds:
		return []string{"The goal was complete, but did not hold when it was last verified."}
	}
	return nil
}

// RemoveRun removes a run. Unless it is forced, it refuses one that works or has work that was not applied.
func (m *Manager) RemoveRun(ctx context.Context, id string, force bool) error {
	return m.withIdleRun(ctx, id, force, func(run *Run, session *sessions.Session) error {
		if !force {
			if err := m.checkNoneQueued(run); err != nil {
				return err
			}
			if err := m.CheckRemovable(ctx, run); err != nil && m.applied(ctx, run) {
				run.Applied = false // the apply did not bring everything, or the worktree has changed since
				return errors.Join(err, m.Save(run))
			} else if err != nil {
				return err
			}
		}
		if session != nil {
			release, err := m.host.Forget(session)
			defer release()
			if err != nil {
				return err
			}
		}
		m.host.ReleaseRun(run.Project, run.Root(), run.ID)
		return m.Remove(context.WithoutCancel(ctx), run)
	})
}

// withIdleRun acts on a run while no process can set it going. One that is working is stopped or
// refused. The session is nil if it cannot be read, or the run's start or removal was cut short.
func (m *Manager) withIdleRun(ctx context.Context, id string, stop bool, act func(*Run, *sessions.Session) error) error {
	m.changing.RLock()
	defer m.changing.RUnlock()
	wire.Yield(ctx)
	m.settling.Lock()
	defer m.settling.Unlock()
	run, err := m.Find(m.host.Project, id)
	if err != nil {
		return err
	}
	session, release, err := m.ownRun(ctx, run.ID, stop)
	if err != nil {
		return err
	}
	defer release()
	if run, err = m.Find(m.host.Project, run.ID); err != nil { // its last owner may have changed it
		return err
	}
	return act(run, session)
}

// ownRun owns a run's session, waiting for a process whose goal has stopped, or that is dying, to let go of it.
func (m *Manager) ownRun(ctx context.Context, id string, stop bool) (*sessions.Session, func(), error) {
	for giveUp := time.Now().Add(action.OwnerPatience); ctx.Err() == nil; stop = false {
		session, release, err := m.tryToOwn(ctx, id, stop)
		if !errors.Is(err, sessions.ErrElsewhere) && !errors.Is(err, store.ErrLocked) {
			return session, release, err
		}
		goal, _ := m.host.GoalSummary(id) // with no goal, only a turn can be under way
		if goal.Status == protocol.StatusActive || time.Now().After(giveUp) {
			return nil, nil, fmt.Errorf("run %s is still working, or waits for your answer. "+
				"Let it finish, or stop it with `goalpost goal stop %[1]s`", id)
		}
		time.Sleep(action.OwnerRetry)
	}
	return nil, nil, ctx.Err()
}

// tryToOwn takes only the lock of a session that cannot be read, since the run's files can still be had.
func (m *Manager) tryToOwn(ctx context.Context, id string, stop bool) (session *sessions.Session, release func(), err error) {
	if session, err = m.host.Session(id); err == nil && stop {
		_, err = action.Stop.On(ctx, m.host, session, protocol.ReasonStopped)
	}
	if err == nil {
		release, err = session.Own()
	}
	if _, unreadable := errors.AsType[*store.UnreadableError](err); unreadable || errors.Is(err, store.ErrNotFound) {
		lock, err := m.host.Home.LockSession(id, store.Owner{PID: os.Getpid()})
		return nil, lock.Release, err
	}
	return session, release, err
}
