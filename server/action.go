package server

import (
	"context"

	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

// action is a change to a session. It runs in the process that owns the session: this one if the
// session is free, and otherwise the one that it is forwarded to.
type action[P, R any] struct {
	name string
	run  func(context.Context, *sessions.Session, P) (R, error)
}

var (
	startAction = action[protocol.StartParams, *protocol.Goal]{"start", func(_ context.Context, s *sessions.Session, p protocol.StartParams) (*protocol.Goal, error) {
		return s.Start(p)
	}}
	// beginAction starts the goal of a new background run, under the run's id.
	beginAction = action[protocol.StartParams, *protocol.Goal]{"begin", func(_ context.Context, s *sessions.Session, p protocol.StartParams) (*protocol.Goal, error) {
		return s.StartAs(s.ID, p)
	}}
	pauseAction = action[protocol.None, *protocol.Goal]{"pause", func(_ context.Context, s *sessions.Session, _ protocol.None) (*protocol.Goal, error) {
		return s.Pause()
	}}
	stopAction = action[protocol.ReasonCode, *protocol.Goal]{"stop", func(ctx context.Context, s *sessions.Session, why protocol.ReasonCode) (*protocol.Goal, error) {
		return s.Stop(ctx, why)
	}}
	resumeAction = action[protocol.ResumeParams, *protocol.Goal]{"resume", func(_ context.Context, s *sessions.Session, p protocol.ResumeParams) (*protocol.Goal, error) {
		return s.Resume(p)
	}}
	verifyAction = action[protocol.None, *protocol.Goal]{"verify", func(ctx context.Context, s *sessions.Session, _ protocol.None) (*protocol.Goal, error) {
		return s.Verify(ctx)
	}}
	clearAction = action[protocol.None, *protocol.Goal]{"clear", func(ctx context.Context, s *sessions.Session, _ protocol.None) (*protocol.Goal, error) {
		return nil, s.Clear(ctx)
	}}
	approveAction = action[protocol.ApproveParams, *protocol.Goal]{"approve", func(_ context.Context, s *sessions.Session, p protocol.ApproveParams) (*protocol.Goal, error) {
		return s.Approve(p)
	}}
	answerAction = action[protocol.AnswerParams, *protocol.Goal]{"answer", func(_ context.Context, s *sessions.Session, p protocol.AnswerParams) (*protocol.Goal, error) {
		return s.Answer(p)
	}}
	promptAction = action[protocol.AnswerParams, protocol.None]{"prompt", func(_ context.Context, s *sessions.Session, p protocol.AnswerParams) (protocol.None, error) {
		return protocol.None{}, s.AnswerPrompt(p)
	}}
	sayAction = action[said, protocol.None]{"say", func(_ context.Context, s *sessions.Session, p said) (protocol.None, error) {
		if p.Kind == slash.Shell {
			return protocol.None{}, s.Command(p.Text)
		}
		return protocol.None{}, s.Message(p.Text, p.Attachments)
	}}
	rewindAction = action[protocol.RewindParams, protocol.RewindPreview]{"rewind", func(ctx context.Context, s *sessions.Session, p protocol.RewindParams) (protocol.RewindPreview, error) {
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
	receive(ctx context.Context, session *sessions.Session, params []byte) (any, error)
	lead(ctx context.Context, host *sessions.Host, session *sessions.Session, params []byte, then func() error) (any, error)
}

func forwardedActions() map[string]forwarded {
	return map[string]forwarded{
		startAction.name: startAction, pauseAction.name: pauseAction, stopAction.name: stopAction,
		resumeAction.name: resumeAction, verifyAction.name: verifyAction, clearAction.name: clearAction,
		approveAction.name: approveAction, answerAction.name: answerAction, promptAction.name: promptAction,
		sayAction.name: sayAction, rewindAction.name: rewindAction, beginAction.name: beginAction,
	}
}

func (a action[P, R]) receive(ctx context.Context, session *sessions.Session, data []byte) (any, error) {
	var params P
	if err := wire.Decode(data, &params); err != nil {
		return nil, err
	}
	yield(ctx)
	return a.run(ctx, session, params)
}
