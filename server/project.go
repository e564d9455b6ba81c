package server

import (
	"context"

	"goalpost/internal/config"
	"goalpost/internal/doctor"
	"goalpost/internal/model"
	"goalpost/protocol"
)

func (s *server) doctor(ctx context.Context, _ protocol.None) (protocol.Setup, error) {
	yield(ctx)
	return doctor.Examine(s.host.Project, s.host.Home, s.host.Getenv, s.host.Client), nil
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

func (s *server) setUnsaved(_ context.Context, params protocol.UnsavedParams) (protocol.None, error) {
	s.host.SetUnsaved(params.Paths)
	return protocol.None{}, nil
}
