package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"

	"go.lsp.dev/jsonrpc2"

	"goalpost/internal/background"
	"goalpost/internal/config"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

// order is the one request that a run's process gets from the process that started it. Its method
// is an action's name.
type order struct {
	RunID   string           `json:"runId"`
	Project string           `json:"project"`
	Options protocol.Options `json:"options"`
	Params  json.RawMessage  `json:"params"`
}

// detached performs the action in a new process, which stays for whatever work comes of it. If the
// run has a process already, the new one forwards the action and exits.
func (a action[P, R]) detached(ctx context.Context, s *server, run *background.Run, params P) (result R, err error) {
	data, err := wire.Marshal(params)
	if err != nil {
		return result, err
	}
	line, err := s.runs().Spawn(run, s.WorkCommand)
	if err != nil {
		return result, err
	}
	conn := wire.NewConn(line)
	conn.Go(context.WithoutCancel(ctx), jsonrpc2.MethodNotFoundHandler)
	defer func() { _, _ = line.Close(), conn.Close() }()
	err = wire.Call(ctx, conn, a.name, order{RunID: run.ID, Project: run.Project, Options: run.Options, Params: data}, &result)
	if _, answered := errors.AsType[*protocol.Error](err); err != nil && !answered && ctx.Err() == nil {
		err = fmt.Errorf("the run's process ended before it answered (see %s): %w", s.runs().LogPath(run), err)
	}
	return result, err
}

// Work is the process of a background run. It takes one order on transport, and returns once the
// run has nothing to do. If ctx ends first, the goal is stored as interrupted.
func Work(ctx context.Context, transport io.ReadWriteCloser, options Options) error {
	log, closeLog := newLog(config.Getenv(options.Environ))
	defer closeLog()
	w := &runProcess{server: &server{Options: options, log: log}}
	conn := wire.NewConn(transport)
	conn.Go(context.WithoutCancel(ctx), dispatch(log, w.obey))
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	_ = transport.Close() // whoever gave the order has gone, or is not waited for

	w.obeying.Lock()
	defer w.obeying.Unlock()
	if w.session != nil {
		w.session.Released(ctx)
	}
	return w.close(protocol.ReasonInterrupted)
}

type runProcess struct {
	*server
	// obeying is held until the order has been taken up, and guards session.
	obeying sync.Mutex
	session *sessions.Session
	// recording is held while the run's record is changed.
	recording sync.Mutex
}

// record changes the run's record. This process must own the session, so that no other writes it.
func (w *runProcess) record(id string, change func(*background.Run) error) error {
	w.recording.Lock()
	defer w.recording.Unlock()
	run, err := w.runs().Load(id)
	if err != nil {
		return err
	}
	before := *run
	if err := change(run); err != nil || reflect.DeepEqual(*run, before) {
		return err
	}
	return w.runs().Save(run)
}

func (w *runProcess) obey(ctx context.Context, m message) (any, error) {
	var o order
	if err := wire.Decode(m.params, &o); err != nil {
		return nil, err
	}
	act, known := forwardedActions()[m.method]
	if !known {
		return nil, fmt.Errorf("the installed Goalpost is another version, and cannot %s", m.method)
	}
	w.obeying.Lock()
	defer w.obeying.Unlock()
	if w.host != nil || w.shutDown {
		return nil, errors.New("this process takes no more orders")
	}
	var err error
	if w.host, w.door, err = w.newHost(o.Project, o.Options); err != nil {
		return nil, err
	}
	w.door.detached = true
	run, err := w.runs().Load(o.RunID)
	if err != nil {
		return nil, err
	}
	if err := w.equip(run, o.Params); err != nil {
		return nil, err
	}
	if m.method == beginAction.name {
		w.session = w.host.NewSessionIn(run.ID, run.Root())
	} else if w.session, err = w.host.Session(run.ID); err != nil {
		return nil, err
	}
	yield(ctx)
	return act.lead(ctx, w.host, w.session, o.Params, func() error {
		if m.method == verifyAction.name || m.method == beginAction.name {
			return nil
		}
		return w.record(run.ID, func(run *background.Run) error {
			run.Options, run.Applied = o.Options, false
			return nil
		})
	})
}

// equip gives the host a run's environment, and the means to set up its worktree.
func (w *runProcess) equip(run *background.Run, params []byte) (err error) {
	if run.Filled.IsZero() { // this takes a while, and whoever started the run need not wait for it
		w.host.Fill = func(ctx context.Context) error {
			return w.record(run.ID, func(run *background.Run) error { return w.runs().Fill(ctx, run) })
		}
	}
	w.host.Prepared = func(ctx context.Context) (string, error) {
		run, err := w.runs().Load(run.ID)
		if err != nil {
			return "", err
		}
		return w.runs().Prepared(ctx, run)
	}
	checks := string(params)
	if state, err := w.host.Home.LoadGoal(run.ID); err == nil {
		for _, criterion := range state.Proposal.Criteria {
			checks += "\n" + criterion.Check
		}
	}
	w.host.Environ, err = w.runs().Environment(run, checks)
	return err
}

// lead is on for a run's process. If the action succeeds here, then runs while the session is still owned.
func (a action[P, R]) lead(ctx context.Context, host *sessions.Host, session *sessions.Session, data []byte, then func() error) (any, error) {
	var params P
	if err := wire.Decode(data, &params); err != nil {
		return nil, err
	}
	owned := action[P, R]{a.name, func(ctx context.Context, session *sessions.Session, params P) (result R, err error) {
		release, err := session.Own()
		if err != nil {
			return result, err
		}
		defer release()
		if result, err = a.run(ctx, session, params); err != nil {
			return result, err
		}
		return result, then()
	}}
	return owned.on(ctx, host, session, params)
}

// startsWork reports whether an action is one that wake performs, which for a background run only
// its own process may do.
func startsWork(name string) bool {
	switch name {
	case startAction.name, beginAction.name, resumeAction.name, verifyAction.name, approveAction.name, answerAction.name, sayAction.name:
		return true
	}
	return false
}
