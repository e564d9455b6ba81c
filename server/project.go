package server

import (
	"context"

	"goalpost/internal/config"
	"goalpost/internal/config/doctor"
	"goalpost/internal/model"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

func (s *server) doctor(ctx context.Context, _ protocol.None) (protocol.Setup, error) {
	yield(ctx)
	return doctor.Examine(s.host.Project, s.host.Home, s.host.Getenv, s.host.Client), nil
}

func (s *server) check(ctx context.Context, params protocol.CheckParams) (protocol.CheckReport, error) {
	yield(ctx)
	return s.host.Check(ctx, params)
}

func (s *server) trust(context.Context, protocol.None) ([]string, error) {
	cfg, err := s.host.Config()
	if err != nil {
		return nil, err
	}
	return cfg.Withheld, config.Trust(cfg.Home, s.host.Project)
}

func (s *server) models(ctx context.Context, params protocol.ModelsParams) ([]protocol.ModelInfo, error) {
	cfg, err := s.host.Config()
	if err != nil {
		return nil, err
	}
	yield(ctx)
	return model.List(ctx, cfg, params)
}

func (s *server) tryModel(ctx context.Context, params protocol.TryParams) (protocol.None, error) {
	cfg, err := s.host.Config()
	if err != nil {
		return protocol.None{}, err
	}
	client, err := model.New(cfg, params.Model)
	if err != nil {
		return protocol.None{}, err
	}
	yield(ctx)
	return protocol.None{}, client.Try(ctx)
}

const maxFiles = 100_000

func (s *server) files(ctx context.Context, target protocol.Target) ([]string, error) {
	root := s.host.Project
	if target != (protocol.Target{}) {
		session, err := s.find(target, latestSession)
		if err != nil {
			return nil, err
		}
		root = session.Root
	}
	yield(ctx)
	files := tool.Files(ctx, root)
	return files[:min(len(files), maxFiles)], ctx.Err()
}

func (s *server) setUnsaved(_ context.Context, params protocol.UnsavedParams) (protocol.None, error) {
	return protocol.None{}, s.host.SetUnsaved(params.Paths)
}

func (s *server) saved(_ context.Context, params protocol.SavedParams) (protocol.None, error) {
	return protocol.None{}, s.host.Saved(params.Path)
}
