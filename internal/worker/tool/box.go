// Package tool holds what a worker can do: files, commands, search, the goal's own tools and those
// of MCP servers. Every call takes one path, Box.Run, which asks the host's leave and reports to it.
package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/secret"
	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/model/picture"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

const (
	// MaxOutput is the most text, in bytes, that one call returns to a model.
	MaxOutput = 40_000
	// LeastOutput is what a call may return however many others share its step.
	LeastOutput = 500
	// MaxShown is the most text, in bytes, that the user is shown of one call.
	MaxShown = 4000
	// MaxTitle is the length of a call's title, in characters.
	MaxTitle = 200
)

// NotRun is the result of a call that the end of its turn kept from starting.
const NotRun = "Not run: the turn was stopped before this call started."

// Options configure a Box.
type Options struct {
	Root  string
	Shell *shell.Shell
	// MCP may be nil.
	MCP *MCP
	// Policy, if set, keeps the files that its rules guard out of search results.
	Policy *permit.Policy
}

// Box is one session's tools. It is safe for concurrent use.
type Box struct {
	Options
	seen       seenFiles
	background backgroundCommands
}

// NewBox returns the tools for one session. It does no I/O.
func NewBox(options Options) *Box { return &Box{Options: options} }

// Forget drops what is known about the files that were read, once the model no longer has their text.
func (b *Box) Forget() { b.seen.forget() }

// Secrets returns what blanks the secrets in the tools' results.
func (b *Box) Secrets() *secret.Redactor { return b.Shell.Secrets() }

// Caller is the worker that makes a call.
type Caller struct {
	worker.Turn
	// Delegated is true for a task worker.
	Delegated bool
	// Delegate runs a task worker to its end.
	Delegate func(ctx context.Context, prompt string) (Result, error)
	// MaxOutput lowers the package's MaxOutput for a small context window.
	MaxOutput int
	// Message, if set, is closed once the user has something to say to this worker. It ends a wait.
	Message <-chan struct{}
	// InheritsMarks is true if the worker's context came from an earlier process with a secret.Mark in it.
	InheritsMarks bool
	// Closing is worker.Action's.
	Closing bool
}

// Result is what a model is told about a call.
type Result struct {
	Text   string
	Images []picture.Image
	// Failed is true for an error, a refusal or a non-zero exit.
	Failed bool
	// Final is true if the worker has handed in what its turn was for, so that it need not be asked again.
	Final bool
	// Closing is what a final call has to say to the user.
	Closing string
	// Paths are what the call named, from the root. Those of a command are only its words, and need not exist.
	Paths []string

	shown   string // what the user sees, where that is not Text
	command string // the script, for a shell command that has ended
	whole   string // a file that has more than Text
}

// step is a call whose arguments are understood and that has not yet had any effect.
type step struct {
	// tool is set if the step is that of another tool than was called.
	tool  string
	title string
	// file is what the user can open from the step, and paths become the result's.
	file  string
	paths []string
	// requests must all be permitted before any of the step runs. One with no tool is the call's own, as is none at all.
	requests []permit.Request
	// permitted is true for a step that only follows up one that had the host's leave.
	permitted bool
	// changes is true if the step may change files.
	changes bool
	run     func(ctx context.Context) (Result, error)
}

// invocation is what a tool knows while it plans and runs one call.
type invocation struct {
	*Box
	Caller
	// literal is true if the model has said that each new secret.Mark in the call is meant as text.
	literal bool
	// calledAs is the model's name for the tool.
	calledAs string
}

// Run carries out one call, whose arguments need not be valid. Every failure is a result that tells the model how to go on.
func (b *Box) Run(ctx context.Context, caller Caller, call model.ToolCall) Result {
	caller.MaxOutput = min(cmp.Or(caller.MaxOutput, MaxOutput), MaxOutput)
	call = unwrapped(call)
	call.Arguments = cmp.Or(strings.TrimSpace(call.Arguments), "{}")
	in, host := invocation{Box: b, Caller: caller, literal: isLiteral(call), calledAs: call.Name}, caller.Host
	call.Name = ownName(call.Name)

	planned, err := in.plan(call)
	if call.Name = cmp.Or(planned.tool, call.Name); err == nil {
		err = in.checkMarks(call, planned)
	}
	shown := protocol.ToolStep{
		Name: plaintext.Line(call.Name, MaxTitle), Title: plaintext.Line(b.Shell.Redact(planned.title), MaxTitle),
		State: protocol.ToolRunning, Path: planned.file, Delegated: caller.Delegated,
	}
	id := host.NewItemID()
	show := func(step protocol.ToolStep) { host.Show(protocol.Item{ID: id, Kind: protocol.ItemTool, Tool: &step}) }

	var result Result
	if err == nil {
		show(shown)
		result, err = in.perform(ctx, call.Name, planned)
	}
	if err != nil {
		result = Result{Text: "Error: " + err.Error(), Failed: true}
	}
	result.Text = b.fit(b.Shell.Redact(cmp.Or(result.Text, "(no output)")), result.whole, caller.MaxOutput)
	result.Paths, shown.State = planned.paths, protocol.ToolDone
	if errors.Is(err, worker.ErrRefused) {
		result.Paths, shown.State = nil, protocol.ToolRefused
	} else if result.Failed {
		shown.State = protocol.ToolFailed
	}
	shown.Output = plaintext.Clean(plaintext.Clip(cmp.Or(b.Shell.Redact(result.shown), result.Text), MaxShown))
	show(shown)
	host.Acted(worker.Action{
		Tool: call.Name, Title: shown.Title, Arguments: b.Shell.Redact(call.Arguments),
		Command: result.command, Output: result.Text, OK: !result.Failed, Closing: caller.Closing,
	})
	return result
}

func (in invocation) plan(call model.ToolCall) (step, error) {
	if call.Invalid != "" {
		return step{}, errors.New(call.Invalid)
	}
	if in.Delegated && isRootOnly(call.Name) {
		return step{}, fmt.Errorf("%s is for the main worker only; put what you found in your closing message", call.Name)
	}
	if !strings.HasPrefix(call.Arguments, "{") || !json.Valid([]byte(call.Arguments)) {
		return step{}, errors.New("nothing was run: the arguments are not one complete JSON object. If they were cut off, send less at a time")
	}
	if plan := planners[call.Name]; plan != nil {
		return plan(in, call)
	}
	return in.external(call)
}

// planners has the built-in tools, which definitions.json describes.
var planners = map[string]func(invocation, model.ToolCall) (step, error){
	"read":          withArguments(invocation.read),
	"write":         withArguments(invocation.write),
	"edit":          withArguments(invocation.edit),
	"apply_patch":   withArguments(invocation.applyPatch),
	"bash":          withArguments(invocation.bash),
	"search":        withArguments(invocation.search),
	"fetch":         withArguments(invocation.fetch),
	"todo":          withArguments(invocation.todo),
	"task":          withArguments(invocation.task),
	"question":      withArguments(invocation.question),
	"goal_criteria": withArguments(invocation.goalCriteria),
	"goal_report":   withArguments(invocation.goalReport),
}

func (in invocation) perform(ctx context.Context, name string, planned step) (Result, error) {
	requests := planned.requests
	if len(requests) == 0 {
		requests = []permit.Request{{}}
	}
	for i := range requests {
		if requests[i].Tool = cmp.Or(requests[i].Tool, name); planned.permitted {
			continue
		}
		// A question to the user is a wait, which a halt drops.
		if err := in.Host.Authorize(in.Halt, requests[i]); err != nil {
			return Result{}, err
		}
	}
	for _, request := range requests {
		if !planned.changes || request.Tool == "read" {
			continue
		}
		done, err := in.Host.Changing(ctx)
		if err != nil {
			return Result{}, err
		}
		defer done()
		in.Host.Performing(request)
	}
	result, err := planned.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("the call was interrupted, and its effect is unknown. Check before you repeat it")
	}
	return result, err
}

// fit shortens a result to about limit bytes, and says where the rest is: in whole, or else in a file that it writes.
func (b *Box) fit(text, whole string, limit int) string {
	// The slack leaves whole a page that fills the limit and ends with a note.
	if len(text) > limit+500 {
		if whole == "" {
			whole, _ = b.Shell.Keep(text) // a full disk costs only the rest
		}
		text = plaintext.Clip(text, limit)
	}
	if whole != "" {
		text += "\n[Some of this is left out. Read or search the rest in " + whole + "]"
	}
	return text
}
