package protocol

import "cmp"

// Usage is what model requests have cost. The four token counts do not overlap.
type Usage struct {
	Requests         int   `json:"requests"`
	InputTokens      int64 `json:"inputTokens"`
	OutputTokens     int64 `json:"outputTokens"`
	CacheReadTokens  int64 `json:"cacheReadTokens"`
	CacheWriteTokens int64 `json:"cacheWriteTokens"`
	// CostUSD leaves out requests to models with no known price.
	CostUSD float64 `json:"costUsd"`
	// Unpriced is true if any request went to a model with no known price.
	Unpriced bool `json:"unpriced,omitzero"`
	// Estimated is true if any reply came without token counts.
	Estimated bool `json:"estimated,omitzero"`
	// Seconds is a goal's working time, without waits for the user or a provider.
	Seconds float64 `json:"seconds"`
}

// Tokens is the sum of all four token counts.
func (u Usage) Tokens() int64 {
	return u.InputTokens + u.OutputTokens + u.CacheReadTokens + u.CacheWriteTokens
}

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	return Usage{
		Requests:         u.Requests + more.Requests,
		InputTokens:      u.InputTokens + more.InputTokens,
		OutputTokens:     u.OutputTokens + more.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens + more.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + more.CacheWriteTokens,
		CostUSD:          u.CostUSD + more.CostUSD,
		Unpriced:         u.Unpriced || more.Unpriced,
		Estimated:        u.Estimated || more.Estimated,
		Seconds:          u.Seconds + more.Seconds,
	}
}

// Limits bound a goal between one resume and the next. Zero means no limit.
type Limits struct {
	MaxIterations      int     `json:"maxIterations" toml:"max_iterations"`
	MaxStaleIterations int     `json:"maxStaleIterations" toml:"max_stale_iterations"`
	MaxMinutes         float64 `json:"maxMinutes" toml:"max_minutes"`
	MaxCostUSD         float64 `json:"maxCostUsd" toml:"max_cost_usd"`
	MaxTokens          int64   `json:"maxTokens" toml:"max_tokens"`
	// CheckTimeoutSeconds bounds one run of one check.
	CheckTimeoutSeconds float64 `json:"checkTimeoutSeconds" toml:"check_timeout"`
}

// LimitChanges sets some limits and leaves the others as they are.
type LimitChanges struct {
	MaxIterations       *int     `json:"maxIterations,omitempty"`
	MaxStaleIterations  *int     `json:"maxStaleIterations,omitempty"`
	MaxMinutes          *float64 `json:"maxMinutes,omitempty"`
	MaxCostUSD          *float64 `json:"maxCostUsd,omitempty"`
	MaxTokens           *int64   `json:"maxTokens,omitempty"`
	CheckTimeoutSeconds *float64 `json:"checkTimeoutSeconds,omitempty"`
}

// With returns the limits after the changes.
func (l Limits) With(c LimitChanges) Limits {
	return Limits{
		MaxIterations:       *cmp.Or(c.MaxIterations, &l.MaxIterations),
		MaxStaleIterations:  *cmp.Or(c.MaxStaleIterations, &l.MaxStaleIterations),
		MaxMinutes:          *cmp.Or(c.MaxMinutes, &l.MaxMinutes),
		MaxCostUSD:          *cmp.Or(c.MaxCostUSD, &l.MaxCostUSD),
		MaxTokens:           *cmp.Or(c.MaxTokens, &l.MaxTokens),
		CheckTimeoutSeconds: *cmp.Or(c.CheckTimeoutSeconds, &l.CheckTimeoutSeconds),
	}
}

// Used is the part of a goal's limits that is spent.
type Used struct {
	Iterations int `json:"iterations"`
	// StaleIterations counts consecutive iterations with no progress.
	StaleIterations int     `json:"staleIterations"`
	Seconds         float64 `json:"seconds"`
	CostUSD         float64 `json:"costUsd"`
	Tokens          int64   `json:"tokens"`
}
