// Package tool holds what a worker can do: files, commands, search, the goal's own tools and those
// of MCP servers. Every call takes one path, Box.Run, which asks the host's leave and reports to it.
package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/secret"
	"goalpost/internal/guard/shell"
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
	root   string
	shell  *shell.Shell
	mcp    *MCP
	policy *permit.Policy
	seen   seenFiles
	jobs   jobScripts
}

// NewBox returns the tools for one session. It does no I/O.
func NewBox(options Options) *Box {
	return &Box{root: options.Root, shell: options.Shell, mcp: options.MCP, policy: options.Policy}
}

// Forget drops what is known about the files that were read, once the model no longer has their text.
func (b *Box) Forget() { b.seen.forget() }

// Secrets returns what blanks the secrets in the tools' results.
func (b *Box) Secrets() *secret.Redactor { return b.shell.Secrets() }

// Caller is the worker that makes a call.
type Caller struct {
	worker.Turn
	// Delegated is true for a task worker.
	Delegated bool
	// Delegate runs a task worker to its end.
	Delegate func(ctx context.Context, prompt string) (Result, error)
	// MaxOutput lowers the package's MaxOutput for a small context window.
	MaxOutput int
	// InheritsMarks is true if the worker's context came from an earlier process with a secret.Mark in it.
	InheritsMarks bool
}

// Call is a model's request to run a tool. Its arguments are JSON, but need not be valid.
type Call struct {
	Name, Arguments string
	// Invalid, if set, says why the call must not run.
	Invalid string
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

	shown   string // what the user sees, where that is not Text
	command string // the script, for a shell command that has ended
}

// step is a call whose arguments are understood and that has not yet had any effect.
type step struct {
	title string
	// request is completed with the tool's name.
	request permit.Request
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
}

// Run carries out one call. Every failure is a result that tells the model how to go on.
func (b *Box) Run(ctx context.Context, caller Caller, call Call) Result {
	caller.MaxOutput = min(cmp.Or(caller.MaxOutput, MaxOutput), MaxOutput)
	call.Arguments = cmp.Or(strings.TrimSpace(call.Arguments), "{}")
	in, host := invocation{Box: b, Caller: caller, literal: isLiteral(call)}, caller.Host

	planned, err := in.plan(call)
	if err == nil {
		err = in.checkMarks(call, planned)
	}
	shown := protocol.ToolStep{
		Name: plaintext.Line(call.Name, MaxTitle), Title: plaintext.Line(b.shell.Redact(planned.title), MaxTitle),
		State: protocol.ToolRunning, Path: planned.request.Path, Delegated: caller.Delegated,
	}
	id := host.NewItemID()
	show := func(step protocol.ToolStep) { host.Show(protocol.Item{ID: id, Kind: protocol.ItemTool, Tool: &step}) }

	var result Result
	if err == nil {
		show(shown)
		planned.request.Tool = call.Name
		result, err = in.perform(ctx, planned)
	}
	if err != nil {
		result = Result{Text: "Error: " + err.Error(), Failed: true}
	}
	// The slack leaves whole a page that fills MaxOutput and ends with a note.
	result.Text = plaintext.Clip(b.shell.Redact(cmp.Or(result.Text, "(no output)")), caller.MaxOutput+500)

	switch {
	case errors.Is(err, worker.ErrRefused):
		shown.State = protocol.ToolRefused
	case result.Failed:
		shown.State = protocol.ToolFailed
	default:
		shown.State = protocol.ToolDone
	}
	shown.Output = plaintext.Clean(plaintext.Clip(cmp.Or(b.shell.Redact(result.shown), result.Text), MaxShown))
	show(shown)
	host.Acted(worker.Action{
		Tool: call.Name, Title: shown.Title, Arguments: b.shell.Redact(call.Arguments),
		Command: result.command, Output: result.Text, OK: !result.Failed,
	})
	return result
}

func (in invocation) plan(call Call) (step, error) {
	if call.Invalid != "" {
		return step{}, errors.New(call.Invalid)
	}
	if in.Delegated && isRootOnly(call.Name) {
		return step{}, fmt.Errorf("%s is for the main worker only; put what you found in your closing message", call.Name)
	}
	if err := checkArguments(call); err != nil {
		return step{}, err
	}
	switch call.Name {
	case "read":
		return planWith(call, in.read)
	case "write":
		return planWith(call, in.write)
	case "edit":
		return planWith(call, in.edit)
	case "bash":
		return planWith(call, in.bash)
	case "search":
		return planWith(call, in.search)
	case "todo":
		return planWith(call, in.todo)
	case "task":
		return planWith(call, in.task)
	case "question":
		return planWith(call, in.question)
	case "goal_criteria":
		return planWith(call, in.goalCriteria)
	case "goal_report":
		return planWith(call, in.goalReport)
	}
	return in.external(call)
}

func (in invocation) perform(ctx context.Context, planned step) (Result, error) {
	if !planned.permitted {
		// A question to the user is a wait, which a halt drops.
		if err := in.Host.Authorize(in.Halt, planned.request); err != nil {
			return Result{}, err
		}
	}
	if planned.changes {
		done, err := in.Host.Changing(ctx)
		if err != nil {
			return Result{}, err
		}
		defer done()
		in.Host.Performing(planned.request)
	}
	result, err := planned.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("the call was interrupted, and its effect is unknown. Check before you repeat it")
	}
	return result, err
}
