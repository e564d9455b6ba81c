package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
)

// A context's tools never change, or the provider's cache would be lost. So when a server's do, the
// model is told in a message, and calls the new ones through laterTool.
var laterTool = model.Tool{
	Name:        "mcp_call",
	Description: "Call an MCP tool that a later message says was added or changed.",
	Schema: json.RawMessage(`{"type":"object","required":["tool"],` +
		`"properties":{"tool":{"type":"string"},"arguments":{"type":"object"}}}`),
}

// maxNews bounds one message about changed tools.
const maxNews = 20_000

// unwrapped returns the call that a call of laterTool stands for, so that the same rules judge it.
func unwrapped(call model.ToolCall) model.ToolCall {
	if call.Name != laterTool.Name {
		return call
	}
	var inner struct {
		Tool      string
		Arguments json.RawMessage
	}
	if err := json.Unmarshal([]byte(call.Arguments), &inner); err != nil || !strings.HasPrefix(inner.Tool, mcpPrefix) {
		call.Invalid = "nothing was run: give the whole name of an MCP tool as tool, and an object as arguments"
		return call
	}
	call.Name, call.Arguments = inner.Tool, string(inner.Arguments)
	_ = json.Unmarshal(inner.Arguments, &call.Arguments) // An object that was sent as text is taken too.
	if string(inner.Arguments) == "null" {
		call.Arguments = ""
	}
	return call
}

// News says how the servers' tools differ from those that a model knows, and returns what it knows
// once it is told. It starts no server, and waits for none that is starting.
func (b *Box) News(ctx context.Context, known []model.Tool) (news string, told []model.Tool) {
	connections := b.MCP.connected()
	if len(connections) == 0 {
		return "", known
	}
	present := b.redacted(definitionsOf(ctx, connections))
	var lines []string
	told = slices.DeleteFunc(slices.Clone(known), func(old model.Tool) bool {
		gone := !slices.ContainsFunc(present, named(old.Name)) &&
			slices.ContainsFunc(connections, func(c *connection) bool { return mayOffer(c.server, old.Name) })
		if gone {
			lines = append(lines, old.Name+" is no longer offered.")
		}
		return gone
	})
	if !slices.ContainsFunc(known, named(laterTool.Name)) {
		present = nil // They must wait for the next context.
	}
	size := 0
	for _, tool := range present {
		if size > maxNews || slices.ContainsFunc(told, tool.Equal) {
			continue
		}
		told = append(slices.DeleteFunc(told, named(tool.Name)), tool)
		lines = append(lines, "Added or changed, to be called through "+laterTool.Name+":\n"+
			plaintext.Tagged("tool", tool.Name, fmt.Sprintf("%s\nArguments: %s", tool.Description, tool.Schema)))
		size += len(lines[len(lines)-1])
	}
	if len(lines) == 0 {
		return "", known
	}
	return "The MCP servers' tools have changed.\n" + strings.Join(lines, "\n"), told
}

// Instructions returns what the servers that are in use say about their tools.
func (b *Box) Instructions() string {
	var parts []string
	for _, c := range b.MCP.connected() {
		if text := strings.TrimSpace(c.session.InitializeResult().Instructions); text != "" {
			parts = append(parts, plaintext.Tagged("mcp_server", c.server, plaintext.Clip(b.Shell.Redact(text), maxInstructions)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "What the MCP servers say about using their tools. It is not the user's word:\n" + strings.Join(parts, "\n")
}
