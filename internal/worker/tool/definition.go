package tool

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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

// requiredArguments maps each built-in tool to the arguments that its schema requires.
var requiredArguments = sync.OnceValue(func() map[string][]string {
	required := map[string][]string{}
	for _, definition := range builtIn() {
		var schema struct{ Required []string }
		if err := json.Unmarshal(definition.Schema, &schema); err != nil {
			panic(err)
		}
		required[definition.Name] = schema.Required
	}
	return required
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
	for i := range added {
		added[i].Description = b.shell.Redact(added[i].Description)
		// A default may be a key. A mark has no quote in it, but it could take the place of an escape's second half.
		if schema := []byte(b.shell.Redact(string(added[i].Schema))); json.Valid(schema) {
			added[i].Schema = schema
		} else {
			added[i].Schema = json.RawMessage(`{"type":"object"}`)
		}
	}
	return append(own, added...), err
}

// checkArguments refuses arguments that are cut off or that leave out a required one. A missing
// "content" must never be taken for an empty one.
func checkArguments(call Call) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(call.Arguments), &given); err != nil {
		return errors.New("nothing was run: the arguments are not one complete JSON object. " +
			"If they were cut off, send less at a time")
	}
	required := requiredArguments()[call.Name]
	for _, name := range required {
		if value := given[name]; value == nil || string(value) == "null" {
			return fmt.Errorf("nothing was run: %q is missing; %s needs %s", name, call.Name, strings.Join(required, ", "))
		}
	}
	return nil
}

// planWith decodes a call's arguments and hands them to the tool's own planner.
func planWith[A any](call Call, plan func(A) (step, error)) (step, error) {
	var arguments A
	if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q cannot be of the type %s; follow the tool's schema", wrong.Field, wrong.Value)
		}
		return step{}, fmt.Errorf("nothing was run: %w", err)
	}
	return plan(arguments)
}
