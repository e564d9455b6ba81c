package protocol

import (
	"math"
	"slices"
	"strings"
)

// Validate reports a mode that does not exist.
func (v VerifyMode) Validate() error {
	if v != VerifyCriteria && v != VerifyJudge && v != VerifyReport {
		return Invalid("verify must be criteria, judge or report, not %q", v)
	}
	return nil
}

// Validate reports a limit that is negative or not a number.
func (l Limits) Validate() error {
	for _, limit := range []struct {
		name  string
		value float64
	}{
		{"max_iterations", float64(l.MaxIterations)},
		{"max_stale_iterations", float64(l.MaxStaleIterations)},
		{"max_minutes", l.MaxMinutes},
		{"max_cost_usd", l.MaxCostUSD},
		{"max_tokens", float64(l.MaxTokens)},
		{"check_timeout", l.CheckTimeoutSeconds},
	} {
		if limit.value < 0 || math.IsNaN(limit.value) || math.IsInf(limit.value, 0) {
			return Invalid("%s must be a positive number, or 0 for no limit, not %v", limit.name, limit.value)
		}
	}
	return nil
}

// Validate reports an answer that the prompt does not take.
func (p Prompt) Validate(choice string, inWords bool) error {
	var choices []string
	for _, c := range p.Choices {
		choices = append(choices, c.ID)
	}
	switch {
	case choice == "" && p.AcceptsText && !inWords:
		return Invalid("the answer is empty")
	case choice == "" && p.AcceptsText, slices.Contains(choices, choice):
		return nil
	}
	return Invalid("%q is not one of the choices (%s)", choice, strings.Join(choices, ", "))
}
