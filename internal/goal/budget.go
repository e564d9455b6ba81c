package goal

import (
	"fmt"

	"goalpost/protocol"
)

// A Budget caps what may be spent on models. Zero means no cap.
type Budget struct {
	CostUSD float64 `json:"costUsd,omitzero"`
	Tokens  int64   `json:"tokens,omitzero"`
}

// account is a budget with what has been spent of it.
type account struct {
	// name begins a sentence. settings is where the user sets it, if not with the goal's own limits.
	name, settings string
	budget, spent  Budget
	// renews is true if a resume makes the whole budget available again.
	renews bool
}

func sessionAccount(budgetUSD, spentUSD float64) account {
	return account{name: "The session's budget", settings: "[session]", budget: Budget{CostUSD: budgetUSD}, spent: Budget{CostUSD: spentUSD}}
}

// SessionBudgetSpent returns why a turn outside any goal may make no request, or nil if it may.
func SessionBudgetSpent(budgetUSD, spentUSD float64) *protocol.Reason {
	return sessionAccount(budgetUSD, spentUSD).whySpent()
}

// spentAccount returns an account of the goal's that is used up. One that a resume does not renew comes first.
func (s *State) spentAccount() (account, bool) {
	setting, spent := s.Setting, Budget{s.Period.CostUSD, s.Period.Tokens}
	for _, a := range []account{
		sessionAccount(setting.SessionBudgetUSD, setting.SessionSpentUSD+spent.CostUSD),
		{name: "The budget", budget: Budget{s.Limits.MaxCostUSD, s.Limits.MaxTokens}, spent: spent, renews: true},
		{name: "The run's budget", settings: "[background]", budget: setting.RunBudget, spent: spent, renews: true},
	} {
		if a.whySpent() != nil {
			return a, true
		}
	}
	return account{}, false
}

func (a account) whySpent() *protocol.Reason {
	var text, setting string
	switch {
	case a.budget.CostUSD > 0 && a.spent.CostUSD >= a.budget.CostUSD:
		text, setting = fmt.Sprintf("%s of $%g is spent ($%.4f).", a.name, a.budget.CostUSD, a.spent.CostUSD), "max_cost_usd"
	case a.budget.Tokens > 0 && a.spent.Tokens >= a.budget.Tokens:
		text, setting = fmt.Sprintf("%s of %d tokens is spent (%d).", a.name, a.budget.Tokens, a.spent.Tokens), "max_tokens"
	default:
		return nil
	}
	if a.settings != "" {
		text += fmt.Sprintf(" It is set by %s %s.", a.settings, setting)
	}
	return &protocol.Reason{Code: protocol.ReasonBudget, Text: text}
}

// Spent records the cost of a model request. It counts even if its stage has been killed.
type Spent struct{ Usage protocol.Usage }

func (e Spent) apply(m *machine) error {
	m.Usage = m.Usage.Plus(e.Usage)
	m.Period.CostUSD += e.Usage.CostUSD
	m.Period.Tokens += e.Usage.Tokens()
	return nil
}
