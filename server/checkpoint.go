package server

import (
	"cmp"
	"context"
	"errors"

	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/protocol"
)

func (s *server) checkpointSession(ctx context.Context, target protocol.Target) (*sessions.Session, error) {
	session, err := s.host.Find(target, sessions.LatestCheckpoints)
	if session == nil {
		return nil, cmp.Or(err, errNoSession)
	}
	yield(ctx)
	return session, nil
}

func (s *server) checkpoints(ctx context.Context, target protocol.Target) (*checkpoints.Tracker, error) {
	session, err := s.checkpointSession(ctx, target)
	if err != nil {
		return nil, err
	}
	return session.Checkpoints()
}

func (s *server) listCheckpoints(ctx context.Context, target protocol.Target) ([]protocol.Checkpoint, error) {
	tracker, err := s.checkpoints(ctx, target)
	if errors.Is(err, errNoSession) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return tracker.List(ctx)
}

func (s *server) previewRewind(ctx context.Context, params protocol.CheckpointParams) (protocol.RewindPreview, error) {
	tracker, err := s.checkpoints(ctx, params.Target)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	return tracker.Preview(ctx, checkpoints.Request{Number: params.Number, Undo: params.Undo})
}

func (s *server) rewind(ctx context.Context, params protocol.RewindParams) (protocol.RewindPreview, error) {
	session, err := s.checkpointSession(ctx, params.Target)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	return action.Rewind.On(ctx, s.host, session, params)
}

func (s *server) checkpointChanges(ctx context.Context, params protocol.CheckpointParams) (protocol.Changes, error) {
	tracker, err := s.checkpoints(ctx, params.Target)
	if err != nil {
		return protocol.Changes{}, err
	}
	return tracker.Changes(ctx, checkpoints.Request{Number: params.Number, Undo: params.Undo})
}

func (s *server) readCheckpoint(ctx context.Context, params protocol.ReadParams) (protocol.FileContent, error) {
	tracker, err := s.checkpoints(ctx, params.Target)
	if err != nil {
		return protocol.FileContent{}, err
	}
	return tracker.ReadFile(params.Tree, params.Path)
}
