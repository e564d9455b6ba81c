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
	goalID, objective string
	stage             goal.Stage
}

func briefingOf(state *goal.State) briefing { return briefing{state.ID, state.Objective, state.Stage} }

// withWorker is get for work that needs a worker. A cost limit needs every model's price.
func (t *toolsets) withWorker(maxCostUSD float64) (*toolset, error) {
	t.s.stored.Worker = t.choice() // a flag replaces an earlier choice for good
	tools, err := t.get()
	if err != nil {
		return nil, err
	}
	if !tools.hasModels {
		if tools.cfg.Agent == "" {
			if tools.model, err = model.New(tools.cfg, tools.cfg.Model); err != nil {
				return nil, err
			}
		}
		if tools.judge, err = t.newJudge(tools); err != nil {
			return nil, err
		}
		if _, err := t.worker(tools); err != nil {
			return nil, err
		}
		tools.hasModels = true
	}
	if maxCostUSD > 0 || tools.cfg.Session.MaxCostUSD > 0 || t.s.Background() && tools.cfg.Background.MaxCostUSD > 0 {
		return tools, tools.checkPrices()
	}
	return tools, nil
}

// newJudge returns nil if the judge is off. Unless another is named, whoever works also judges.
func (t *toolsets) newJudge(tools *toolset) (*judge.Judge, error) {
	cfg := tools.cfg
	if cfg.Judge.Model == config.JudgeOff {
		return nil, nil
	}
	j := &judge.Judge{Timeout: seconds(cfg.Judge.TimeoutSeconds), Redact: tools.shell.Redact}
	if cfg.Judge.Model == "" && tools.model != nil {
		j.Models = append(j.Models, tools.model)
	} else if cfg.Judge.Model == "" && cfg.Agent != "" {
		j.Agent = acp.NewJudge(t.agentOptions(tools), j.Timeout)
	}
	for _, name := range []string{cfg.Judge.Model, cfg.Judge.Fallback} {
		if name != "" {
			client, err := model.New(cfg, name)
			if err != nil {
				return nil, fmt.Errorf("the judge: %w", err)
			}
			j.Models = append(j.Models, client)
		}
	}
	return j, nil
}

func (t *toolsets) agentOptions(tools *toolset) acp.Options {
	s := t.s
	return acp.Options{
		Name: tools.cfg.Agent, Config: tools.cfg, Root: s.Root, Project: s.Project, Environ: s.host.Environ, Shell: tools.shell,
		Memory: s.conversation.Memory(), Branch: fmt.Sprint(s.ID, "/", s.conversation.Branch().Number),
	}
}

func (t *toolset) checkPrices() error {
	models := []*model.Client{t.model}
	if t.judge != nil {
		models = slices.Concat(models, t.judge.Models)
	}
	for _, client := range models {
		if client != nil && !client.Priced() {
			return protocol.Invalid("a cost limit is set, but the price of %s is not known. Give it in config.toml, "+
				"in US dollars for a million tokens:\n[models.%q]\ninput_price = 1.0\noutput_price = 5.0", client.Name(), client.Name())
		}
	}
	return nil
}

func (t *toolsets) setting(tools *toolset) goal.Setting {
	options, cfg := t.options(), tools.cfg
	setting := goal.Setting{
		Worker: cfg.Agent, ChosenModel: options.Model, ChosenAgent: options.Agent, ChosenEffort: options.Effort,
		Attended: !options.Unattended, HasJudge: tools.judge != nil,
		SessionBudgetUSD: cfg.Session.MaxCostUSD, SessionSpentUSD: t.s.stored.Usage.CostUSD,
	}
	if tools.model != nil {
		setting.Worker = tools.model.Name()
	}
	if run := cfg.Background; t.s.Background() {
		setting.RunBudget, setting.RunMinutes = goal.Budget{CostUSD: run.MaxCostUSD, Tokens: run.MaxTokens}, run.MaxMinutes
	}
	return setting
}

// worker returns the worker for the present branch.
func (t *toolsets) worker(tools *toolset) (worker.Worker, error) {
	s := t.s
	if tools.worker != nil {
		return tools.worker, nil
	}
	if tools.cfg.Agent != "" {
		external, err := acp.New(t.agentOptions(tools))
		if err == nil {
			tools.worker = external
			tools.agentRuns.Store(true)
		}
		return tools.worker, err
	}
	servers, err := s.host.MCP(tools.cfg, s.Root)
	if err != nil {
		return nil, err
	}
	tools.worker = agent.New(agent.Options{
		Model: tools.model, Memory: s.conversation.Memory(), Root: s.Root, Place: s.place(tools.cfg),
		Tools: tool.NewBox(tool.Options{Root: s.Root, Shell: tools.shell, MCP: servers, Policy: tools.policy}),
	})
	return tools.worker, nil
}

// dropWorker forgets a worker whose view of the journal is out of date.
func (t *toolsets) dropWorker() {
	tools := t.current
	if tools == nil || tools.worker == nil {
		return
	}
	t.s.afterOperations(tools.worker.Close)
	tools.worker, tools.briefed, tools.verifier = nil, briefing{}, nil
	tools.agentRuns.Store(false)
}
