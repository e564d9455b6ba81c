package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"go.lsp.dev/jsonrpc2"

	"goalpost/internal/runner"
	"goalpost/internal/slash"
	"goalpost/internal/store"
	"goalpost/internal/wire"
	"goalpost/protocol"
)

// action is a change to a session. It runs in the process that owns the session: this one if the
// session is free, and otherwise the one that it is forwarded to.
type action[P, R any] struct {
	name string
	run  func(context.Context, *runner.Session, P) (R, error)
}

var (
	startAction = action[protocol.StartParams, *protocol.Goal]{"start", func(_ context.Context, s *runner.Session, p protocol.StartParams) (*protocol.Goal, error) {
		return s.Start(p)
	}}
	// beginAction starts the goal of a new background run, under the run's id.
	beginAction = action[protocol.StartParams, *protocol.Goal]{"begin", func(_ context.Context, s *runner.Session, p protocol.StartParams) (*protocol.Goal, error) {
		return s.StartAs(s.ID, p)
	}}
	pauseAction = action[protocol.None, *protocol.Goal]{"pause", func(_ context.Context, s *runner.Session, _ protocol.None) (*protocol.Goal, error) {
		return s.Pause()
	}}
	stopAction = action[protocol.ReasonCode, *protocol.Goal]{"stop", func(ctx context.Context, s *runner.Session, why protocol.ReasonCode) (*protocol.Goal, error) {
		return s.Stop(ctx, why)
	}}
	resumeAction = action[protocol.ResumeParams, *protocol.Goal]{"resume", func(_ context.Context, s *runner.Session, p protocol.ResumeParams) (*protocol.Goal, error) {
		return s.Resume(p)
	}}
	verifyAction = action[protocol.None, *protocol.Goal]{"verify", func(ctx context.Context, s *runner.Session, _ protocol.None) (*protocol.Goal, error) {
		return s.Verify(ctx)
	}}
	clearAction = action[protocol.None, *protocol.Goal]{"clear", func(ctx context.Context, s *runner.Session, _ protocol.None) (*protocol.Goal, error) {
		return nil, s.Clear(ctx)
	}}
	approveAction = action[protocol.ApproveParams, *protocol.Goal]{"approve", func(_ context.Context, s *runner.Session, p protocol.ApproveParams) (*protocol.Goal, error) {
		return s.Approve(p)
	}}
	answerAction = action[protocol.AnswerParams, *protocol.Goal]{"answer", func(_ context.Context, s *runner.Session, p protocol.AnswerParams) (*protocol.Goal, error) {
		return s.Answer(p)
	}}
	promptAction = action[protocol.AnswerParams, protocol.None]{"prompt", func(_ context.Context, s *runner.Session, p protocol.AnswerParams) (protocol.None, error) {
		return protocol.None{}, s.AnswerPrompt(p)
	}}
	sayAction = action[said, protocol.None]{"say", func(_ context.Context, s *runner.Session, p said) (protocol.None, error) {
		if p.Kind == slash.Shell {
			return protocol.None{}, s.Command(p.Text)
		}
		return protocol.None{}, s.Message(p.Text, p.Attachments)
	}}
	rewindAction = action[protocol.RewindParams, protocol.RewindPreview]{"rewind", func(ctx context.Context, s *runner.Session, p protocol.RewindParams) (protocol.RewindPreview, error) {
		return s.Rewind(ctx, p)
	}}
)

// said is a message or a shell command.
type said struct {
	Kind        slash.Kind        `json:"kind"`
	Text        string            `json:"text"`
	Attachments []protocol.Upload `json:"attachments"`
}

// forwarded is an action as its owner receives it.
type forwarded interface {
	receive(ctx context.Context, session *runner.Session, params []byte) (any, error)
	lead(ctx context.Context, host *runner.Host, session *runner.Session, params []byte, then func() error) (any, error)
}

func forwardedActions() map[string]forwarded {
	return map[string]forwarded{
		startAction.name: startAction, pauseAction.name: pauseAction, stopAction.name: stopAction,
		resumeAction.name: resumeAction, verifyAction.name: verifyAction, clearAction.name: clearAction,
		approveAction.name: approveAction, answerAction.name: answerAction, promptAction.name: promptAction,
		sayAction.name: sayAction, rewindAction.name: rewindAction, beginAction.name: beginAction,
	}
}

func (a action[P, R]) receive(ctx context.Context, session *runner.Session, data []byte) (any, error) {
	var params P
	if err := wire.Decode(data, &params); err != nil {
		return nil, err
	}
	yield(ctx)
	return a.run(ctx, session, params)
}

// An owner that cannot be reached is between taking the lock and listening, or about to let go.
const (
	ownerPatience = 10 * time.Second
	ownerRetry    = 10 * time.Millisecond
)

// on performs the action wherever the session is owned.
func (a action[P, R]) on(ctx context.Context, host *runner.Host, session *runner.Session, params P) (result R, err error) {
	for giveUp := time.Now().Add(ownerPatience); ; {
		if result, err = a.run(ctx, session, params); !errors.Is(err, runner.ErrElsewhere) {
			return result, err
		}
		yield(ctx)
		owner, _ := host.Home.SessionOwner(session.ID)
		if err = forward(ctx, owner, a.name, session.ID, params, &result); !errors.Is(err, errNotThere) {
			return result, errors.Join(err, session.Refresh())
		}
		if time.Now().After(giveUp) {
			return result, fmt.Errorf("process %d runs this session, and %w", owner.PID, err)
		}
		select {
		case <-time.After(ownerRetry):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// envelope carries an action to a session's owner.
type envelope struct {
	Token     string          `json:"token"`
	SessionID string          `json:"sessionId"`
	Params    json.RawMessage `json:"params"`
}

// codeNotOwner is the answer of a process that has let go of the session since.
const codeNotOwner protocol.ErrorCode = -32020

// errNotThere means that the action was not performed, so it is safe to try again.
var errNotThere = errors.New("it cannot be reached")

func forward(ctx context.Context, owner store.Owner, name, sessionID string, params, result any) error {
	data, err := wire.Marshal(params)
	if err != nil {
		return err
	}
	socket, err := net.Dial("unix", owner.Address)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotThere, err)
	}
	conn := wire.NewConn(socket)
	conn.Go(context.WithoutCancel(ctx), jsonrpc2.MethodNotFoundHandler)
	defer func() { _, _ = socket.Close(), conn.Close() }()
	err = wire.Call(ctx, conn, name, envelope{Token: owner.Token, SessionID: sessionID, Params: data}, result)
	answer, answered := errors.AsType[*protocol.Error](err)
	switch {
	case answered && answer.Code == codeNotOwner:
		return errNotThere
	case err != nil && !answered && ctx.Err() == nil:
		return fmt.Errorf("process %d, which ran this session, ended before it answered: %w", owner.PID, err)
	}
	return err
}
