package background

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"goalpost/internal/rpc/action"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

// request is the one message that a run's process gets from the process that started it. Its method is an action's name.
type request struct {
	RunID   string           `json:"runId"`
	Project string           `json:"project"`
	Options protocol.Options `json:"options"`
	Params  json.RawMessage  `json:"params"`
}

// inNewProcess performs an action in a process that stays for whatever work comes of it. If the run
// has a process already, the new one forwards the action and exits.
func inNewProcess[P, R any](ctx context.Context, m *Manager, a action.Action[P, R], run *Run, params P) (result R, err error) {
	data, err := wire.Marshal(params)
	if err != nil {
		return result, err
	}
	line, err := m.spawn(run, m.command)
	if err != nil {
		return result, err
	}
	err = wire.CallOnce(ctx, line, a.Name, request{RunID: run.ID, Project: run.Project, Options: run.Options, Params: data}, &result)
	if _, answered := errors.AsType[*protocol.Error](err); err != nil && !answered && ctx.Err() == nil {
		err = fmt.Errorf("the run's process ended before it answered (see %s): %w", m.logPath(run), err)
	}
	return result, err
}

// Work is the process of a background run. It takes one request on transport, and returns once the
// run has nothing to do. If ctx ends first, the goal is stored as interrupted.
func Work(ctx context.Context, transport io.ReadWriteCloser, options sessions.Options) error {
	p := &runProcess{options: options}
	conn := wire.NewConn(transport)
	conn.Go(context.WithoutCancel(ctx), wire.Dispatch(options.Log, p.handle))
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	_ = transport.Close() // whoever sent the request has gone, or is not waited for

	p.handling.Lock()
	defer p.handling.Unlock()
	if p.used = true; p.Manager == nil {
		return nil
	}
	if p.session != nil {
		p.session.Released(ctx)
		p.waitInQueue(ctx)
	}
	return p.Close(protocol.ReasonInterrupted)
}

type runProcess struct {
	options sessions.Options
	// handling is held until the request has been taken up, and guards the fields below.
	handling sync.Mutex
	used     bool
	session  *sessions.Session
	// waiting is held until the process ends, if the run is queued.
	waiting *flock.Flock
	*Manager
	// recording is held while the run's record is changed.
	recording sync.Mutex
}

// record changes the run's record. This process must own the session, so that no other writes it.
func (p *runProcess) record(change func(*Run) error) error {
	p.recording.Lock()
	defer p.recording.Unlock()
	run, err := p.Load(p.host.RunID)
	if err != nil {
		return err
	}
	before := *run
	if err := change(run); err != nil || reflect.DeepEqual(*run, before) {
		return err
	}
	return p.Save(run)
}

func (p *runProcess) handle(ctx context.Context, message wire.Message) (any, error) {
	var r request
	if err := wire.Decode(message.Params, &r); err != nil {
		return nil, err
	}
	act, known := action.Encoded[message.Method]
	if !known {
		return nil, fmt.Errorf("the installed Goalpost is another version, and cannot %s", message.Method)
	}
	p.handling.Lock()
	defer p.handling.Unlock()
	if p.used {
		return nil, errors.New("this process takes no more requests")
	}
	p.used, p.options.Project, p.options.Client = true, r.Project, r.Options
	host, err := action.NewHost(p.options)
	if err != nil {
		return nil, err
	}
	host.RunID, p.Manager = r.RunID, NewManager(host, nil)
	run, err := p.Load(r.RunID)
	if err == nil {
		err = p.prepareHost(run, r.Params)
	}
	if err != nil {
		return nil, err
	}
	host.Started = run.Folder
	if run.After != "" {
		p.waiting = p.waitingLock(run.ID)
		if _, err := p.waiting.TryRLockContext(ctx, time.Millisecond); err != nil {
			return nil, err
		}
	}
	if act.Name == action.Begin.Name {
		p.session = host.NewSessionIn(run.ID, run.Root())
	} else if p.session, err = host.Session(run.ID); err != nil {
		return nil, err
	}
	wire.Yield(ctx)
	if act.Name != action.Verify.Name && act.Name != action.Begin.Name {
		act = act.Then(func() error {
			return p.record(func(run *Run) error {
				run.Options, run.Applied = r.Options, false
				return nil
			})
		})
	}
	return act.On(ctx, host, p.session, r.Params)
}

// prepareHost gives the host a run's environment, and the means to set up its worktree.
func (p *runProcess) prepareHost(run *Run, params []byte) (err error) {
	if run.Filled.IsZero() { // this takes a while, and whoever started the run need not wait for it
		p.host.Fill = func(ctx context.Context) error {
			return p.record(func(run *Run) error { return p.fillInTurn(ctx, run) })
		}
	}
	p.host.Prepared = func(ctx context.Context) (string, error) {
		run, err := p.Load(run.ID)
		if err != nil {
			return "", err
		}
		return p.Prepared(ctx, run)
	}
	checks := string(params)
	if state, err := p.Home.LoadGoal(run.ID); err == nil {
		for _, criterion := range state.Proposal.Criteria {
			checks += "\n" + criterion.Command()
		}
	}
	p.host.Environ, err = p.Environment(run, checks)
	return err
}
