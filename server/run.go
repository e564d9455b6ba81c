package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"goalpost/internal/background"
	"goalpost/internal/config"
	"goalpost/internal/model"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

func (s *server) runs() background.Runs {
	return background.Runs{Home: s.host.Home, Environ: s.Environ}
}

// startRun starts a goal in the background. The job is nil unless one is due.
func (s *server) startRun(ctx context.Context, params protocol.StartParams, job *config.Job) (goal *protocol.Goal, err error) {
	s.finishing.RLock()
	defer s.finishing.RUnlock()
	if _, _, err := s.host.ReadStart(params); err != nil {
		return nil, err
	}
	run := background.Run{Project: s.host.Project, Objective: strings.TrimSpace(params.Objective)}
	if run.Options, err = s.runOptions(); err != nil {
		return nil, err
	}
	if job != nil {
		run.Job, run.Options.Unattended = job.Name, job.Approve || len(job.Checks) > 0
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

// runOptions names the worker that a goal would get here and now, so that a run keeps it whoever wakes it.
func (s *server) runOptions() (protocol.Options, error) {
	options := protocol.Options{Permissions: s.host.Client.Permissions}
	cfg, err := s.host.Config()
	if err != nil {
		return options, err
	}
	if options.Agent = cfg.Agent; cfg.Agent != "" {
		return options, nil
	}
	worker, err := model.New(cfg, cfg.Model)
	if err == nil {
		options.Model = worker.Name()
	}
	return options, err
}

// wakeRun is wake for the session of a background run.
func wakeRun[P, R any](ctx context.Context, s *server, session *sessions.Session, a action[P, R], params P) (result R, err error) {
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
			Label: "No goal", NextStep: "Apply the run or remove it.", CreatedAt: run.CreatedAt, UpdatedAt: run.CreatedAt,
		}, nil
	}
	view := protocol.Run{ID: run.ID, State: protocol.RunPaused, Branch: run.Branch(), Worktree: run.Worktree, Job: run.Job, Goal: goal}
	if run.Damage != nil {
		view.Problem = fmt.Sprintf("Run %s can only be removed, since %v. Its files are in %s", run.ID, run.Damage, run.Worktree)
	} else if s.runs().HalfApplied(run) {
		view.Problem = fmt.Sprintf("Applying run %s was cut short, so the checkout may have only part of its work. `goalpost runs apply %[1]s` finishes it.", run.ID)
	}
	live := s.activity(run.ID)
	switch active := goal.Status == protocol.StatusActive; {
	case len(live.Prompts) > 0, active && goal.Pending != nil:
		view.State = protocol.RunNeedsInput
	case active, live.Busy && goal.Status == protocol.StatusPaused && goal.Reason.Code == protocol.ReasonMessage:
		view.State = protocol.RunRunning
	case run.Applied && !s.runs().Undone(run):
		view.State = protocol.RunApplied
	case goal.Status == protocol.StatusBlocked:
		view.State = protocol.RunNeedsInput
	case goal.Status == protocol.StatusComplete:
		view.State = protocol.RunComplete
	}
	return view, err
}

// activity returns what a run's process is doing. A session that cannot be read does nothing.
func (s *server) activity(id string) store.Live {
	session, err := s.host.Session(id)
	if err != nil {
		return store.Live{}
	}
	return session.Activity()
}

// working reports whether a run has a process that works or waits for the user.
func (s *server) working(id string) bool {
	goal, _ := s.host.GoalSummary(id) // with no goal, only a turn can be under way
	return goal.Status == protocol.StatusActive || s.activity(id).Busy
}

// orCleared explains an id that names no goal, if it names a run whose goal was cleared.
func (s *server) orCleared(target protocol.Target, err error) error {
	if target.ID == "" || !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if run, missing := s.runs().Find(s.host.Project, target.ID); missing == nil {
		return fmt.Errorf("run %s has no goal any more. Its files are kept for `goalpost runs apply` or `goalpost runs rm`", run.ID)
	}
	return err
}

// attachRun opens a run's session.
func (s *server) attachRun(ctx context.Context, id string) (*protocol.Session, error) {
	run, err := s.runs().Find(s.host.Project, id)
	if err != nil {
		return nil, err
	}
	return s.openSession(ctx, protocol.Target{SessionID: run.ID})
}
