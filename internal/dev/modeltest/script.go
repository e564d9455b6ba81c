// Package modeltest is a scripted model server on loopback. It speaks Anthropic Messages, OpenAI
// Responses and Chat Completions, and refuses what the real services refuse: a wrong key, a call
// with no result, empty content, altered or misplaced reasoning, a fifth cache marker, a prompt over
// the context window. It shares no code with the client that it tests.
//
//	server := modeltest.Start(t, modeltest.Script{Steps: []modeltest.Step{
//		modeltest.Bash("go test ./..."),
//		modeltest.Text("Done.").HeldAt("end"),
//	}})
//	// Run Goalpost with server.Env(), then:
//	request := server.WaitHeld(t, "end")
//	server.Release("end")
//
// # Scripts
//
// A script is also a JSON file, which cmd/scripted-model serves. Every field is optional.
//
//	{
//	  "steps": [
//	    {"text": "Looking.", "calls": [{"name": "bash", "arguments": {"command": "ls"}}]},
//	    {"status": 429, "headers": {"retry-after": "1"}},
//	    {"text": "Done.", "hold": "end"}
//	  ],
//	  "loop": [{"text": "Nothing more to do."}],
//	  "rules": [{"match": "goal.met", "steps": [{"text": "no"}, {"text": "yes"}]}],
//	  "contextWindow": 8000
//	}
//
// Each request that offers tools takes the next of steps. When they are used up, loop repeats;
// with no loop the answer is "Script over.". A request with no tools (a judge's, a summary) takes
// no step: the first rule whose match occurs in its system prompt or messages answers it, with
// each of its steps in turn and then the last one for ever. With no such rule the answer is "Side
// answer". A refused request takes no step either. A step has:
//
//	text       the reply's text
//	calls      tool calls, each with a name and arguments; arguments in a string are sent as they are
//	thinking   reasoning, signed in the format's own way and checked when it comes back
//	usage      {input, output, cacheRead, cacheWrite}; otherwise counted at four bytes a token
//	noUsage    true leaves the counts out
//	truncated  true ends the reply as the output limit does
//	status     an HTTP error, with error (its message), errorType and headers
//	raw        the whole body, sent as it is, with status (200 by default) and headers
//	cut        true drops the connection before the reply's end
//	hold       a gate's name: nothing is sent until the gate is released
//	stall      the same, but all is sent except the reply's end
//	delayMs    a pause before the reply, for demonstrations
//
// # Control
//
// Tests in other languages use these requests, which need no key:
//
//	POST /_script          load the script in the body, clear the log and shut all gates
//	POST /_append          add the steps in the body, a JSON array
//	POST /_release?gate=G  open a gate, for good
//	GET  /_held?gate=G     wait until a request has reached the gate, and return it
//	GET  /_log?count=N     the requests so far, after waiting until there are N; raw=1 adds bodies
//	GET  /_env             the variables that point Goalpost here, as an object
package modeltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// Script is how a server answers. The package comment describes its fields.
type Script struct {
	Steps []Step `json:"steps,omitempty"`
	Loop  []Step `json:"loop,omitempty"`
	Rules []Rule `json:"rules,omitempty"`
	// ContextWindow is the size in tokens above which a prompt is refused. 0 is no limit.
	ContextWindow int64 `json:"contextWindow,omitzero"`
	// Keyless accepts any key or none, as local servers do.
	Keyless bool `json:"keyless,omitzero"`
	// Lenient refuses no request as malformed, for other programs that use more of a format than Goalpost.
	Lenient bool `json:"lenient,omitzero"`
	// LogLimit keeps only so many of the latest requests, for long runs. 0 keeps all.
	LogLimit int `json:"logLimit,omitzero"`
}

// Rule answers requests that offer no tools.
type Rule struct {
	Match string `json:"match"`
	Steps []Step `json:"steps"`
}

// Step is one answer.
type Step struct {
	Text      string `json:"text,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Thinking  string `json:"thinking,omitempty"`
	Usage     *Usage `json:"usage,omitempty"`
	NoUsage   bool   `json:"noUsage,omitzero"`
	Truncated bool   `json:"truncated,omitzero"`

	Status    int               `json:"status,omitzero"`
	Error     string            `json:"error,omitempty"`
	ErrorType string            `json:"errorType,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	Raw       string            `json:"raw,omitempty"`

	Cut     bool   `json:"cut,omitzero"`
	Hold    string `json:"hold,omitempty"`
	Stall   string `json:"stall,omitempty"`
	DelayMs int    `json:"delayMs,omitzero"`

	// Func computes the step from the request. It may block, and may use the server.
	Func func(Request) Step `json:"-"`
}

// Call is a tool call. In a script, Arguments is any JSON value, or a string to send as it is. In
// a Request it is always the string.
type Call struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
	Arguments any    `json:"arguments,omitempty"`
	// Namespace is the group that the tool was offered in. Only the Responses format has one.
	Namespace string `json:"namespace,omitempty"`
}

// Args is the arguments of a call.
type Args = map[string]any

// Usage is token counts that do not overlap.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
}

// Text is a reply of text alone.
func Text(text string) Step { return Step{Text: text} }

// Tool is a reply that makes one call.
func Tool(name string, arguments any) Step {
	return Step{Calls: []Call{{Name: name, Arguments: arguments}}}
}

// Bash calls the bash tool.
func Bash(command string) Step { return Tool("bash", Args{"command": command}) }

// Write calls the write tool.
func Write(path, content string) Step { return Tool("write", Args{"path": path, "content": content}) }

// Report calls the goal_report tool.
func Report(status, reason string) Step {
	return Tool("goal_report", Args{"status": status, "reason": reason})
}

// Together is one reply with the text and the calls of all the steps.
func Together(steps ...Step) Step {
	var all Step
	for _, step := range steps {
		all.Text, all.Calls = all.Text+step.Text, append(all.Calls, step.Calls...)
	}
	return all
}

// Fail is an HTTP error. 400 is final; for 429 and 5xx the client tries again, here without delay.
func Fail(status int, message string) Step {
	return Step{Status: status, Error: message, Headers: map[string]string{"retry-after": "0"}}
}

// Computed is a step that depends on its request.
func Computed(step func(Request) Step) Step { return Step{Func: step} }

// HeldAt returns the step, made to wait until the gate is released.
func (s Step) HeldAt(gate string) Step {
	s.Hold = gate
	return s
}

// When is a rule: requests with no tools that contain match get these steps, the last for ever.
func When(match string, steps ...Step) Rule { return Rule{Match: match, Steps: steps} }

// ReadScript reads a script from a JSON file.
func ReadScript(path string) (Script, error) {
	var script Script
	data, err := os.ReadFile(path)
	if err != nil {
		return script, err
	}
	if err := decodeStrictly(data, &script); err != nil {
		return script, fmt.Errorf("%s: %w", path, err)
	}
	return script, nil
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// JSON returns the arguments as they are sent.
func (c Call) JSON() string {
	switch arguments := c.Arguments.(type) {
	case nil:
		return "{}"
	case string:
		return arguments
	}
	return encode(c.Arguments)
}

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("modeltest: a script holds a value that is not JSON: %v", err))
	}
	return string(data)
}
