//go:build e2e

package tool

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/config"
	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/model"
	"goalpost/protocol"
)

func TestARealMCPServer(t *testing.T) {
	modules := e2e.NPM(t, "@modelcontextprotocol/server-everything@2026.8.31")
	b := newBench(t)
	program := filepath.Join(modules, ".bin", "mcp-server-everything")
	servers := b.withServers(map[string]config.MCPServer{"all": {Command: []string{program, "stdio"}}})

	definitions, err := b.box.Definitions(t.Context(), false)
	expect.OK(t, err)
	expect.Equal(b, slices.ContainsFunc(definitions, func(d model.Tool) bool {
		return d.Name == "mcp__all__echo" && strings.Contains(string(d.Schema), `"message"`)
	}), true)
	expect.Equal(b, b.ok("mcp__all__echo", args{"message": "hi"}), "Echo: hi")
	expect.Equal(b, strings.Contains(b.box.Instructions(), `<mcp_server name="all">`), true)
	expect.Equal(b, strings.Count(b.ok("mcp__all__get-structured-content", args{"location": "Chicago"}), "temperature"), 1)
	b.fails("mcp__all__get-sum", args{"a": "one"}, "Invalid arguments")
	expect.Equal(b, len(b.run("mcp__all__get-tiny-image", args{}).Images), 1)
	expect.Equal(b, strings.Contains(b.ok("mcp__all__get-env", args{}), "OPENAI_API_KEY"), false)

	commands, err := servers.Prompts(t.Context())
	expect.OK(t, err)
	expect.Equal(b, slices.ContainsFunc(commands, func(c protocol.SlashCommand) bool {
		return c.Name == "args-prompt" && c.Arguments == "<city> [state]"
	}), true)
	text, err := servers.Prompt(t.Context(), "args-prompt", "Albany New York")
	expect.OK(t, err)
	expect.Equal(b, text, "What's weather in Albany, New York?")
}
