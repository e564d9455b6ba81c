package tool

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/text/lazy"
)

// Definition is what a model is told about a tool.
type Definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

//go:embed definitions.json
var definitionsJSON []byte

var builtIn = sync.OnceValue(func() (definitions []Definition) {
	var compact bytes.Buffer
	if err := errors.Join(json.Compact(&compact, definitionsJSON), json.Unmarshal(compact.Bytes(), &definitions)); err != nil {
		panic(err)
	}
	return definitions
})

// schema is as much of a JSON schema as a call is held to.
type schema struct {
	Required   []string
	Properties map[string]schema
	Items      *schema
}

// schemas has the schema of each built-in tool.
var schemas = sync.OnceValue(func() map[string]schema {
	all := map[string]schema{}
	for _, definition := range builtIn() {
		var one schema
		if err := json.Unmarshal(definition.Schema, &one); err != nil {
			panic(err)
		}
		all[definition.Name] = one
	}
	return all
})

// isGoalTool reports whether a tool speaks for the whole goal.
func isGoalTool(name string) bool { return name == "goal_criteria" || name == "goal_report" }

// isRootOnly reports whether task workers are denied a tool.
func isRootOnly(name string) bool { return isGoalTool(name) || name == "todo" || name == "task" }

// Definitions returns the tools of the root worker or of a task worker, always in the same order.
// The error names the MCP servers that could not be used; the list is good all the same.
func (b *Box) Definitions(ctx context.Context, delegated bool) ([]Definition, error) {
	own := slices.DeleteFunc(slices.Clone(builtIn()), func(d Definition) bool { return delegated && isRootOnly(d.Name) })
	added, err := b.mcp.definitions(ctx)
	return append(own, b.redacted(added)...), err
}

func (b *Box) redacted(added []Definition) []Definition {
	for i := range added {
		added[i].Description = b.shell.Redact(added[i].Description)
		// A default may be a key. A mark has no quote in it, but it could take the place of an escape's second half.
		if schema := []byte(b.shell.Redact(string(added[i].Schema))); json.Valid(schema) {
			added[i].Schema = schema
		} else {
			added[i].Schema = json.RawMessage(`{"type":"object"}`)
		}
	}
	return added
}

// ForModel leaves one way to edit a file: apply_patch for OpenAI's models, which are trained on it,
// and edit for the rest. A call of the other works all the same.
func ForModel(name string, definitions []Definition) []Definition {
	other := "apply_patch"
	if isOpenAIModel(name) {
		other = "edit"
	}
	return slices.DeleteFunc(definitions, func(d Definition) bool { return d.Name == other })
}

var isOpenAIModel = lazy.Match(`(?i)gpt-?(4\.1|[5-9]|oss)|codex|/o[34]\b`)

// checkComplete refuses arguments that are cut off.
func checkComplete(arguments string) error {
	if !strings.HasPrefix(arguments, "{") || !json.Valid([]byte(arguments)) {
		return errors.New("nothing was run: the arguments are not one complete JSON object. If they were cut off, send less at a time")
	}
	return nil
}
