package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// A Step is one reply of the model: text, or a call.
type Step struct {
	// Tag names the figure that the time after this step counts toward.
	Tag  string
	Text string
	Tool string
	// Arguments is a JSON object or, for a free-form tool, a string.
	Arguments any
	// Namespace is the group that the tool was offered in.
	Namespace string
}

// Args is the arguments of a call.
type Args = map[string]any

// Tagged returns the step with a tag.
func (s Step) Tagged(tag string) Step {
	s.Tag = tag
	return s
}

// An Exchange is one request for a step.
type Exchange struct {
	Step Step
	// Arrived is when the request's headers had come, and Finished when the reply was about to leave.
	Arrived, Finished time.Time
	Bytes             int
}

// Model plays a script over Chat Completions or Responses. Unlike package modeltest it does not
// parse requests, so it leaves the processors to the program that is being timed.
type Model struct {
	// URL is the base address, ending in /v1.
	URL    string
	server *httptest.Server

	mu    sync.Mutex
	body  bytes.Buffer
	steps []Step
	log   []Exchange
	over  chan struct{}
	// replies numbers the ids of all replies, and summaries counts the requests that offered no tools.
	replies, summaries int
}

// NewModel starts a model on loopback.
func NewModel() *Model {
	m := &Model{}
	m.server = httptest.NewServer(http.HandlerFunc(m.answer))
	m.URL = m.server.URL + "/v1"
	return m
}

// Close stops the model.
func (m *Model) Close() { m.server.Close() }

// Play loads a script, calls start, and returns when the last step has been asked for.
func (m *Model) Play(ctx context.Context, steps []Step, start func()) []Exchange {
	over := make(chan struct{})
	m.mu.Lock()
	m.steps, m.log, m.over = steps, nil, over
	m.mu.Unlock()
	start()
	select {
	case <-over:
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	Require(len(m.log) == len(steps), "only %d of %d steps were taken: %v", len(m.log), len(steps), context.Cause(ctx))
	return m.log
}

// Progress returns how many steps of the script have been taken, and how many summaries were ever asked for.
func (m *Model) Progress() (steps, summaries int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.log), m.summaries
}

// Gaps returns the time from each reply with a tag to the next request.
func Gaps(log []Exchange, tag string) (gaps []time.Duration) {
	for i, next := range log[1:] {
		if log[i].Step.Tag == tag {
			gaps = append(gaps, next.Arrived.Sub(log[i].Finished))
		}
	}
	return gaps
}

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.body.Reset()
	if _, err := m.body.ReadFrom(r.Body); err != nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	step, scripted := Step{Text: "Nothing more."}, false
	if !bytes.Contains(m.body.Bytes(), []byte(`"tools":`)) {
		m.summaries++
	} else if scripted = len(m.log) < len(m.steps); scripted {
		step = m.steps[len(m.log)]
	}
	m.replies++
	events := responsesEvents
	if strings.HasSuffix(r.URL.Path, "/chat/completions") {
		events = chatEvents
	}
	var reply []byte
	for _, event := range events(step, fmt.Sprint("id", m.replies), m.body.Len()/4) {
		reply = fmt.Appendf(reply, "data: %s\n\n", event)
	}
	// With its length stated, the whole reply leaves in one write.
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Content-Length", fmt.Sprint(len(reply)))
	if scripted {
		if m.log = append(m.log, Exchange{step, arrived, time.Now(), m.body.Len()}); len(m.log) == len(m.steps) {
			close(m.over)
		}
	}
	_, _ = w.Write(reply) // a client that has gone shows as a script that does not end
}

func chatEvents(step Step, id string, tokens int) []string {
	delta, finish := Args{"role": "assistant", "content": step.Text}, "stop"
	if step.Tool != "" {
		function := Args{"name": step.Tool, "arguments": JSON(step.Arguments)}
		calls := []Args{{"index": 0, "id": id, "type": "function", "function": function}}
		delta, finish = Args{"role": "assistant", "tool_calls": calls}, "tool_calls"
	}
	chunk := func(delta Args, finish, usage any) string {
		choice := Args{"index": 0, "delta": delta, "finish_reason": finish}
		return JSON(Args{"id": id, "object": "chat.completion.chunk", "choices": []Args{choice}, "usage": usage})
	}
	usage := Args{"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
	return []string{chunk(delta, nil, nil), chunk(Args{}, finish, usage), "[DONE]"}
}

func responsesEvents(step Step, id string, tokens int) []string {
	item := Args{"type": "message", "role": "assistant", "id": id, "content": []Args{{"type": "output_text", "text": step.Text}}}
	if input, freeForm := step.Arguments.(string); freeForm {
		item = Args{"type": "custom_tool_call", "call_id": id, "name": step.Tool, "input": input}
	} else if step.Tool != "" {
		item = Args{"type": "function_call", "call_id": id, "name": step.Tool, "arguments": JSON(step.Arguments)}
	}
	if step.Namespace != "" {
		item["namespace"] = step.Namespace
	}
	usage := Args{"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
	return []string{
		JSON(Args{"type": "response.created", "response": Args{"id": id}}),
		JSON(Args{"type": "response.output_item.done", "item": item}),
		JSON(Args{"type": "response.completed", "response": Args{"id": id, "usage": usage}}),
	}
}

// JSON encodes a value.
func JSON(value any) string { return string(Must(json.Marshal(value))) }
