package acp

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

// preset is a well-known agent.
type preset struct {
	command []string
	// npm is the package that has the command.
	npm string
	// keys are how the names of its variables begin. An agent with none can use any provider's model.
	keys []string
}

var presets = map[string]preset{
	"claude":   {[]string{"claude-agent-acp"}, "@agentclientprotocol/claude-agent-acp", []string{"ANTHROPIC_", "AWS_BEARER_TOKEN_BEDROCK"}},
	"codex":    {[]string{"codex-acp"}, "@agentclientprotocol/codex-acp", []string{"OPENAI_", "AZURE_OPENAI_"}},
	"gemini":   {[]string{"gemini", "--acp"}, "@google/gemini-cli", []string{"GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"}},
	"kilo":     {[]string{"kilo", "acp"}, "@kilocode/cli", nil},
	"opencode": {[]string{"opencode", "acp"}, "opencode-ai", nil},
}

// known returns the well-known agents, and the configured ones, which win.
func known(cfg *config.Config) map[string]config.Agent {
	agents := map[string]config.Agent{}
	for name, p := range presets {
		agents[name] = config.Agent{Command: p.command}
	}
	for name, agent := range cfg.Agents {
		if len(agent.Command) == 0 {
			agent.Command = agents[name].Command
		}
		agents[name] = agent
	}
	return agents
}

// Available returns the names of the configured agents and of the presets that are on PATH.
func Available(cfg *config.Config) []string {
	names := []string{}
	for name, agent := range known(cfg) {
		if _, configured := cfg.Agents[name]; configured || findProgram(cfg, "", agent.Command[0]) != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// MissingAdapters says, for each agent whose own program is installed but cannot be used as it is, what to install.
func MissingAdapters(cfg *config.Config) (advice []string) {
	usable := Available(cfg)
	for _, name := range slices.Sorted(maps.Keys(presets)) {
		if !slices.Contains(usable, name) && findProgram(cfg, "", name) != "" {
			advice = append(advice, "to use "+name+", run `npm install -g "+presets[name].npm+"`")
		}
	}
	return advice
}

// find returns an agent with its program's full path.
func find(cfg *config.Config, root, name string) (config.Agent, error) {
	agents := known(cfg)
	agent := agents[name]
	if len(agent.Command) == 0 {
		return agent, protocol.Invalid("there is no agent %q. Use one of %s, or give [agents.%s] a command in config.toml",
			name, strings.Join(slices.Sorted(maps.Keys(agents)), ", "), name)
	}
	program := findProgram(cfg, root, agent.Command[0])
	if program == "" {
		remedy := "Install it"
		if p := presets[name]; slices.Equal(p.command, agent.Command) {
			remedy += " with `npm install -g " + p.npm + "`"
		}
		return agent, &protocol.Error{Code: protocol.CodeNoModel, Message: "the agent " + name + " needs the program " +
			agent.Command[0] + ", which was not found. " + remedy + ", or set the command in [agents." + name + "]"}
	}
	agent.Command = append([]string{program}, agent.Command[1:]...)
	return agent, nil
}

// findProgram looks on the PATH that the settings were loaded with. A relative path starts at root.
func findProgram(cfg *config.Config, root, program string) string {
	if filepath.Base(program) == program {
		return shell.FindProgram(program, cfg.Getenv("PATH"))
	}
	found, _ := exec.LookPath(filepath.Clean(shell.Absolute(program, root, ""))) // the caller says that it is missing
	return found
}
