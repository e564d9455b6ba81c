package acp

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
)

const (
	// methodSteer is the extension with which Claude and Codex take a message in the middle of a turn.
	methodSteer = "_session/steering"
	// steeringHeading comes before a message that follows a command's result. prompts/shell.txt announces it.
	steeringHeading = "[Message from Goalpost]"
)

// takesSteering reports whether an agent's answer to initialize offers methodSteer.
func takesSteering(meta sdk.Meta) bool {
	var steering struct{ Supported bool }
	_ = json.Unmarshal(meta["steering"], &steering) // Any other shape offers nothing.
	return steering.Supported
}

// outbox keeps what the host has given once until the agent's model is known to have read it. An
// agent drops the messages that it has queued when its turn is cancelled.
type outbox struct {
	mu     sync.Mutex
	unsent string
	// sent has reached the agent. It is due once a tool call has ended since, as the next model
	// request then holds it, and read once the agent goes on from there.
	sent, due string
}

func (o *outbox) change(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

func (o *outbox) add(text string) {
	o.change(func() { o.unsent = plaintext.Paragraphs(o.unsent, text) })
}

// take returns all that is unsent, which the caller must now send or give back.
func (o *outbox) take() (text string) {
	o.change(func() { text, o.unsent = o.unsent, "" })
	return text
}

func (o *outbox) giveBack(text string) {
	o.change(func() { o.unsent = plaintext.Paragraphs(text, o.unsent) })
}

func (o *outbox) markSent(text string) {
	o.change(func() { o.sent = plaintext.Paragraphs(o.sent, text) })
}

func (o *outbox) callEnded() {
	o.change(func() { o.due, o.sent = plaintext.Paragraphs(o.due, o.sent), "" })
}

func (o *outbox) agentWentOn() { o.change(func() { o.due = "" }) }

// promptEnded returns what is left for the next prompt. An agent that ends its turn by itself has read all that it took.
func (o *outbox) promptEnded(stop sdk.StopReason) (left string) {
	o.change(func() {
		if left = o.unsent; stop != sdk.StopReasonEndTurn {
			left = plaintext.Paragraphs(o.due, o.sent, o.unsent)
		}
	})
	return left
}

// steering returns what the host, and the user, have to say. Images go by their paths.
func (e *external) steering(t *turn) string {
	notes := t.Host.Steering()
	said, attachments := t.Host.Messages()
	attached, _ := tool.Attach(attachments, maxAttachmentText)
	return plaintext.Paragraphs(notes, said+e.Shell.Redact(attached))
}

func (e *external) markSent(t *turn, text string) {
	t.outbox.markSent(text)
	_ = e.Memory.Append(worker.Delivery{}) // a failure stops the session
}

// steerUntilEnd passes the host's messages into the prompt under way, for an agent that takes them.
func (e *external) steerUntilEnd(l *link, t *turn) {
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	arrived := t.Host.Arrived()
	for {
		select {
		case <-t.Halt.Done():
			return
		case <-arrived:
			arrived = nil // It stays closed while a message is not ready to be taken.
		case <-tick.C:
			arrived = t.Host.Arrived()
		}
		t.withHost(func() {
			t.outbox.add(e.steering(t))
			if text := t.outbox.take(); text != "" && e.steer(l, t, text) {
				e.markSent(t, text)
			} else {
				t.outbox.giveBack(text)
			}
		})
	}
}

// steer reports whether the agent took a message into its turn.
func (e *external) steer(l *link, t *turn, text string) bool {
	// The answer is needed even if the prompt ends first, or the message might be sent twice.
	patience, cancel := context.WithTimeout(context.Background(), startPatience)
	defer cancel()
	defer context.AfterFunc(t.Halt, func() { time.AfterFunc(cancelGrace, cancel) })()
	answer, err := await(patience, send[struct{ Outcome string }](l, methodSteer, map[string]any{
		"sessionId": l.Session, "prompt": []sdk.ContentBlock{sdk.TextBlock(e.Shell.Secrets().RedactTyped(text))},
		// Without this, an agent that has just ended its turn would start another that nobody watches.
		"_meta": map[string]any{"steering": map[string]string{"idleBehavior": "promptRequired"}},
	}), func() error { return nil })
	return err == nil && answer.Outcome == "injected"
}

// withSteering adds the unsent messages to a command's result, which is the only way into the turn of any other agent.
func (e *external) withSteering(t *turn, result string) string {
	text := t.outbox.take()
	if text == "" {
		return result
	}
	e.markSent(t, text)
	return plaintext.Paragraphs(result, steeringHeading+"\n"+e.Shell.Secrets().RedactTyped(text))
}
