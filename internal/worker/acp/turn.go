package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// maxMessageText bounds one message of an agent that never stops writing.
const maxMessageText = 1 << 20

const unfinishedNote = "[The turn ended before this call did. Its effect is unknown.]"

// turn relays one prompt's events to the host.
type turn struct {
	// Turn's Halt is also done once cancel has been called.
	worker.Turn
	cancel context.CancelFunc
	redact func(string) string

	// steerable is the link's.
	steerable    bool
	outbox       outbox
	usedGoalTool atomic.Bool
	callsMade    atomic.Int64
	// waitsForHost counts the agent's requests that the host, or the user, has yet to answer.
	waitsForHost atomic.Int64
	// requests is held for reading by each of them, so that the turn's end can wait for them.
	requests sync.RWMutex
	// slowCalls maps an id to the servedCall whose result the agent has yet to collect.
	slowCalls sync.Map

	mu      sync.Mutex
	ended   bool
	message worker.LiveMessage
	closing string
	planID  string
	calls   []*call // those that have not finished
	// refusals say what was not permitted and why, and wentOn that the agent did more after the last.
	refusals []string
	wentOn   bool
	// cost is the session's total, and contextTokens the size of its context, as last reported.
	cost          float64
	priced        bool
	contextTokens int64
}

func newTurn(request worker.Turn, redact func(string) string, cost float64) *turn {
	t := &turn{Turn: request, redact: redact, cost: cost, message: worker.LiveMessage{Display: request.Host, Redact: redact}}
	t.Halt, t.cancel = context.WithCancel(request.Halt)
	return t
}

// handle answers the agent. It has its own files and terminals, so Goalpost offers it neither.
func (e *external) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	t := e.turn.Load()
	switch method {
	case sdk.ClientMethodSessionUpdate:
		// An update that is not understood, from a newer agent perhaps, is only not shown.
		var notification sdk.SessionNotification
		if t != nil && json.Unmarshal(params, &notification) == nil {
			t.update(notification.Update, params)
		}
		return nil, nil
	case sdk.ClientMethodSessionRequestPermission:
		var request sdk.RequestPermissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		response := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
		if t != nil {
			t.withHost(func() { response.Outcome = t.permit(request, e.Root) })
		}
		return response, nil
	}
	return nil, sdk.NewMethodNotFound(method)
}

// withHost serves one of the agent's requests, unless the turn is ending.
func (t *turn) withHost(serve func()) {
	t.requests.RLock()
	defer t.requests.RUnlock()
	if t.Halt.Err() == nil {
		t.waitsForHost.Add(1)
		defer t.waitsForHost.Add(-1)
		serve()
	}
}

func (t *turn) update(update sdk.SessionUpdate, params json.RawMessage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.ended:
	case update.AgentMessageChunk != nil && update.AgentMessageChunk.Content.Text != nil:
		t.write(update.AgentMessageChunk.Content.Text.Text)
	case update.AgentThoughtChunk != nil:
		t.outbox.agentWentOn()
	case update.ToolCall != nil, update.ToolCallUpdate != nil:
		var either struct{ Update sdk.ToolCallUpdate } // A call's start has the same fields as its updates.
		if json.Unmarshal(params, &either) == nil {
			t.updateCall(either.Update)
		}
	case update.Plan != nil:
		t.showPlan(update.Plan.Entries)
	case update.UsageUpdate != nil:
		t.contextTokens = update.UsageUpdate.Used
		if total := update.UsageUpdate.Cost; total != nil && total.Currency == "USD" {
			// A lower total means that the agent, started again, counts from nothing.
			if total.Amount < t.cost {
				t.cost = 0
			}
			t.Host.Spent(protocol.Usage{CostUSD: max(total.Amount-t.cost, 0)})
			t.cost, t.priced = max(total.Amount, 0), true
		}
	}
}

func (t *turn) write(text string) {
	if t.message.Len() > maxMessageText {
		t.showMessage()
	}
	if t.message.Len() == 0 {
		t.outbox.agentWentOn()
	}
	t.wentOn = true
	t.message.Extend(text)
}

// showMessage ends the message that is being written, if there is one.
func (t *turn) showMessage() { t.closing = cmp.Or(t.message.End(), t.closing) }

func (t *turn) endMessage() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showMessage()
}

// showPlan keeps one item up to date. A plan is the agent's own, and holds up no goal.
func (t *turn) showPlan(entries []sdk.PlanEntry) {
	var plan strings.Builder
	for _, entry := range entries {
		mark := "[ ] "
		if entry.Status == sdk.PlanEntryStatusCompleted {
			mark = "[x] "
		}
		plan.WriteString(mark + plaintext.Line(t.redact(entry.Content), tool.MaxTitle) + "\n")
	}
	if t.planID == "" {
		t.planID = t.Host.NewItemID()
	}
	t.Host.Show(protocol.Item{ID: t.planID, Kind: protocol.ItemTool, Tool: &protocol.ToolStep{
		Name: "todo", Title: "plan", State: protocol.ToolDone, Output: plaintext.Clip(plan.String(), tool.MaxShown),
	}})
}

// end settles what is still open and books the turn's tokens. The host hears nothing after it.
func (t *turn) end(reported *sdk.Usage) (closing string, cost float64) {
	t.cancel()
	t.requests.Lock()
	defer t.requests.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	t.showMessage()
	for _, c := range t.calls {
		if !c.refused {
			c.output += "\n" + unfinishedNote
		}
		t.report(c, protocol.ToolFailed)
	}
	// Without counts, the size of the context is the least that the turn can have used.
	usage := protocol.Usage{Requests: 1, InputTokens: t.contextTokens, Unpriced: !t.priced, Estimated: reported == nil}
	if reported != nil {
		usage.InputTokens, usage.OutputTokens = reported.InputTokens, reported.OutputTokens
		usage.CacheReadTokens, usage.CacheWriteTokens = valueOf(reported.CachedReadTokens), valueOf(reported.CachedWriteTokens)
	}
	t.Host.Spent(usage)
	return t.closing, t.cost
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
