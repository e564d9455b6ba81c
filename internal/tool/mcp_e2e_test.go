//go:build e2e

package tool

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/config"
	"goalpost/internal/e2e"
	"goalpost/protocol"
)

func TestARealMCPServer(t *testing.T) {
	modules := e2e.NPM(t, "@modelcontextprotocol/server-everything@2026.8.31")
	b := newBench(t)
	servers := b.withServers(map[string]config.MCPServer{"all": {Command: []string{filepath.Join(modules, ".bin", "mcp-server-everything"), "stdio"}}})

	definitions, err := b.box.Definitions(t.Context(), false)
	must(t, err)
	b.equal(slices.ContainsFunc(definitions, func(d Definition) bool {
		return d.Name == "mcp__all__echo" && strings.Contains(string(d.Schema), `"message"`)
	}), true)
	b.equal(b.ok("mcp__all__echo", args{"message": "hi"}), "Echo: hi")
	b.fails("mcp__all__get-sum", args{"a": "one"}, "Invalid arguments")
	b.equal(len(b.run("mcp__all__get-tiny-image", args{}).Images), 1)
	b.equal(strings.Contains(b.ok("mcp__all__get-env", args{}), "OPENAI_API_KEY"), false)

	commands, err := servers.Prompts(t.Context())
	must(t, err)
	b.equal(slices.ContainsFunc(commands, func(c protocol.SlashCommand) bool {
		return c.Name == "args-prompt" && c.Arguments == "<city> [state]"
	}), true)
	text, err := servers.Prompt(t.Context(), "args-prompt", "Albany New York")
	must(t, err)
	b.equal(text, "What's weather in Albany, New York?")
}
