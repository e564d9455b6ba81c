// Package worker is the seam between the session and whatever does the work: the built-in agent or
// an external one. A worker runs one turn at a time, and knows no goal rules, storage or client.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"goalpost/internal/goal/frame"
	"goalpost/internal/guard/permit"
	"goalpost/protocol"
)

// MaxRequests is the number of model requests after which a turn ends, delegated ones included.
const MaxRequests = 100

// Worker holds one branch of one conversation. The session makes a new one when the branch changes.
type Worker interface {
	// Run takes one turn. Cancelling ctx kills whatever is running. Whatever the ending, the
	// conversation that the worker has stored can be continued.
	Run(ctx context.Context, turn Turn) Outcome
	Close() error
}

// Compactor is a Worker that can shorten its context when the user asks.
type Compactor interface {
	// Compact uses only the turn's Halt and Host. If it is halted or fails, the context is as it was.
	Compact(turn Turn) error
}

// Mode is what a turn is for.
type Mode int

// The modes of a turn.
const (
	// Chat is an ordinary turn, with no active goal.
	Chat Mode = iota
	// Draft studies the project without changing it, and proposes criteria.
	Draft
	// Work is one iteration of a goal.
	Work
)

// Turn is one request to a worker.
type Turn struct {
	Mode Mode
	// Input is the whole opening message, with any instructions for the mode.
	Input string
	// Standing is the part of Input, if any, that Host.Recap repeats.
	Standing    string
	Attachments []protocol.Attachment
	// Halt ends the turn gently when it is done: a model request or wait under way is dropped and
	// none follows; a tool call under way finishes and no other starts. It is also done when ctx is.
	Halt context.Context
	// Env holds NAME=value pairs to add to every command's environment.
	Env []string
	// Readable are folders under GOALPOST_HOME that this turn may read: check scripts and attachments.
	Readable []string
	// Checks are the goal's commands. The project's suite is launched as they are.
	Checks []string
	Host   Host
}

// Tell shows the user a new item of text.
func (t Turn) Tell(kind protocol.ItemKind, text string) {
	t.Host.Show(protocol.Item{ID: t.Host.NewItemID(), Kind: kind, Text: text})
}

// WarnUsedUp tells the user that an ordinary turn was ended at its limit. A goal goes on by itself.
func (t Turn) WarnUsedUp(limit int, unit string) {
	if t.Mode == Chat {
		t.Tell(protocol.ItemWarning, fmt.Sprintf("The turn was ended, unfinished, at its limit of %d %s. Send a message to go on.", limit, unit))
	}
}

// Ending is how a turn ended.
type Ending int

// The ways a turn ends.
const (
	// Finished means that the worker ended the turn itself, or used up MaxRequests.
	Finished Ending = iota
	// Halted means that Halt or ctx was done, or Host.Admit said no. The host knows why.
	Halted
	// Failed means a model or agent error that waiting did not cure. Outcome.Err has the cause.
	Failed
)

// Outcome is the end of a turn.
type Outcome struct {
	Ending Ending
	// Closing is the text of the root worker's last message.
	Closing string
	Err     error
}

// Action is one finished tool call, by the root worker or a delegated one.
type Action struct {
	Tool string
	// Title is the call in one line.
	Title string
	// Arguments is the call's JSON. Identical calls have identical arguments.
	Arguments string
	// Command is the script, for a shell call that has ended.
	Command string
	// Output is the result as the model saw it.
	Output string
	// OK is false for an error, a refusal or a non-zero exit.
	OK bool
	// Closing is true if the reply that made the call also reports on the goal, which ends the turn.
	Closing bool
}

// ErrHalted ends a request because the host has ended the turn.
var ErrHalted = errors.New("the request was not admitted")

// ErrRefused is wrapped by the error of an action that was not permitted.
var ErrRefused = errors.New("not permitted")

// Host is the session's side of a turn. It is safe for concurrent use. Unless a method says
// otherwise, its error is a message for the model, to be returned as the tool's result.
type Host interface {
	Meter
	Display
	Guard
	Supervisor
}

// Meter holds a turn to its limits.
type Meter interface {
	// Admit must be called before every model request, retries and summaries included. If it
	// returns false, no request may be made and the turn ends as Halted.
	Admit() bool
	// Spent records the cost of one request.
	Spent(usage protocol.Usage)
	// Waiting announces a provider's delay; the returned function says that it is over.
	Waiting(cause string, until time.Time) (over func())
}

// Display shows a turn to the user.
type Display interface {
	// NewItemID returns an id that no item of the session has.
	NewItemID() string
	// Show adds or replaces an item, stamping its time. All but running tool steps and empty
	// messages are stored.
	Show(item protocol.Item)
	// Stream extends the assistant item that is being written.
	Stream(itemID, text string)
}

// Guard stands between a worker and the user's files.
type Guard interface {
	// Authorize applies the permission rules, asking the user if need be. It also refuses write and
	// edit in a Draft turn, and on a file with unsaved changes in an editor. The host itself halts
	// the turn when a refusal must end it.
	Authorize(ctx context.Context, request permit.Request) error
	// Changing brackets anything that may change files. It takes the turn's checkpoint first, and
	// the changes made until done is called count as the agent's rather than the user's. If it
	// fails, the action must not run.
	Changing(ctx context.Context) (done func(), err error)
	// Performing says what the call inside the latest Changing does. Without it, any file that
	// changes meanwhile may be its work.
	Performing(request permit.Request)
	// Acted reports a finished tool call.
	Acted(action Action)
}

// Supervisor keeps a worker on its task.
type Supervisor interface {
	// Steering returns, once, anything that the model should be told before its next request.
	Steering() string
	// Messages returns what the user has said since the turn's opening or the last call. It is for the
	// root worker, which stores it as a Delivery. It may end the turn, so look at Halt afterwards.
	Messages() (text string, attachments []protocol.Attachment)
	// Arrived is closed when Messages has something new.
	Arrived() <-chan struct{}
	// Recap returns the exact objective, frame, criteria and recent progress from stored state. It
	// opens a compacted context.
	Recap() string
	// Propose backs goal_criteria, Report backs goal_report, and Todo and Ask back todo and
	// question. Each returns the text of the tool's result.
	Propose(proposal protocol.Proposal) (string, error)
	Report(status, reason string) (string, error)
	Todo(changes []frame.TodoChange) (string, error)
	Ask(ctx context.Context, question string) (string, error)
}

// A Delivery is a record, for Memory, that holds all that the host has handed over: in Turn.Input, from
// Messages or from Ask. What no Delivery has held is handed to the next turn.
type Delivery struct{ Record any }

// Memory is a worker's own part of the session journal, on the present branch. Secrets are removed
// from what the worker shows, but records are stored as they are given.
type Memory interface {
	// Load returns the records from the last Reset on, oldest first.
	Load() ([]json.RawMessage, error)
	// Append stores one record as JSON.
	Append(record any) error
	// Reset stores a record that replaces all before it.
	Reset(record any) error
}
