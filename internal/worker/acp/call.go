package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// call is one of the agent's tool calls, put together from its updates.
type call struct {
	id          sdk.ToolCallId
	itemID      string
	name, title string
	kind        sdk.ToolKind
	status      sdk.ToolCallStatus
	input       json.RawMessage
	output      string
	folder      string
	paths       []string
	exitCode    int
	refused     bool
}

// set applies an update's field, unless it is absent or empty.
func set[T ~string](field *T, patch sdk.Patch[T]) {
	value, _ := patch.Value()
	*field = cmp.Or(value, *field)
}

// apply reports whether the update brought a further piece of a command's output.
func (c *call) apply(update sdk.ToolCallUpdate) (streamed bool) {
	set(&c.name, update.Name)
	set(&c.title, update.Title)
	c.name = cmp.Or(c.name, c.title) // A later title may no longer name the tool.
	set(&c.kind, update.Kind)
	set(&c.status, update.Status)
	if input, _ := update.RawInput.Value(); input != nil {
		var where struct{ Cwd, Workdir string }
		_ = json.Unmarshal(input, &where) // Any other shape names no folder.
		c.input, c.folder = input, cmp.Or(where.Workdir, where.Cwd, c.folder)
	}
	locations, _ := update.Locations.Value()
	for _, location := range locations {
		c.addPath(location.Path)
	}
	var texts []string
	contents, _ := update.Content.Value()
	for _, content := range contents {
		if diff := content.Diff; diff != nil {
			c.addPath(diff.Path)
			texts = append(texts, tool.Diff(valueOf(diff.OldText), diff.NewText))
		} else if content.Content != nil && content.Content.Content.Text != nil {
			texts = append(texts, content.Content.Content.Text.Text)
		}
	}
	text := strings.Join(texts, "\n")
	if match := geminiFolder().FindStringSubmatch(text); match != nil && c.titleIsCommand() && c.output == "" {
		c.folder = match[1]
	}
	// The protocol has no field for an exit code, and some agents call any command that ended completed.
	var raw struct {
		ExitCode int    `json:"exit_code"`
		Output   string `json:"aggregated_output"`
		Metadata struct{ Exit int }
	}
	if output, ok := update.RawOutput.Value(); ok {
		_ = json.Unmarshal(output, &raw) // Any other shape says nothing.
	}
	var piece struct{ Data string }
	meta, _ := update.Meta.Value()
	_ = json.Unmarshal(meta["terminal_output_delta"], &piece) // Codex sends a command's output only so.
	_ = json.Unmarshal(meta["terminal_exit"], &raw)
	c.exitCode = cmp.Or(raw.ExitCode, raw.Metadata.Exit, c.exitCode)
	c.output = cmp.Or(raw.Output, text, c.output)
	if piece.Data != "" {
		c.output = plaintext.Clip(c.output+piece.Data, 4*tool.MaxOutput) // A secret that is cut here is in the part that report leaves out.
	}
	return piece.Data != ""
}

// geminiFolder finds where a command runs in the text that Gemini first sends with it.
var geminiFolder = lazy.Regexp(`(?s)^\[in (.*?)\](?:$| \(| \[background\])`)

// titleIsCommand is true for Gemini's shell, whose name begins the id. It gives its command nowhere else.
func (c *call) titleIsCommand() bool {
	return c.kind == sdk.ToolKindExecute && c.input == nil && strings.HasPrefix(string(c.id), "run_shell_command")
}

func (c *call) addPath(path string) {
	if path != "" && !slices.Contains(c.paths, path) {
		c.paths = append(c.paths, path)
	}
}

// tool returns the built-in tool that the call is most like, whose rules then apply to it.
func (c *call) tool() string {
	switch c.kind {
	case sdk.ToolKindExecute:
		return "bash"
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		return "edit"
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindFetch:
		return string(c.kind)
	}
	return "agent_tool"
}

// command returns the script of a call that runs one. Agents give it as text or as a list of words.
func (c *call) command() string {
	if c.titleIsCommand() {
		return c.title
	}
	var input struct{ Command, Cmd json.RawMessage }
	_ = json.Unmarshal(c.input, &input) // Any other shape has no command.
	for _, given := range []json.RawMessage{input.Command, input.Cmd} {
		var script string
		var words []string
		if json.Unmarshal(given, &script) == nil {
			return script
		}
		if json.Unmarshal(given, &words) == nil {
			return shell.Script(words)
		}
	}
	return ""
}

// isServed reports whether this is the agent's own account of a call to the tool server, which
// authorizes, shows and reports its calls itself.
func (c *call) isServed() bool {
	var input struct{ Server, Tool string }
	_ = json.Unmarshal(c.input, &input) // Any other shape names no server.
	// Only what the agent itself sets counts, since titles and inputs may hold whatever a model wrote.
	return slices.ContainsFunc(served, func(name string) bool {
		switch id := string(c.id); {
		case c.tool() != "agent_tool": // Codex
			return c.kind == sdk.ToolKindExecute && input.Server == serverName && input.Tool == name && c.command() == ""
		case strings.HasPrefix(id, "mcp_"): // Gemini
			return strings.HasPrefix(id, "mcp_"+serverName+"_"+name)
		}
		// Claude; Kilo and opencode; Zed's adapter for Codex
		labels := []string{"mcp__" + serverName + "__" + name, serverName + "_" + name, "Tool: " + serverName + "/" + name}
		return slices.Contains(labels, c.name)
	})
}

// updateCall applies an update and returns the call as it now is.
func (t *turn) updateCall(update sdk.ToolCallUpdate) *call {
	i := slices.IndexFunc(t.calls, func(c *call) bool { return c.id == update.ToolCallId })
	if i < 0 {
		t.showMessage()
		t.wentOn = true
		t.outbox.agentWentOn()
		i, t.calls = len(t.calls), append(t.calls, &call{id: update.ToolCallId, itemID: t.Host.NewItemID()})
	}
	c := t.calls[i]
	streamed := c.apply(update)
	state := protocol.ToolRunning
	switch {
	case c.status == sdk.ToolCallStatusCompleted && c.exitCode == 0:
		state = protocol.ToolDone
	case c.status == sdk.ToolCallStatusCompleted, c.status == sdk.ToolCallStatusFailed:
		state = protocol.ToolFailed
	}
	// An update with neither a title nor a kind is a late word on a call that has finished.
	late := c.title == "" && c.kind == ""
	if state != protocol.ToolRunning || late {
		t.calls = slices.Delete(t.calls, i, i+1)
	}
	// Showing each piece would search all the output for secrets again.
	if !late && (!streamed || state != protocol.ToolRunning) {
		t.report(c, state)
	}
	return c
}

// report shows a call and, if it has finished, tells the host.
func (t *turn) report(c *call, state protocol.ToolState) {
	if state != protocol.ToolRunning {
		t.callsMade.Add(1)
		t.outbox.callEnded(c.output)
	}
	if c.isServed() {
		return
	}
	if c.refused {
		state = protocol.ToolRefused
	}
	command, output := c.command(), plaintext.Clean(plaintext.Clip(t.redact(c.output), tool.MaxOutput))
	step := protocol.ToolStep{
		Name: c.tool(), Title: plaintext.Line(t.redact(cmp.Or(command, c.title)), tool.MaxTitle),
		State: state, Output: plaintext.Clip(output, tool.MaxShown),
	}
	if len(c.paths) > 0 && c.kind != sdk.ToolKindExecute {
		step.Path = c.paths[0]
	}
	t.Host.Show(protocol.Item{ID: c.itemID, Kind: protocol.ItemTool, Tool: &step})
	if slices.Contains(t.calls, c) && !t.ended {
		return
	}
	// A command's input also holds ids and times, which would keep identical calls from looking alike.
	arguments := t.redact(cmp.Or(command, string(c.input), c.title))
	// Gemini does not say whether a command failed, so none of its own may count as a passing check.
	// Nor may one that Claude has only started.
	if c.refused || c.titleIsCommand() || gjson.GetBytes(c.input, "run_in_background").Bool() {
		command = ""
	}
	t.Host.Acted(worker.Action{
		Tool: step.Name, Title: step.Title, Arguments: arguments,
		Command: command, Output: output, OK: state == protocol.ToolDone,
	})
}
