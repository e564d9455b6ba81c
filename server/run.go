package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"goalpost/internal/background"
	"goalpost/internal/model"
	"goalpost/internal/runner"
	"goalpost/internal/store"
	"goalpost/protocol"
)

func (s *server) runs() background.Runs {
	return background.Runs{Home: s.host.Home, Environ: s.Environ}
}

// startRun starts a goal in the background. The caller's run says whether a job starts it, and how.
func (s *server) startRun(ctx context.Context, params protocol.StartParams, run background.Run) (goal *protocol.Goal, err error) {
	s.finishing.RLock()
	defer s.finishing.RUnlock()
	if _, _, err := s.host.ReadStart(params); err != nil {
		return nil, err
	}
	cfg, err := s.host.Config()
	if err != nil {
		return nil, err
	}
	run.Project, run.Objective = s.host.Project, strings.TrimSpace(params.Objective)
	run.Options.Agent, run.Options.Permissions = cfg.Agent, s.host.Client.Permissions
	if cfg.Agent == "" {
		worker, err := model.New(cfg, cfg.Model)
		if err != nil {
			return nil, err
		}
		run.Options.Model = worker.Name()
	}
	yield(ctx)
	err = s.runs().Create(ctx, &run, func() (err error) {
		if err = ctx.Err(); err == nil { // from here on there is a process, which must not lose its worktree
			goal, err = beginAction.detached(context.WithoutCancel(ctx), s, &run, params)
		}
		return err
	})
	return goal, err
}

// wakeRun is wake for the session of a background run.
func wakeRun[P, R any](ctx context.Context, s *server, session *runner.Session, a action[P, R], params P) (result R, err error) {
	if a.name == startAction.name {
		return result, fmt.Errorf("this is the conversation of background run %s, whose objective cannot be replaced. Send it a message, start another run with --bg, or use a new conversation", session.ID)
	}
	run, err := s.runs().Load(session.ID)
	if err != nil {
		return result, err
	}
	if _, err := os.Stat(run.Root()); err != nil {
		return result, fmt.Errorf("the worktree of run %s is gone, so it cannot go on. `goalpost runs apply %[1]s` brings back what it committed: %w", run.ID, err)
	}
	if given := s.host.Client; a.name == resumeAction.name {
		if given.Model != "" || given.Agent != "" {
			run.Options.Model, run.Options.Agent = given.Model, given.Agent
		}
		run.Options.Permissions = cmp.Or(given.Permissions, run.Options.Permissions)
	}
	result, err = a.detached(ctx, s, run, params)
	return result, errors.Join(err, session.Refresh())
}

func (s *server) listRuns(ctx context.Context, _ protocol.None) ([]protocol.Run, error) {
	yield(ctx)
	runs, err := s.runs().List(s.host.Project)
	views := make([]protocol.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		views[i], err = s.viewRun(runs[i])
	}
	return views, err
}

func (s *server) viewRun(run *background.Run) (protocol.Run, error) {
	goal, err := s.host.GoalSummary(run.ID)
	if errors.Is(err, store.ErrNotFound) {
		const text = "The run has no goal any more. Its files are kept until it is removed."
		goal, err = protocol.Goal{
			ID: run.ID, SessionID: run.ID, Objective: run.Objective, Root: run.Root(), Background: true, Verify: protocol.VerifyCriteria,
			Status: protocol.StatusPaused, Reason: &protocol.Reason{Code: protocol.ReasonStopped, Text: text},
			Label: "Cleared", NextStep: "Apply the run or remove it.", CreatedAt: run.CreatedAt, UpdatedAt: run.CreatedAt,
		}, nil
	}
	view := protocol.Run{ID: run.ID, State: protocol.RunPaused, Branch: run.Branch(), Worktree: run.Worktree, Job: run.Job, Goal: goal}
	live := s.activity(run)
	switch active := goal.Status == protocol.StatusActive; {
	case len(live.Prompts) > 0, active && goal.Pending != nil:
		view.State = protocol.RunNeedsInput
	case active, live.Busy && goal.Status == protocol.StatusPaused && goal.Reason.Code == protocol.ReasonMessage:
		view.State = protocol.RunRunning
	case run.Applied:
		view.State = protocol.RunApplied
	case goal.Status == protocol.StatusBlocked:
		view.State = protocol.RunNeedsInput
	case goal.Status == protocol.StatusComplete:
		view.State = protocol.RunComplete
	}
	return view, err
}

// activity returns what a run's process is doing. A session that cannot be read does nothing.
func (s *server) activity(run *background.Run) store.Live {
	session, err := s.host.Session(run.ID)
	if err != nil {
		return store.Live{}
	}
	return session.Activity()
}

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

// attachRun opens a run's session.
func (s *server) attachRun(ctx context.Context, id string) (*protocol.Session, error) {
	run, err := s.runs().Find(s.host.Project, id)
	if err != nil {
		return nil, err
	}
	return s.openSession(ctx, protocol.Target{SessionID: run.ID})
}
