package acp

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker/tool"
)

// permit puts the agent's request to the host. It never answers "always", which would take later
// calls away from Goalpost's rules.
func (t *turn) permit(request sdk.RequestPermissionRequest, root string) sdk.RequestPermissionOutcome {
	t.mu.Lock()
	c := t.updateCall(request.ToolCall)
	needs, what := c.needs(root), plaintext.Line(t.redact(cmp.Or(c.command(), c.title)), tool.MaxTitle)
	var err error
	if c.kind == sdk.ToolKindSwitchMode {
		err = errors.New("the session's mode is Goalpost's to set") // Another might not ask.
	}
	t.mu.Unlock()

	for i := 0; err == nil && i < len(needs); i++ {
		err = t.Host.Authorize(t.Halt, needs[i])
	}
	choice := sdk.PermissionOptionKindAllowOnce
	if err != nil {
		choice = sdk.PermissionOptionKindRejectOnce
		t.mu.Lock()
		c.refused, t.wentOn = true, false
		t.refusals = append(t.refusals, fmt.Sprintf("`%s`: %v.", what, err))
		t.mu.Unlock()
	}
	i := slices.IndexFunc(request.Options, func(option sdk.PermissionOption) bool { return option.Kind == choice })
	if i < 0 || t.Halt.Err() != nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)
}

// needs returns what must be permitted for a call to run.
func (c *call) needs(root string) (needs []permit.Request) {
	if c.isServed() {
		return nil
	}
	// Goalpost's sandbox does not hold an agent's commands, whatever kind it says that they are.
	if command := c.command(); command != "" && c.tool() != "edit" {
		if folder := cmp.Or(c.folder, root); folder != root {
			command = "cd " + shell.Quote(folder) + "\n" + command
		}
		return []permit.Request{{Tool: "bash", Command: command, External: true}}
	}
	name := c.tool()
	if name == "bash" && c.title != "" {
		// The title may be the command, so a rule can refuse it. It may also be prose, so no rule lets it pass.
		needs = append(needs, permit.Request{Tool: "bash", Command: c.title})
	}
	usesFiles := name == "edit" || name == "read" || name == "search"
	if !usesFiles {
		name = "read" // the least that it can do with the files that it names
	}
	for _, path := range c.paths {
		needs = append(needs, permit.Request{Tool: name, Path: path})
	}
	changesSettings := name == "edit" && slices.ContainsFunc(c.paths, func(path string) bool { return isAgentSettings(root, path) })
	if !usesFiles || needs == nil || changesSettings {
		// Nothing says what the call would come to, so no rule about commands or files can let it pass.
		needs = append(needs, permit.Request{Tool: "agent_tool", Command: c.title, Unsandboxed: true})
	}
	return needs
}

func isAgentSettings(root, path string) bool {
	root = shell.Resolve(root)
	below := strings.TrimPrefix(shell.Resolve(shell.Absolute(path, root, "")), root)
	names := strings.Split(strings.ToLower(filepath.ToSlash(below)), "/")
	return slices.ContainsFunc(names, permit.IsAgentSettings)
}
