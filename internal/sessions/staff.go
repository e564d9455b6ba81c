package sessions

import (
	"fmt"
	"slices"

	"goalpost/internal/config"
	"goalpost/internal/goal"
	"goalpost/internal/model"
	"goalpost/internal/proof/judge"
	"goalpost/internal/worker"
	"goalpost/internal/worker/acp"
	"goalpost/internal/worker/agent"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

type briefing struct {
	goalID string
	stage  goal.Stage
}

// staff is equip for work that needs a worker. A cost limit needs every model's price.
func (s *Session) staff(maxCostUSD float64) (*kit, error) {
	k, err := s.equip()
	if err != nil {
		return nil, err
	}
	if !k.staffed {
		if k.cfg.Agent == "" {
			if k.model, err = model.New(k.cfg, k.cfg.Model); err != nil {
				return nil, err
			}
		}
		if k.judge, err = newJudge(k.cfg, k.model, k.shell.Redact); err != nil {
			return nil, err
		}
		if _, err := s.hire(k); err != nil {
			return nil, err
		}
		k.staffed = true
	}
	if maxCostUSD > 0 || k.cfg.Session.MaxCostUSD > 0 || s.Background() && k.cfg.Background.MaxCostUSD > 0 {
		return k, k.checkPrices()
	}
	return k, nil
}

func newJudge(cfg *config.Config, workerModel *model.Client, redact func(string) string) (*judge.Judge, error) {
	if cfg.Judge.Model == config.JudgeOff {
		return nil, nil
	}
	var models []*model.Client
	if cfg.Judge.Model == "" && workerModel != nil {
		models = append(models, workerModel)
	}
	for _, name := range []string{cfg.Judge.Model, cfg.Judge.Fallback} {
		if name != "" {
			client, err := model.New(cfg, name)
			if err != nil {
				return nil, fmt.Errorf("the judge: %w", err)
			}
			models = append(models, client)
		}
	}
	if len(models) == 0 {
		return nil, nil
	}
	return &judge.Judge{Models: models, Timeout: seconds(cfg.Judge.TimeoutSeconds), Redact: redact}, nil
}

func (k *kit) checkPrices() error {
	models := []*model.Client{k.model}
	if k.judge != nil {
		models = slices.Concat(models, k.judge.Models)
	}
	for _, client := range models {
		if client != nil && !client.Priced() {
			return protocol.Invalid("a cost limit is set, but the price of %s is not known. Give it in config.toml, in US dollars for a million tokens:\n[models.%q]\ninput_price = 1.0\noutput_price = 5.0", client.Name(), client.Name())
		}
	}
	return nil
}

func (s *Session) setting(k *kit) goal.Setting {
	name := k.cfg.Agent
	if k.model != nil {
		name = k.model.Name()
	}
	options := s.clientOptions()
	return goal.Setting{
		Worker: name, ChosenModel: options.Model, ChosenAgent: options.Agent, Attended: !options.Unattended, HasJudge: k.judge != nil,
	}
}

// hire returns the worker for the present branch.
func (s *Session) hire(k *kit) (worker.Worker, error) {
	if k.worker != nil {
		return k.worker, nil
	}
	if k.cfg.Agent != "" {
		external, err := acp.New(acp.Options{
			Name: k.cfg.Agent, Config: k.cfg, Root: s.Root, Project: s.Project, Environ: s.host.Environ, Shell: k.shell,
			Memory: memory{s}, Branch: fmt.Sprint(s.ID, "/", s.branch.number),
		})
		if err == nil {
			k.worker = external
		}
		return k.worker, err
	}
	servers, err := s.host.MCP(k.cfg, s.Root)
	if err != nil {
		return nil, err
	}
	k.worker = agent.New(agent.Options{
		Model: k.model, Memory: memory{s}, Root: s.Root,
		Tools: tool.NewBox(tool.Options{Root: s.Root, Shell: k.shell, MCP: servers, Policy: k.policy}),
	})
	return k.worker, nil
}

// dropWorker forgets a worker whose view of the journal is out of date.
func (s *Session) dropWorker() {
	if s.kit == nil || s.kit.worker == nil {
		return
	}
	old := s.kit.worker
	s.kit.worker, s.kit.briefed, s.kit.verifier = nil, briefing{}, nil
	s.afterJobs(func() error { return old.Close() })
}
