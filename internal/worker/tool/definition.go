package tool

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"goalpost/internal/model"
	"goalpost/internal/text/lazy"
)

//go:embed definitions.json
var definitionsJSON []byte

var builtIn = parsed[[]model.Tool](definitionsJSON)

// parsed returns a function that gives the value of an embedded file of JSON, with no white space in what stays raw.
func parsed[T any](data []byte) func() T {
	return sync.OnceValue(func() (value T) {
		var compact bytes.Buffer
		if err := errors.Join(json.Compact(&compact, data), json.Unmarshal(compact.Bytes(), &value)); err != nil {
			panic(err)
		}
		return value
	})
}

// schema is as much of a JSON schema as a call is held to.
type schema struct {
	Required   []string
	Properties map[string]schema
	Items      *schema
}

// schemaOf returns the schema of a built-in tool.
func schemaOf(name string) schema {
	return parsed[schema](builtIn()[slices.IndexFunc(builtIn(), named(name))].Schema)()
}

func named(name string) func(model.Tool) bool {
	return func(d model.Tool) bool { return d.Name == name }
}

// isGoalTool reports whether a tool speaks for the whole goal.
func isGoalTool(name string) bool { return name == "goal_criteria" || name == "goal_report" }

// isRootOnly reports whether task workers are denied a tool.
func isRootOnly(name string) bool { return isGoalTool(name) || name == "todo" || name == "task" }

// Definitions returns the tools of the root worker or of a task worker, always in the same order.
// The error names the MCP servers that could not be used; the list is good all the same.
func (b *Box) Definitions(ctx context.Context, delegated bool) ([]model.Tool, error) {
	own := slices.DeleteFunc(slices.Clone(builtIn()), func(d model.Tool) bool { return delegated && isRootOnly(d.Name) })
	added, err := b.MCP.definitions(ctx)
	return append(own, b.redacted(added)...), err
}

func (b *Box) redacted(added []model.Tool) []model.Tool {
	for i := range added {
		added[i].Description = b.Shell.Redact(added[i].Description)
		// A default may be a key. A mark has no quote in it, but it could take the place of an escape's second half.
		if schema := []byte(b.Shell.Redact(string(added[i].Schema))); json.Valid(schema) {
			added[i].Schema = schema
		} else {
			added[i].Schema = json.RawMessage(`{"type":"object"}`)
		}
	}
	return added
}

// ForModel leaves one way to edit a file: apply_patch for OpenAI's models, which are trained on it,
// and edit for the rest. A call of the other works all the same.
func ForModel(name string, definitions []model.Tool) []model.Tool {
	other := "apply_patch"
	if isOpenAIModel(name) {
		other = "edit"
	}
	return slices.DeleteFunc(definitions, named(other))
}

var isOpenAIModel = lazy.Match(`(?i)gpt-?(4\.1|[5-9]|oss)|codex|/o[34]\b`)
