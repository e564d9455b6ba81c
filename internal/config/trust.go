package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// addProject lays a project's settings over the user's. Until the user trusts the file, it can
// only set limits and checks, and tighten permissions.
func (c *Config) addProject(project string) error {
	settings, held, err := projectSettings(c.Home, project)
	if held {
		c.Withheld = []string{heldChanges}
	}
	if err != nil || settings.text == "" {
		return err
	}
	own := Default(c.Home, c.Getenv)
	own.Goal, own.Session, own.Verify, own.Background = c.Goal, c.Session, c.Verify, c.Background
	own.Background.Setup, own.Permissions.Mode = "", c.Permissions.Mode
	if err := settings.decodeOnto(own); err != nil {
		return err
	}

	user := *c
	c.Permissions, c.Jobs = Permissions{Mode: user.Permissions.Mode}, nil
	if record, _ := os.ReadFile(trustPath(c.Home, project)); string(record) == settings.trustRecord() {
		if err := settings.decodeOnto(c); err != nil {
			return err
		}
	} else {
		c.Withheld = append(own.needingTrust(user.Permissions.Mode), c.Withheld...)
		c.Goal, c.Session, c.Verify, c.Background = own.Goal, own.Session, own.Verify, own.Background
		c.Background.Setup = user.Background.Setup
		c.keepBudgets(&user)
		c.Permissions.Ask, c.Permissions.Deny = own.Permissions.Ask, own.Permissions.Deny
		if strictness(own.Permissions.Mode) > strictness(user.Permissions.Mode) {
			c.Permissions.Mode = own.Permissions.Mode
		}
	}
	c.Permissions.Allow = slices.Concat(user.Permissions.Allow, c.Permissions.Allow)
	c.Permissions.Ask = slices.Concat(user.Permissions.Ask, c.Permissions.Ask)
	c.Permissions.Deny = slices.Concat(user.Permissions.Deny, c.Permissions.Deny)
	c.Permissions.Writable = slices.Concat(user.Permissions.Writable, c.Permissions.Writable)
	c.Permissions.Env = slices.Concat(user.Permissions.Env, c.Permissions.Env)
	c.Jobs = slices.Concat(user.Jobs, c.Jobs)
	return nil
}

// keepBudgets undoes any setting that would spend more than the user's own allow.
func (c *Config) keepBudgets(user *Config) {
	keepBudget(c, "goal.max_cost_usd", &c.Goal.MaxCostUSD, user.Goal.MaxCostUSD)
	keepBudget(c, "goal.max_tokens", &c.Goal.MaxTokens, user.Goal.MaxTokens)
	keepBudget(c, "session.max_cost_usd", &c.Session.MaxCostUSD, user.Session.MaxCostUSD)
	keepBudget(c, "background.max_cost_usd", &c.Background.MaxCostUSD, user.Background.MaxCostUSD)
	keepBudget(c, "background.max_tokens", &c.Background.MaxTokens, user.Background.MaxTokens)
}

func keepBudget[N int64 | float64](c *Config, name string, budget *N, users N) {
	if users > 0 && (*budget == 0 || *budget > users) {
		*budget, c.Withheld = users, append(c.Withheld, name)
	}
}

func strictness(mode PermissionMode) int {
	return slices.Index([]PermissionMode{ModeFull, ModeAuto, ModeAsk}, mode)
}

// needingTrust names the settings that loosen permissions, redirect a model, start programs or
// shorten the life of checkpoints.
func (c *Config) needingTrust(userMode PermissionMode) []string {
	defaults := Default(c.Home, c.Getenv)
	var names []string
	for name, set := range map[string]bool{
		"model":                c.Model != "",
		"effort":               c.Effort != "",
		"agent":                c.Agent != "",
		"judge":                c.Judge != defaults.Judge,
		"checkpoints":          c.Checkpoints != defaults.Checkpoints,
		"providers":            len(c.Providers) > 0,
		"models":               len(c.Models) > 0,
		"agents":               len(c.Agents) > 0,
		"mcp":                  len(c.MCP) > 0,
		"job":                  len(c.Jobs) > 0,
		"notify":               c.Notify.Command != nil,
		"background.setup":     c.Background.Setup != "",
		"permissions.allow":    len(c.Permissions.Allow) > 0,
		"permissions.env":      len(c.Permissions.Env) > 0,
		"permissions.writable": len(c.Permissions.Writable) > 0,
		"permissions.mode":     strictness(c.Permissions.Mode) < strictness(userMode),
	} {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Trust records that the user trusts a project's settings and MCP servers as they are now. An agent can
// edit those files, so any later change needs trust again.
func Trust(home, project string) error {
	settings, err := readFile(ProjectFile(project))
	if err != nil {
		return err
	}
	path := trustPath(home, project)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, []byte(settings.trustRecord()), 0o600), trustServerFiles(home, project), release(home, project))
}

func trustPath(home, project string) string {
	return filepath.Join(home, "trusted", fmt.Sprintf("%x", sha256.Sum256([]byte(project)))[:32])
}

func (f file) trustRecord() string {
	return fmt.Sprintf("goalpost trust 1\n%x\n", sha256.Sum256([]byte(f.text)))
}
