package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goalpost/protocol"
)

// normalize forgives letter case in settings that are one of a few words.
func (c *Config) normalize() {
	c.Effort = strings.ToLower(c.Effort)
	c.Goal.Verify = protocol.VerifyMode(strings.ToLower(string(c.Goal.Verify)))
	c.Permissions.Mode = PermissionMode(strings.ToLower(string(c.Permissions.Mode)))
	if strings.EqualFold(c.Judge.Model, JudgeOff) {
		c.Judge.Model = JudgeOff
	}
}

func (c *Config) validate() error {
	if err := errors.Join(c.Goal.Verify.Validate(), c.Goal.Validate()); err != nil {
		return fmt.Errorf("[goal] %w", err)
	}
	if mode := c.Permissions.Mode; mode != ModeAuto && mode != ModeAsk && mode != ModeFull {
		return fmt.Errorf("the permission mode must be auto, ask or full, not %q", mode)
	}
	if c.Effort != "" && !slices.Contains(Efforts, c.Effort) {
		return fmt.Errorf("effort must be one of %s, not %q", strings.Join(Efforts, ", "), c.Effort)
	}
	for i, name := range c.Permissions.Env {
		if name == "" || strings.ContainsAny(name, "=$ ") {
			// The entry is not quoted, since it may have a value in it.
			return fmt.Errorf(`[permissions] env takes the names of variables, such as "GITHUB_TOKEN" or "AWS_*", and entry %d is not one`, i+1)
		}
	}
	for name, value := range map[string]float64{
		"[session] max_cost_usd":     c.Session.MaxCostUSD,
		"[judge] timeout":            c.Judge.TimeoutSeconds,
		"[checkpoints] max_age_days": c.Checkpoints.MaxAgeDays,
		"[checkpoints] max_size_mb":  float64(c.Checkpoints.MaxSizeMB),
		"[background] max_minutes":   c.Background.MaxMinutes,
		"[background] max_cost_usd":  c.Background.MaxCostUSD,
		"[background] max_tokens":    float64(c.Background.MaxTokens),
	} {
		if !isAmount(value) {
			return fmt.Errorf("%s must be a positive number, or 0 for no limit, not %v", name, value)
		}
	}
	for name, model := range c.Models {
		if err := model.validate(name); err != nil {
			return fmt.Errorf("[models.%q] %w", name, err)
		}
	}
	if len(c.Notify.Command) > 0 && strings.TrimSpace(c.Notify.Command[0]) == "" {
		return errors.New(`[notify] command must begin with a program, as in ["sh", "-c", "…"]`)
	}
	for name, agent := range c.Agents {
		if len(agent.Command) == 0 {
			return fmt.Errorf("[agents.%s] needs a command", name)
		}
	}
	for name, server := range c.MCP {
		if server.File != "" { // Its faults cost only itself.
			continue
		}
		if err := server.validate(name); err != nil {
			return err
		}
	}
	return nil
}

func (m Model) validate(name string) error {
	if !strings.Contains(name, "/") {
		return errors.New(`would never apply: name the model with its provider, as in [models."openai/NAME"]`)
	}
	// Under a negative price, a cost limit would never be reached.
	for _, value := range []*float64{
		new(float64(m.ContextWindow)), new(float64(m.MaxOutputTokens)), m.InputPrice, m.OutputPrice, m.CacheReadPrice, m.CacheWritePrice,
	} {
		if value != nil && !isAmount(*value) {
			return fmt.Errorf("takes numbers of 0 or more, not %v", *value)
		}
	}
	return nil
}

// isAmount is false for NaN and infinities too.
func isAmount(value float64) bool { return value >= 0 && value < 1e15 }
