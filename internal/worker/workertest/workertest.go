// Package workertest has a host and a memory for testing workers without a runner.
package workertest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"goalpost/internal/goal/frame"
	"goalpost/internal/guard/permit"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// Host allows everything and records what it is told. Set its exported fields before a turn.
type Host struct {
	// RecapText is what Recap returns.
	RecapText string
	// Refuse, if set, picks the requests to refuse.
	Refuse func(permit.Request) bool
	// OnAdmit, OnChanging and OnPropose, if set, give those methods' answers.
	OnAdmit    func() bool
	OnChanging func() error
	OnPropose  func(protocol.Proposal) error
	// OnShow, if set, is told of each item after it has been recorded.
	OnShow func(protocol.Item)

	mu       sync.Mutex
	lastID   int
	steering string
	heard    Heard
}

// Heard is all that a Host has been told.
type Heard struct {
	// Events are the calls to the guard and the goal, in order, a line each.
	Events []string
	// Items holds the latest form of each item.
	Items     []protocol.Item
	Requests  []permit.Request
	Actions   []worker.Action
	Proposals []protocol.Proposal
	Usage     protocol.Usage
	Streamed  string
}

// Texts returns the text of the items of one kind.
func (h Heard) Texts(kind protocol.ItemKind) (texts []string) {
	for _, item := range h.Items {
		if item.Kind == kind {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// Steps returns the tool steps.
func (h Heard) Steps() (steps []protocol.ToolStep) {
	for _, item := range h.Items {
		if item.Tool != nil {
			steps = append(steps, *item.Tool)
		}
	}
	return steps
}

// Take returns, once, what the host has been told.
func (h *Host) Take() (heard Heard) {
	h.locked(func() { heard, h.heard = h.heard, Heard{} })
	return heard
}

// Steer sets what Steering returns next.
func (h *Host) Steer(text string) { h.locked(func() { h.steering = text }) }

func (h *Host) locked(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *Host) event(format string, args ...any) {
	h.locked(func() { h.heard.Events = append(h.heard.Events, fmt.Sprintf(format, args...)) })
}

// Admit implements worker.Meter.
func (h *Host) Admit() bool { return h.OnAdmit == nil || h.OnAdmit() }

// Spent implements worker.Meter.
func (h *Host) Spent(usage protocol.Usage) {
	h.locked(func() { h.heard.Usage = h.heard.Usage.Plus(usage) })
}

// Waiting implements worker.Meter.
func (h *Host) Waiting(string, time.Time) func() { return func() {} }

// NewItemID implements worker.Display.
func (h *Host) NewItemID() (id string) {
	h.locked(func() { h.lastID++; id = strconv.Itoa(h.lastID) })
	return id
}

// Show implements worker.Display.
func (h *Host) Show(item protocol.Item) {
	h.locked(func() {
		if i := slices.IndexFunc(h.heard.Items, func(old protocol.Item) bool { return old.ID == item.ID }); i >= 0 {
			h.heard.Items[i] = item
		} else {
			h.heard.Items = append(h.heard.Items, item)
		}
	})
	if item.Tool != nil {
		h.event("show %s", item.Tool.State)
	}
	if h.OnShow != nil {
		h.OnShow(item)
	}
}

// Stream implements worker.Display.
func (h *Host) Stream(_, text string) { h.locked(func() { h.heard.Streamed += text }) }

// Authorize implements worker.Guard.
func (h *Host) Authorize(_ context.Context, request permit.Request) error {
	h.event("authorize %s", request.Tool)
	h.locked(func() { h.heard.Requests = append(h.heard.Requests, request) })
	if h.Refuse != nil && h.Refuse(request) {
		return fmt.Errorf("%w by the test", worker.ErrRefused)
	}
	return nil
}

// Changing implements worker.Guard.
func (h *Host) Changing(context.Context) (func(), error) {
	if h.OnChanging != nil {
		if err := h.OnChanging(); err != nil {
			return nil, err
		}
	}
	h.event("changing")
	return func() { h.event("changed") }, nil
}

// Performing implements worker.Guard.
func (h *Host) Performing(permit.Request) {}

// Acted implements worker.Guard.
func (h *Host) Acted(action worker.Action) {
	h.event("acted %t", action.OK)
	h.locked(func() { h.heard.Actions = append(h.heard.Actions, action) })
}

// Steering implements worker.Supervisor.
func (h *Host) Steering() (text string) {
	h.locked(func() { text, h.steering = h.steering, "" })
	return text
}

// Messages implements worker.Supervisor.
func (h *Host) Messages() (string, []protocol.Attachment) { return "", nil }

// Arrived implements worker.Supervisor.
func (h *Host) Arrived() <-chan struct{} { return nil }

// Recap implements worker.Supervisor.
func (h *Host) Recap() string { return h.RecapText }

// Propose implements worker.Supervisor.
func (h *Host) Propose(proposal protocol.Proposal) (string, error) {
	h.locked(func() { h.heard.Proposals = append(h.heard.Proposals, proposal) })
	if h.OnPropose != nil {
		return "Proposed.", h.OnPropose(proposal)
	}
	return "Proposed.", nil
}

// Report implements worker.Supervisor.
func (h *Host) Report(status, reason string) (string, error) {
	h.event("report %s: %s", status, reason)
	return "Reported.", nil
}

// Todo implements worker.Supervisor.
func (h *Host) Todo(changes []frame.TodoChange) (string, error) {
	h.event("todo %v", changes)
	return "Noted.", nil
}

// Ask implements worker.Supervisor.
func (h *Host) Ask(_ context.Context, question string) (string, error) {
	h.event("ask %s", question)
	return "Blue.", nil
}

// Memory is a worker.Memory that keeps its records in memory, as JSON.
type Memory struct {
	Records []json.RawMessage
	// Err, if set, is the error of every write.
	Err error
}

// Load implements worker.Memory.
func (m *Memory) Load() ([]json.RawMessage, error) { return slices.Clone(m.Records), nil }

// Append implements worker.Memory.
func (m *Memory) Append(record any) error { return m.store(m.Records, record) }

// Reset implements worker.Memory.
func (m *Memory) Reset(record any) error { return m.store(nil, record) }

func (m *Memory) store(before []json.RawMessage, record any) error {
	if m.Err != nil {
		return m.Err
	}
	if delivery, is := record.(worker.Delivery); is {
		record = delivery.Record
	}
	data, err := json.Marshal(record)
	m.Records = append(before, data)
	return err
}
