package server

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/model"
	"goalpost/internal/rpc/action"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// sendModel is /model, which switches the session's worker or, with no choice, shows it.
func (s *server) sendModel(ctx context.Context, sessionID string, chosen protocol.Worker) (result protocol.SendResult, err error) {
	if chosen == (protocol.Worker{}) {
		result.Reply, err = s.describeModels(ctx, sessionID, "")
		return result, err
	}
	if session, err := s.host.Session(sessionID); err == nil && session.Background() {
		return result, protocol.Invalid("a background run keeps its worker. To change it, send /goal pause, then /goal resume --model NAME")
	}
	if result.SessionID, _, err = wakeOrCreate(ctx, s, sessionID, action.Choose, chosen); err == nil {
		result.Reply, err = reply(s.configOf(result.SessionID))(describeWorker)
	}
	return result, err
}

// optionsOf returns the options of a session or, with no name, those that a new one would have.
func (s *server) optionsOf(sessionID string) (protocol.Options, error) {
	if sessionID == "" {
		return s.host.Client, nil
	}
	session, err := s.host.Session(sessionID)
	if err != nil {
		return protocol.Options{}, err
	}
	return session.Options()
}

func (s *server) configOf(sessionID string) (*config.Config, error) {
	options, err := s.optionsOf(sessionID)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(s.host.Project, s.host.Getenv, options)
	if err != nil {
		return nil, err
	}
	if client, err := model.New(cfg, cfg.Model); err == nil { // this names the default
		cfg.Model = client.Name()
	}
	return cfg, nil
}

func describeWorker(cfg *config.Config) string {
	switch {
	case cfg.Agent != "":
		return "This conversation uses the agent " + cfg.Agent + "."
	case cfg.Model == "":
		return "No model is set up."
	case cfg.Effort != "":
		return "This conversation uses " + cfg.Model + ", with effort " + cfg.Effort + "."
	}
	return "This conversation uses " + cfg.Model + "."
}

// describeModels names the session's worker, and lists the models of a provider: by default, the worker's own.
func (s *server) describeModels(ctx context.Context, sessionID, provider string) (string, error) {
	cfg, err := s.configOf(sessionID)
	if err != nil {
		return "", err
	}
	own, _, _ := strings.Cut(cfg.Model, "/")
	yield(ctx)
	models, err := model.List(ctx, cfg, protocol.ModelsParams{Provider: cmp.Or(strings.TrimSuffix(provider, "/"), own)})
	if err != nil && provider != "" || ctx.Err() != nil {
		return "", errors.Join(err, ctx.Err())
	}
	var list []string
	if err != nil {
		list = append(list, "No list of models: "+err.Error())
	}
	for _, info := range models {
		mark := "  "
		if info.ID == cfg.Model && cfg.Agent == "" {
			mark = "❯ "
		}
		list = append(list, mark+plaintext.Line(info.ID, 200))
	}
	return plaintext.Paragraphs(strings.Join(list, "\n"),
		describeWorker(cfg)+" /model PROVIDER/NAME switches, and /model list PROVIDER lists another provider's."), nil
}
