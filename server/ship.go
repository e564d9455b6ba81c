package server

import (
	"context"

	"goalpost/internal/ship"
	"goalpost/protocol"
)

// ownChange returns a goal's change, and the root of its working tree.
func (s *server) ownChange(ctx context.Context, target protocol.Target) (ship.Change, string, error) {
	session, err := s.find(target, newestGoal)
	if err != nil {
		return ship.Change{}, "", err
	}
	yield(ctx)
	change, err := session.Driver.OwnChange()
	return change, session.Root, err
}

func (s *server) goalChanges(ctx context.Context, target protocol.Target) (protocol.Changes, error) {
	change, root, err := s.ownChange(ctx, target)
	if err != nil {
		return protocol.Changes{}, err
	}
	return change.View(root), nil
}

func (s *server) goalDiff(ctx context.Context, target protocol.Target) (protocol.Diff, error) {
	change, _, err := s.ownChange(ctx, target)
	if err != nil {
		return protocol.Diff{}, err
	}
	return change.Diff(ctx, s.host.Environ)
}

func (s *server) commitGoal(ctx context.Context, params protocol.CommitParams) (protocol.Commit, error) {
	return shipGoal(ctx, s, params, ship.Commit)
}

func (s *server) openPullRequest(ctx context.Context, params protocol.CommitParams) (protocol.PullRequest, error) {
	return shipGoal(ctx, s, params, ship.PullRequest)
}

func shipGoal[R any](ctx context.Context, s *server, params protocol.CommitParams, do func(context.Context, ship.Work) (R, error)) (
	result R, err error,
) {
	session, err := s.find(params.Target, newestGoal)
	if err != nil {
		return result, err
	}
	yield(ctx)
	work, err := s.runs.WorkOf(ctx, session, params.Unfinished)
	if err != nil {
		return result, err
	}
	return do(ctx, work)
}
