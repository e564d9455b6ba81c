package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goalpost/internal/config"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

const untrusted = "the jobs in .goalpost/config.toml are ignored until you run `goalpost trust`"

// ServeJobs starts the project's scheduled jobs until ctx ends, and tells report what it does. The
// runs go on after it returns. It fails at once if no job could ever start.
func (m *Manager) ServeJobs(ctx context.Context, report func(string)) error {
	scheduler := m.scheduler()
	jobs, err := scheduler.List()
	if err == nil {
		err = m.checkJobs(ctx, report)
	}
	if err != nil {
		return err
	}
	report("Serving these jobs until interrupted:\n" + describe.Jobs(jobs))
	scheduler.Report = report
	scheduler.Serve(ctx)
	return nil
}

// checkJobs finds now what would otherwise only fail when a job is due.
func (m *Manager) checkJobs(ctx context.Context, report func(string)) error {
	cfg, err := m.host.Config()
	if err != nil {
		return err
	}
	switch withheld := slices.Contains(cfg.Withheld, "job"); {
	case withheld && len(cfg.Jobs) == 0:
		return errors.New(untrusted)
	case withheld:
		report("Note that " + untrusted + ".")
	case len(cfg.Jobs) == 0:
		return errors.New("there are no jobs: add a [[job]] table to the configuration")
	}
	for _, job := range cfg.Jobs {
		if _, _, err := m.host.ReadStart(goalOf(job)); err != nil {
			return fmt.Errorf("job %q: %w", job.Name, err)
		}
	}
	if _, err := m.runOptions(protocol.Worker{}); err != nil {
		return err
	}
	_, err = m.locate(ctx, &Run{Project: m.host.Project})
	return err
}

func goalOf(job config.Job) protocol.StartParams {
	params := protocol.StartParams{Objective: job.Objective, Checks: job.Checks}
	if job.Measure != "" || job.Target != "" {
		params.Measures = []protocol.Measure{{Measure: job.Measure, Target: job.Target}}
	}
	return params
}

func (m *Manager) scheduler() *Scheduler {
	return &Scheduler{
		Home: m.host.Home, Project: m.host.Project, Clock: SystemClock{}, Runs: m.runsOfJob, Working: m.working,
		Jobs: func() ([]config.Job, error) {
			cfg, err := m.host.Config()
			return cmp.Or(cfg, new(config.Config)).Jobs, err
		},
		Start: func(ctx context.Context, job config.Job) (string, error) {
			goal, err := m.Start(ctx, goalOf(job), &job)
			return cmp.Or(goal, new(protocol.Goal)).ID, err
		},
		Remove: func(ctx context.Context, id string) error { return m.RemoveRun(ctx, id, false) },
	}
}

func (m *Manager) runsOfJob(name string) (ids []string, err error) {
	runs, err := m.List(m.host.Project)
	for _, run := range runs {
		if run.Job == name {
			ids = append(ids, run.ID)
		}
	}
	return ids, err
}

// Jobs describes the project's scheduled jobs.
func (m *Manager) Jobs() ([]protocol.Job, error) {
	jobs, err := m.scheduler().List()
	if cfg, _ := m.host.Config(); err == nil && cfg != nil && len(jobs) == 0 && slices.Contains(cfg.Withheld, "job") {
		err = errors.New(untrusted)
	}
	return jobs, err
}
