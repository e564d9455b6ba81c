package server

import (
	"context"

	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

func (s *server) open(ctx context.Context, session *sessions.Session) (*protocol.Session, error) {
	if err := session.Listen(s); err != nil {
		return nil, err
	}
	yield(ctx)
	view, err := session.View(ctx)
	if err == nil {
		s.runs.NoteApplied(ctx, view.Metadata.Goal)
		s.editor.opened(*view)
	}
	return view, err
}

func (s *server) newSession(ctx context.Context, _ protocol.None) (*protocol.Session, error) {
	return s.open(ctx, s.host.NewSession())
}

func (s *server) openSession(ctx context.Context, target protocol.Target) (*protocol.Session, error) {
	session, err := s.find(target, sessionIfAny)
	if session == nil {
		return nil, err
	}
	return s.open(ctx, session)
}

func (s *server) closeSession(_ context.Context, target protocol.Target) (protocol.None, error) {
	session, err := s.find(target, latestSession)
	if err == nil {
		session.Unlisten()
		s.editor.closed(session.ID)
	}
	return protocol.None{}, err
}

func (s *server) listSessions(ctx context.Context, page protocol.ListParams) ([]protocol.SessionSummary, error) {
	yield(ctx)
	return s.host.Sessions(page)
}

func (s *server) history(ctx context.Context, params protocol.HistoryParams) (protocol.HistoryPage, error) {
	session, err := s.find(params.Target, sessionIfAny)
	if session == nil {
		return protocol.HistoryPage{}, err
	}
	yield(ctx)
	return session.History(params.Before, params.Limit)
}

func (s *server) interrupt(ctx context.Context, target protocol.Target) (protocol.None, error) {
	_, err := act(ctx, s, target, sessionIfAny, action.Stop, protocol.ReasonInterrupted)
	return protocol.None{}, err
}

func (s *server) answerPrompt(ctx context.Context, params protocol.AnswerParams) (protocol.None, error) {
	return act(ctx, s, params.Target, latestSession, action.Prompt, params)
}

func (s *server) fork(ctx context.Context, target protocol.Target) (*protocol.Session, error) {
	session, err := s.find(target, latestSession)
	if err == nil {
		session, err = session.Fork()
	}
	if err != nil {
		return nil, err
	}
	return s.open(ctx, session)
}
