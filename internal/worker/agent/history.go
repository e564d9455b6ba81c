package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/guard/secret"
	"goalpost/internal/model"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

const recordVersion = 1

// head is what is fixed for the life of one context. It is stored, so that neither a restart nor an
// edit to AGENTS.md changes what earlier replies were written after.
type head struct {
	Version int          `json:"version"`
	System  string       `json:"system"`
	Tools   []model.Tool `json:"tools"`
	// Summary stands for the contexts before this one.
	Summary string `json:"summary,omitempty"`
}

// record is one stored message. The first of a context has the head.
type record struct {
	Head    *head         `json:"head,omitempty"`
	Message model.Message `json:"message"`
	// Attachments are those of a goal that the message carries.
	Attachments []protocol.Attachment `json:"attachments,omitempty"`
}

// history is one context: all that the next request sends.
type history struct {
	// memory is nil for a task worker, whose context ends with its job.
	memory  worker.Memory
	request model.Request
	// tools are those that the model knows: the head's, and what it has been told of since.
	tools       []model.Tool
	summary     string
	attachments []protocol.Attachment
	// tokens is the provider's last count, and an estimate of what was added since.
	tokens int64
	// inherited is true if the conversation so far was held by another kind of worker.
	inherited bool
	// inheritsMarks is true if a stored message has a secret.Mark, which this process knows nothing of.
	inheritsMarks bool
}

func loadHistory(memory worker.Memory) (*history, error) {
	stored, err := memory.Load()
	if err != nil {
		return nil, err
	}
	h := &history{memory: memory}
	for _, data := range stored {
		var r record
		if err := json.Unmarshal(data, &r); err != nil {
			return nil, fmt.Errorf("the stored conversation is damaged: %w", err)
		}
		switch {
		case r.Head == nil && h.empty():
			h.inherited = true
		case r.Head != nil && r.Head.Version > recordVersion:
			return nil, errors.New("this conversation was stored by a newer Goalpost; upgrade to continue it")
		default:
			h.apply(r)
			h.inheritsMarks = h.inheritsMarks || strings.Contains(r.Message.Text, secret.Mark)
		}
	}
	return h, nil
}

func (h *history) empty() bool { return len(h.request.Messages) == 0 }

// add stores a record and only then takes it in. One with a head replaces all before it.
func (h *history) add(r record) error { return h.store(r, r) }

// deliver is add for a record that holds all that the host has handed over.
func (h *history) deliver(r record) error { return h.store(r, worker.Delivery{Record: r}) }

func (h *history) store(r record, stored any) error {
	if h.memory != nil {
		store := h.memory.Append
		if r.Head != nil {
			store = h.memory.Reset
		}
		if err := store(stored); err != nil {
			return fmt.Errorf("the conversation could not be stored: %w", err)
		}
	}
	h.apply(r)
	return nil
}

func (h *history) apply(r record) {
	if r.Head != nil {
		*h = history{memory: h.memory, request: r.Head.request(), summary: r.Head.Summary, inheritsMarks: h.inheritsMarks}
		h.tools, h.tokens = r.Head.Tools, model.Estimate(h.request)
	}
	h.request.Messages = append(h.request.Messages, r.Message)
	h.attachments = append(h.attachments, r.Attachments...)
	h.tokens += model.Estimate(model.Request{Messages: []model.Message{r.Message}})
}

func (h *head) request() model.Request {
	return model.Request{System: h.System, Tools: h.Tools, Cache: &model.Cache{}}
}

// lastStep returns the last reply and all that follows it, or nil if there has been no reply.
func (h *history) lastStep() []model.Message {
	for i, message := range slices.Backward(h.request.Messages) {
		if message.Role == model.RoleAssistant {
			return h.request.Messages[i:]
		}
	}
	return nil
}

// unanswered returns the last reply's calls that have no result. Calls run in order.
func (h *history) unanswered() []model.ToolCall {
	step := h.lastStep()
	if step == nil {
		return nil
	}
	return step[0].Calls[min(len(step)-1, len(step[0].Calls)):]
}
