package acp

import (
	"context"
	"encoding/json"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/text/plaintext"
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

// collect puts what the host, and the user, have to say in the turn's outbox. Images go by their paths.
func (e *external) collect(t *turn) {
	t.outbox.fill(func() string {
		notes := t.Host.Steering()
		said, attachments := t.Host.Messages()
		attached, _ := tool.Attach(attachments, maxAttachmentText)
		return plaintext.Paragraphs(notes, said+e.Shell.Redact(attached))
	})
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
			e.collect(t)
			t.outbox.send(func(text string) bool { return e.steer(l, t, text) })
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
	t.outbox.send(func(text string) bool {
		result = plaintext.Paragraphs(result, steeringHeading+"\n"+e.Shell.Secrets().RedactTyped(text))
		return true
	})
	return result
}
