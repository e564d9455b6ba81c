package server

import (
	"cmp"
	"context"
	"errors"

	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

// withSession runs something slow on the session of a target.
func withSession[R any](ctx context.Context, s *server, target protocol.Target, run func(*sessions.Session) (R, error)) (R, error) {
	session, err := s.host.Find(target, sessions.LatestCheckpoints)
	if session == nil {
		return *new(R), cmp.Or(err, errNoSession)
	}
	yield(ctx)
	return run(session)
}

func (s *server) listCheckpoints(ctx context.Context, target protocol.Target) ([]protocol.Checkpoint, error) {
	list, err := withSession(ctx, s, target, func(session *sessions.Session) ([]protocol.Checkpoint, error) {
		return session.Checkpoints(ctx)
	})
	if errors.Is(err, errNoSession) {
		return nil, nil
	}
	return list, err
}

func (s *server) previewRewind(ctx context.Context, params protocol.CheckpointParams) (protocol.RewindPreview, error) {
	return withSession(ctx, s, params.Target, func(session *sessions.Session) (protocol.RewindPreview, error) {
		return session.Preview(ctx, params)
	})
}

func (s *server) rewind(ctx context.Context, params protocol.RewindParams) (protocol.RewindPreview, error) {
	return withSession(ctx, s, params.Target, func(session *sessions.Session) (protocol.RewindPreview, error) {
		return action.Rewind.On(ctx, s.host, session, params)
	})
}

func (s *server) checkpointChanges(ctx context.Context, params protocol.CheckpointParams) (protocol.Changes, error) {
	return withSession(ctx, s, params.Target, func(session *sessions.Session) (protocol.Changes, error) {
		return session.CheckpointChanges(ctx, params)
	})
}

func (s *server) readCheckpoint(ctx context.Context, params protocol.ReadParams) (protocol.FileContent, error) {
	return withSession(ctx, s, params.Target, func(session *sessions.Session) (protocol.FileContent, error) {
		return session.ReadFile(params.Tree, params.Path)
	})
}
