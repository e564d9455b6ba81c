package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"goalpost/internal/config"
	"goalpost/internal/model"
	"goalpost/internal/rpc/action"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Manager starts, lists, applies and removes background runs for one client.
type Manager struct {
	Runs
	host *action.Host
	// command is the command line of a program that calls Work on its standard input and output.
	command []string
	// changing is read-locked by changes to a run or the checkout that must not be left half done.
	changing sync.RWMutex
	// settling lets one request at a time apply or remove a run.
	settling sync.Mutex
	// alive ends when Close begins.
	alive context.Context
	end   context.CancelFunc
}

// NewManager returns a manager that starts runs' processes with command.
func NewManager(host *action.Host, command []string) *Manager {
	m := &Manager{Runs: Runs{Home: host.Home, Environ: host.Environ}, host: host, command: command}
	m.alive, m.end = context.WithCancel(context.Background())
	return m
}

// Close lets the changes under way finish, and closes the host.
func (m *Manager) Close(why protocol.ReasonCode) error {
	m.end()
	m.changing.Lock()
	defer m.changing.Unlock()
	return m.host.Close(why)
}

// Start starts a goal in the background. The job is nil unless one is due.
func (m *Manager) Start(ctx context.Context, params protocol.StartParams, job *config.Job) (goal *protocol.Goal, err error) {
	m.changing.RLock()
	defer m.changing.RUnlock()
	if _, _, err := m.host.ReadStart(params); err != nil {
		return nil, err
	}
	run := Run{Project: m.host.Project, Objective: strings.TrimSpace(params.Objective)}
	if run.Options, err = m.runOptions(params.Worker); err != nil {
		return nil, err
	}
	if run.Options.Unattended = params.Approve; job != nil {
		run.Job, run.Options.Unattended = job.Name, job.Approve || len(job.Checks) > 0 || job.Measure != ""
	} else {
		run.Folder = m.host.Started
	}
	if params.After != "" {
		if err := m.queueBehind(&run, params.After); err != nil {
			return nil, err
		}
	}
	wire.Yield(ctx)
	err = m.Create(ctx, &run, func() (err error) {
		if err = ctx.Err(); err == nil { // from here on there is a process, which must not lose its worktree
			goal, err = inNewProcess(context.WithoutCancel(ctx), m, action.Begin, &run, params)
		}
		return err
	})
	return goal, err
}

// runOptions names the worker that a goal would get here and now, so that a run keeps it whoever wakes it.
func (m *Manager) runOptions(chosen protocol.Worker) (protocol.Options, error) {
	given := m.host.Client.With(chosen)
	options := protocol.Options{Permissions: given.Permissions, Effort: given.Effort}
	cfg, err := config.Load(m.host.Project, m.host.Getenv, given)
	if err != nil {
		return options, err
	}
	if options.Agent = cfg.Agent; cfg.Agent != "" {
		return options, nil
	}
	worker, err := model.New(cfg, cfg.Model)
	if err != nil {
		return options, err
	}
	if options.Model = worker.Name(); model.IsLent(cfg, options.Model) {
		return options, protocol.Invalid("a background run has no window, so it cannot use VS Code's models. " +
			"Start the goal in this window, or choose an API key, a server or an agent with the model button")
	}
	return options, nil
}

// Wake performs an action that may start work in the session of a background run.
func Wake[P, R any](ctx context.Context, m *Manager, session *sessions.Session, a action.Action[P, R], params P) (result R, err error) {
	if a.Name == action.Start.Name {
		return result, fmt.Errorf("this is the conversation of background run %s, whose objective cannot be replaced. "+
			"Send it a message, start another run with --bg, or use a new conversation", session.ID)
	}
	if !exists(m.dir(session.ID)) {
		return result, fmt.Errorf("run %s was removed, so it cannot go on. Use a new conversation", session.ID)
	}
	run, err := m.Load(session.ID)
	if err != nil {
		return result, err
	}
	if _, err := os.Stat(run.Root()); err != nil {
		return result, fmt.Errorf("the worktree of run %s is gone, so it cannot go on. "+
			"`goalpost runs apply %[1]s` brings back what it committed: %w", run.ID, err)
	}
	if resume, is := any(params).(protocol.ResumeParams); is {
		given := m.host.Client.With(resume.Worker)
		// A run cannot reach the window's own model, so it keeps the one that it has.
		if given.Model != "" && !strings.HasPrefix(given.Model, protocol.LentProvider+"/") || given.Agent != "" {
			run.Options.Model, run.Options.Agent = given.Model, given.Agent
		}
		run.Options.Effort = cmp.Or(given.Effort, run.Options.Effort)
		run.Options.Permissions = cmp.Or(given.Permissions, run.Options.Permissions)
	}
	result, err = inNewProcess(ctx, m, a, run, params)
	return result, errors.Join(err, session.Refresh())
}

// Views describes the project's runs, newest first.
func (m *Manager) Views(ctx context.Context) ([]protocol.Run, error) {
	runs, err := m.List(m.host.Project)
	views := make([]protocol.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		views[i], err = m.view(ctx, runs[i])
	}
	return views, err
}

func (m *Manager) view(ctx context.Context, run *Run) (protocol.Run, error) {
	goal, err := m.host.GoalSummary(run.ID)
	if errors.Is(err, store.ErrNotFound) {
		goal, err = run.inPlaceOfGoal(), nil
	}
	view := protocol.Run{ID: run.ID, State: protocol.RunPaused, Branch: run.Branch(), Worktree: run.Worktree, Job: run.Job, Goal: goal}
	view.After = run.After
	if run.Damage != nil {
		view.Problem = fmt.Sprintf("Run %s can only be removed, since %v. Its files are in %s", run.ID, run.Damage, run.Worktree)
	} else if m.HalfApplied(run) {
		view.Problem = fmt.Sprintf("Applying run %s was cut short, so the checkout may have only part of its work. "+
			"`goalpost runs apply %[1]s` finishes it.", run.ID)
	}
	live := m.activity(run.ID)
	switch active := goal.Status == protocol.StatusActive; {
	case isQueued(goal) && m.isWaiting(run.ID), active && run.queued():
		view.State = protocol.RunQueued
	case isQueued(goal):
		view.Problem = fmt.Sprintf("Run %s has lost its process, so it will not start by itself. "+
			"Resume it to queue it again.", run.ID)
	case len(live.Prompts) > 0, active && goal.Pending != nil:
		view.State = protocol.RunNeedsInput
	case active, live.Busy && goal.Status == protocol.StatusPaused && goal.Reason.Code == protocol.ReasonMessage:
		view.State = protocol.RunRunning
	case m.applied(ctx, run):
		view.State = protocol.RunApplied
		m.NoteApplied(ctx, &view.Goal)
	case goal.Status == protocol.StatusBlocked:
		view.State = protocol.RunNeedsInput
	case goal.Status == protocol.StatusComplete:
		view.State = protocol.RunComplete
	}
	return view, err
}

// inPlaceOfGoal is what the protocol shows of a run whose goal was cleared.
func (r *Run) inPlaceOfGoal() protocol.Goal {
	const text = "The run has no goal any more. Its files are kept until it is removed."
	return protocol.Goal{
		ID: r.ID, SessionID: r.ID, Objective: r.Objective, Root: r.Root(), Background: true, Verify: protocol.VerifyCriteria,
		Status: protocol.StatusPaused, Reason: &protocol.Reason{Code: protocol.ReasonStopped, Text: text},
		Label: "No goal", NextStep: "Apply the run or remove it.", CreatedAt: r.CreatedAt, UpdatedAt: r.CreatedAt,
	}
}

// activity returns what a run's process is doing. A session that cannot be read does nothing.
func (m *Manager) activity(id string) store.Live {
	session, err := m.host.Session(id)
	if err != nil {
		return store.Live{}
	}
	return session.Activity()
}

// working reports whether a run has a process that works or waits for the user.
func (m *Manager) working(id string) bool {
	goal, _ := m.host.GoalSummary(id) // with no goal, only a turn can be under way
	return goal.Status == protocol.StatusActive || m.activity(id).Busy
}

// Explain explains an id that names no goal, if it names a run whose goal was cleared.
func (m *Manager) Explain(target protocol.Target, err error) error {
	if target.ID == "" || !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if run, missing := m.Find(m.host.Project, target.ID); missing == nil {
		return fmt.Errorf("run %s has no goal any more. Its files are kept for `goalpost runs apply` or `goalpost runs rm`", run.ID)
	}
	return err
}
