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

// brief notes the instructions that the worker is given, and reports whether it had them already.
func (t *toolset) brief(now briefing) (had bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	had, t.briefed = t.briefed == now, now
	return had
}

func (t *toolset) isBriefed(on briefing) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.briefed == on
}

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
		if tools.judge, err = tools.newJudge(); err != nil {
			return nil, err
		}
		if _, err := tools.worker(); err != nil {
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
func (t *toolset) newJudge() (*judge.Judge, error) {
	cfg := t.cfg
	if cfg.Judge.Model == config.JudgeOff {
		return nil, nil
	}
	j := &judge.Judge{Timeout: seconds(cfg.Judge.TimeoutSeconds), Redact: t.shell.Redact}
	if cfg.Judge.Model == "" && t.model != nil {
		j.Models = append(j.Models, t.model)
	} else if cfg.Judge.Model == "" && cfg.Agent != "" {
		j.Agent = acp.NewJudge(t.agentOptions(), j.Timeout)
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

func (t *toolset) agentOptions() acp.Options {
	s := t.s
	return acp.Options{
		Name: t.cfg.Agent, Config: t.cfg, Root: s.Root, Project: s.Project, Environ: s.host.Environ, Shell: t.shell,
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
func (t *toolset) worker() (worker.Worker, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.s
	if t.started != nil {
		return t.started, nil
	}
	if t.cfg.Agent != "" {
		external, err := acp.New(t.agentOptions())
		if err == nil {
			t.started = external
		}
		return t.started, err
	}
	servers, err := s.host.MCP(t.cfg, s.Root)
	if err != nil {
		return nil, err
	}
	place := agent.Place{Home: t.cfg.Home, Started: s.host.Started, Checks: t.cfg.Verify.Checks, Path: s.host.Getenv("PATH")}
	if s.Background() {
		place.Checkout = s.Project
	}
	t.started = agent.New(agent.Options{
		Model: t.model, Memory: s.conversation.Memory(), Place: place,
		Tools: tool.NewBox(tool.Options{Root: s.Root, Shell: t.shell, MCP: servers, Policy: t.policy}),
	})
	return t.started, nil
}

// forgetWorker returns the worker, if there is one, for the caller to close.
func (t *toolset) forgetWorker() worker.Worker {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.started
	t.started, t.briefed, t.verifiers = nil, briefing{}, nil
	return last
}

// dropWorker forgets a worker whose view of the journal is out of date.
func (t *toolsets) dropWorker() {
	if t.current == nil {
		return
	}
	if last := t.current.forgetWorker(); last != nil {
		t.s.afterOperations(last.Close)
	}
}
