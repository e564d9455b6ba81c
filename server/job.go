package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goalpost/internal/background"
	"goalpost/internal/config"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

const untrusted = "the jobs in .goalpost/config.toml are ignored until you run `goalpost trust`"

// ServeJobs starts the scheduled jobs of the project around options.Dir until ctx ends, and tells
// report what it does. The runs go on after it returns. It fails at once if no job could ever start.
func ServeJobs(ctx context.Context, options Options, client protocol.Options, report func(string)) (err error) {
	getenv := config.Getenv(options.Environ)
	project, err := config.FindProject(options.Dir, getenv)
	if err != nil {
		return err
	}
	log, closeLog := newLog(getenv)
	defer closeLog()
	s := &server{Options: options, log: log}
	if s.host, s.door, err = s.newHost(project, client); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close(protocol.ReasonRestart)) }()

	scheduler := s.scheduler()
	jobs, err := scheduler.List()
	if err == nil {
		err = s.checkJobs(ctx, report)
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
func (s *server) checkJobs(ctx context.Context, report func(string)) error {
	cfg, err := s.host.Config()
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
		if _, _, err := s.host.ReadStart(goalOf(job)); err != nil {
			return fmt.Errorf("job %q: %w", job.Name, err)
		}
	}
	if _, err := s.runOptions(); err != nil {
		return err
	}
	return s.runs().Check(ctx, s.host.Project)
}

func goalOf(job config.Job) protocol.StartParams {
	return protocol.StartParams{Objective: job.Objective, Checks: job.Checks}
}

func (s *server) scheduler() *background.Scheduler {
	return &background.Scheduler{
		Home: s.host.Home, Project: s.host.Project, Clock: background.SystemClock{}, Runs: s.runsOfJob, Working: s.working,
		Jobs: func() ([]config.Job, error) {
			cfg, err := s.host.Config()
			if err != nil {
				return nil, err
			}
			return cfg.Jobs, nil
		},
		Start: func(ctx context.Context, job config.Job) (string, error) {
			return reply(s.startRun(ctx, goalOf(job), &job))(func(goal *protocol.Goal) string { return goal.ID })
		},
		Remove: func(ctx context.Context, id string) error {
			_, err := s.removeRun(ctx, protocol.RunParams{ID: id})
			return err
		},
	}
}

func (s *server) runsOfJob(name string) (ids []string, err error) {
	runs, err := s.runs().List(s.host.Project)
	for _, run := range runs {
		if run.Job == name {
			ids = append(ids, run.ID)
		}
	}
	return ids, err
}

func (s *server) listJobs(context.Context, protocol.None) ([]protocol.Job, error) {
	jobs, err := s.scheduler().List()
	if cfg, _ := s.host.Config(); err == nil && cfg != nil && len(jobs) == 0 && slices.Contains(cfg.Withheld, "job") {
		err = errors.New(untrusted)
	}
	return jobs, err
}
