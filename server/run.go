package server

import (
	"context"
	"errors"
	"io"

	"goalpost/internal/background"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

// Work is the process of a background run: see background.Work.
func (p Process) Work(ctx context.Context, transport io.ReadWriteCloser) error {
	return background.Work(ctx, transport, sessions.Options{Environ: p.Environ, Log: p.newLog()})
}

// ServeJobs starts the scheduled jobs of the project around p.Dir until ctx ends.
func (p Process) ServeJobs(ctx context.Context, client protocol.Options, report func(string)) error {
	s := &server{Process: p, log: p.newLog()}
	if err := s.openProject(p.Dir, client); err != nil {
		return err
	}
	return errors.Join(s.runs.ServeJobs(ctx, report), s.close(protocol.ReasonRestart))
}

func (s *server) listRuns(ctx context.Context, _ protocol.None) ([]protocol.Run, error) {
	yield(ctx)
	return s.runs.Views(ctx)
}

func (s *server) applyRun(ctx context.Context, params protocol.RunParams) (protocol.Applied, error) {
	return s.runs.ApplyRun(ctx, params, func(applied protocol.Applied) { s.outbox.notify(protocol.RunDidApply.Name, applied) })
}

func (s *server) removeRun(ctx context.Context, params protocol.RunParams) (protocol.None, error) {
	return protocol.None{}, s.runs.RemoveRun(ctx, params.ID, params.Force)
}

func (s *server) listJobs(context.Context, protocol.None) ([]protocol.Job, error) {
	return s.runs.Jobs()
}

// attachRun opens a run's session.
func (s *server) attachRun(ctx context.Context, id string) (*protocol.Session, error) {
	run, err := s.runs.Find(s.host.Project, id)
	if err != nil {
		return nil, err
	}
	return s.openSession(ctx, protocol.Target{SessionID: run.ID})
}
