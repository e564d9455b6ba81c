// Package frame holds the record of what the user wants, and the rules for changing it. It is pure.
package frame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Bounds that keep a frame small enough to repeat after every compaction.
const (
	maxTodos      = 200
	maxTitle      = 200
	maxQuoteBytes = 2000
)

// Frame is one branch's record. Its methods return a new frame and leave the old one as it is.
type Frame struct {
	// GoalID names the goal that the frame was begun for, if any.
	GoalID      string                `json:"goalId,omitempty"`
	Goal        string                `json:"goal,omitempty"`
	Subgoal     string                `json:"subgoal,omitempty"`
	Constraints []protocol.Constraint `json:"constraints,omitempty"`
	Todos       []protocol.FrameItem  `json:"todos,omitempty"`
	// Ticked are the criteria without a check that the worker holds to be done. Only the judge passes them.
	Ticked []string `json:"ticked,omitempty"`
}

// NewTask returns the frame for another task. Constraints stand until the user lifts them.
func (f Frame) NewTask(goalID, goal string) Frame {
	return Frame{GoalID: goalID, Goal: goal, Constraints: f.Constraints}
}

// Kind is how a message bears on the frame.
type Kind string

// The kinds of message.
const (
	KindNewTask    Kind = "new_task"
	KindConstraint Kind = "constraint"
	KindCorrection Kind = "correction"
	KindSubgoal    Kind = "subgoal"
	KindStop       Kind = "stop"
	KindNothing    Kind = "nothing"
)

// Revision is the judge's reading of a message.
type Revision struct {
	Kind Kind
	// Summary is the new task or subgoal, or the goal as corrected.
	Summary string
	// Quotes should be parts of the message. Lifted are positions, from 1, of constraints that it ends.
	Quotes []string
	Lifted []int
}

// Revised returns the frame after a message. A constraint is always in the user's own words: where
// the judge misquotes, the whole message stands in.
func (f Frame) Revised(revision Revision, messageID, message string) Frame {
	whole := plaintext.Clip(strings.TrimSpace(message), maxQuoteBytes)
	summary := cmp.Or(plaintext.Clip(revision.Summary, maxQuoteBytes), whole)
	switch revision.Kind {
	case KindNewTask:
		f = f.NewTask("", summary)
	case KindCorrection:
		if f.GoalID == "" { // a goal's own rules add it to the objective
			f.Goal = summary
		}
	case KindSubgoal:
		f.Subgoal = summary
	case KindConstraint:
		if len(revision.Quotes)+len(revision.Lifted) == 0 {
			revision.Quotes = []string{whole}
		}
	default:
		return f
	}

	var constraints []protocol.Constraint
	for i, constraint := range f.Constraints {
		if !slices.Contains(revision.Lifted, i+1) {
			constraints = append(constraints, constraint)
		}
	}
	for _, quote := range revision.Quotes {
		if quote = strings.TrimSpace(quote); quote == "" || !strings.Contains(message, quote) {
			quote = whole
		}
		if !slices.ContainsFunc(constraints, func(c protocol.Constraint) bool { return c.Quote == quote }) {
			constraints = append(constraints, protocol.Constraint{Quote: quote, MessageID: messageID})
		}
	}
	f.Constraints = constraints
	return f
}

// TodoChange adds an item (no ID), or closes, reopens or withdraws one.
type TodoChange struct {
	ID     string
	Title  string
	State  protocol.FrameItemState
	Reason string
}

// WithTodos applies the worker's changes, all or none. The error is a message for the model.
func (f Frame) WithTodos(changes []TodoChange, criteria []protocol.Criterion) (Frame, error) {
	f.Todos, f.Ticked = slices.Clone(f.Todos), slices.Clone(f.Ticked)
	for _, change := range changes {
		var err error
		own := slices.IndexFunc(f.Todos, func(item protocol.FrameItem) bool { return item.ID == change.ID })
		criterion := slices.IndexFunc(criteria, func(c protocol.Criterion) bool { return c.ID == change.ID })
		switch {
		case criterion >= 0 && own < 0:
			err = f.tick(criteria[criterion], change.State)
		case own >= 0:
			err = update(&f.Todos[own], change)
		case strings.TrimSpace(change.Title) == "":
			err = fmt.Errorf("there is no item %q, and a new item needs a title", change.ID)
		case len(f.Todos) >= maxTodos:
			err = fmt.Errorf("there can be at most %d items", maxTodos)
		default:
			id := cmp.Or(plaintext.Line(change.ID, 40), fmt.Sprintf("t%d", len(f.Todos)+1))
			f.Todos = append(f.Todos, protocol.FrameItem{ID: id, State: protocol.FrameItemOpen})
			err = update(&f.Todos[len(f.Todos)-1], change)
		}
		if err != nil {
			return Frame{}, err
		}
	}
	return f, nil
}

func (f *Frame) tick(criterion protocol.Criterion, state protocol.FrameItemState) error {
	switch {
	case state == protocol.FrameItemWithdrawn:
		return fmt.Errorf("%s is a criterion and cannot be withdrawn", criterion.ID)
	case criterion.Command() != "":
		return fmt.Errorf("%s is a criterion with a check: only its check can close it", criterion.ID)
	}
	f.Ticked = slices.DeleteFunc(f.Ticked, func(id string) bool { return id == criterion.ID })
	if state == protocol.FrameItemDone {
		f.Ticked = append(f.Ticked, criterion.ID)
	}
	return nil
}

func update(item *protocol.FrameItem, change TodoChange) error {
	switch change.State {
	case protocol.FrameItemWithdrawn:
		if strings.TrimSpace(change.Reason) == "" {
			return fmt.Errorf("give a reason for withdrawing %s", item.ID)
		}
		item.State, item.Reason = change.State, plaintext.Line(change.Reason, maxTitle)
	case protocol.FrameItemOpen, protocol.FrameItemDone:
		item.State, item.Reason = change.State, ""
	case "":
	default:
		return fmt.Errorf("an item's state is open, done or withdrawn, not %q", change.State)
	}
	item.Title = cmp.Or(plaintext.Line(change.Title, maxTitle), item.Title)
	return nil
}

// Open returns the worker's open to-dos, each as its id and title.
func (f Frame) Open() []string {
	var open []string
	for _, item := range f.Todos {
		if item.State == protocol.FrameItemOpen {
			open = append(open, item.ID+" "+item.Title)
		}
	}
	return open
}

// Closed counts the items that the worker has finished.
func (f Frame) Closed() int {
	closed := len(f.Ticked)
	for _, item := range f.Todos {
		if item.State == protocol.FrameItemDone {
			closed++
		}
	}
	return closed
}

// View returns the frame as clients see it, with the goal's criteria as its first items.
func (f Frame) View(criteria []protocol.Criterion) protocol.Frame {
	view := protocol.Frame{Goal: f.Goal, Subgoal: f.Subgoal, Constraints: f.Constraints}
	for _, criterion := range criteria {
		item := protocol.FrameItem{ID: criterion.ID, Title: criterion.Title, State: protocol.FrameItemOpen, Criterion: true}
		if criterion.State == protocol.StatePass || slices.Contains(f.Ticked, criterion.ID) {
			item.State = protocol.FrameItemDone
		}
		view.Items = append(view.Items, item)
	}
	view.Items = append(view.Items, f.Todos...)
	return view
}
