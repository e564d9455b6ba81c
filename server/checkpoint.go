package server

import (
	"context"
	"errors"

	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/protocol"
)

func (s *server) checkpoints(ctx context.Context, target protocol.Target) (*checkpoints.Tracker, error) {
	session, err := s.find(target, checkpointed)
	if err != nil {
		return nil, err
	}
	yield(ctx)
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
	return act(ctx, s, params.Target, checkpointed, action.Rewind, params)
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
