// Package config reads Goalpost's settings. From weakest to strongest they come from the defaults,
// the user's file, the project's file, the environment and the client's options.
package config

import (
	"maps"
	"slices"

	"goalpost/protocol"
)

// Config is the settings in force for one project.
type Config struct {
	// Model is PROVIDER/NAME. If it is empty, a provider that has a key chooses.
	Model string `toml:"model"`
	// Effort is how hard the model reasons, one of Efforts. If it is empty, the provider's format chooses.
	Effort string `toml:"effort"`
	// Agent names an external agent to use instead of Model.
	Agent       string               `toml:"agent"`
	Goal        Goal                 `toml:"goal"`
	Session     Session              `toml:"session"`
	Verify      Verify               `toml:"verify"`
	Judge       Judge                `toml:"judge"`
	Permissions Permissions          `toml:"permissions"`
	Checkpoints Checkpoints          `toml:"checkpoints"`
	Background  Background           `toml:"background"`
	Notify      Notify               `toml:"notify"`
	Providers   map[string]Provider  `toml:"providers"`
	Models      map[string]Model     `toml:"models"`
	Agents      map[string]Agent     `toml:"agents"`
	MCP         map[string]MCPServer `toml:"mcp"`
	Jobs        []Job                `toml:"job"`

	// Home is GOALPOST_HOME, absolute.
	Home string `toml:"-"`
	// Withheld names the project's settings that are ignored until the project is trusted.
	Withheld []string `toml:"-"`
	// Getenv reads the environment that the settings were loaded in.
	Getenv func(string) string `toml:"-"`
	// Lender is the client, if it is an editor that lends its models.
	Lender protocol.Lender `toml:"-"`
}

// Efforts are the values of Config.Effort, from least to most. No model takes them all.
var Efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// Goal is the [goal] table, with the limits that a new goal starts with.
type Goal struct {
	Verify protocol.VerifyMode `toml:"verify"`
	protocol.Limits
}

// Session is the [session] table.
type Session struct {
	MaxCostUSD float64 `toml:"max_cost_usd"`
}

// Verify is the [verify] table.
type Verify struct {
	// Checks are the project checks. Nil means detect them; empty means none.
	Checks []string `toml:"checks"`
	// Reports are globs of the files in which the checks report their tests, as JUnit XML, TAP or TRX.
	Reports []string `toml:"reports"`
}

// JudgeOff as the judge's model turns the judge off.
const JudgeOff = "off"

// Judge is the [judge] table.
type Judge struct {
	// Model defaults to the worker's.
	Model          string  `toml:"model"`
	Fallback       string  `toml:"fallback"`
	TimeoutSeconds float64 `toml:"timeout"`
}

// PermissionMode says how much runs without asking.
type PermissionMode string

// The permission modes.
const (
	ModeAuto PermissionMode = "auto"
	ModeAsk  PermissionMode = "ask"
	ModeFull PermissionMode = "full"
)

// Permissions is the [permissions] table. The user's rules and the project's add up.
type Permissions struct {
	Mode  PermissionMode `toml:"mode"`
	Allow []string       `toml:"allow"`
	Ask   []string       `toml:"ask"`
	Deny  []string       `toml:"deny"`
	// Writable are further folders that commands and tools may write to.
	Writable []string `toml:"writable"`
	// Env names the secret variables that commands may have. A * stands for any text.
	Env []string `toml:"env"`
}

// Checkpoints is the [checkpoints] table: the bounds of one project's store.
type Checkpoints struct {
	MaxAgeDays float64 `toml:"max_age_days"`
	MaxSizeMB  int64   `toml:"max_size_mb"`
}

// Background is the [background] table.
type Background struct {
	// Setup is a shell command that prepares a new worktree.
	Setup string `toml:"setup"`
	// MaxMinutes is wall-clock time, waits included.
	MaxMinutes float64 `toml:"max_minutes"`
	MaxCostUSD float64 `toml:"max_cost_usd"`
	MaxTokens  int64   `toml:"max_tokens"`
}

// Notify is the [notify] table.
type Notify struct {
	// Command runs when a goal ends or needs the user, with the goal as JSON on standard input.
	Command []string `toml:"command"`
}

// Provider is a [providers.NAME] table.
type Provider struct {
	// API is "chat" (the default), "responses" or "anthropic".
	API     string `toml:"api"`
	BaseURL string `toml:"base_url"`
	// APIKeyEnv names the environment variable that holds the key.
	APIKeyEnv string `toml:"api_key_env"`
	// Headers go with every request. ${NAME} in a value is an environment variable, which is taken to be a secret.
	Headers map[string]string `toml:"headers"`
}

// Model is a [models."PROVIDER/NAME"] table. Prices are US dollars for a million tokens.
type Model struct {
	ContextWindow   int64    `toml:"context_window"`
	MaxOutputTokens int64    `toml:"max_output_tokens"`
	InputPrice      *float64 `toml:"input_price"`
	OutputPrice     *float64 `toml:"output_price"`
	CacheReadPrice  *float64 `toml:"cache_read_price"`
	CacheWritePrice *float64 `toml:"cache_write_price"`
}

// Agent is an [agents.NAME] table: a program that speaks the Agent Client Protocol.
type Agent struct {
	Command []string          `toml:"command"`
	Env     map[string]string `toml:"env"`
}

// Job is a [[job]] table.
type Job struct {
	Name      string `toml:"name"`
	Kind      string `toml:"kind"`
	Objective string `toml:"objective"`
	// Schedule is a cron expression or an interval.
	Schedule string   `toml:"schedule"`
	Checks   []string `toml:"checks"`
	Measure  string   `toml:"measure"`
	Target   string   `toml:"target"`
	Approve  bool     `toml:"approve"`
	// Keep is the most runs that the job may have. It is nil unless it was given.
	Keep *int `toml:"keep"`
}

// Default returns the settings with no file, for a home folder and an environment.
func Default(home string, getenv func(string) string) *Config {
	return &Config{
		Goal: Goal{
			Verify: protocol.VerifyCriteria,
			Limits: protocol.Limits{MaxIterations: 20, MaxStaleIterations: 3, MaxMinutes: 120, CheckTimeoutSeconds: 300},
		},
		Judge:       Judge{TimeoutSeconds: 60},
		Permissions: Permissions{Mode: ModeAuto},
		Checkpoints: Checkpoints{MaxAgeDays: 30, MaxSizeMB: 2048},
		Background:  Background{MaxMinutes: 480, MaxTokens: 50_000_000},
		Home:        home,
		Getenv:      getenv,
	}
}

// SecretVariables names the environment variables that hold keys for models and MCP servers.
func (c *Config) SecretVariables() []string {
	names := map[string]bool{"ANTHROPIC_API_KEY": true, "OPENAI_API_KEY": true}
	for _, provider := range c.Providers {
		names[provider.APIKeyEnv] = true
		for _, value := range provider.Headers {
			Expand(value, func(name string) string { names[name] = true; return "" })
		}
	}
	for _, server := range c.MCP {
		for _, name := range server.secretVariables() {
			names[name] = true
		}
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}
