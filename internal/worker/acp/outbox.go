package acp

import (
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/text/plaintext"
)

// outbox keeps what the host has given once, during one prompt, until the agent's model is known to have
// read it. An agent drops the messages that it has queued when its turn is cancelled or it is killed.
type outbox struct {
	// store records that all that the host has handed over is either read or in unread.
	store func(unread string)

	mu       sync.Mutex
	messages []*outgoing
	// begun is true once the agent has shown that it has the prompt, and filling counts the calls of fill under
	// way. Nothing is stored before the one or during the other, so the host still has all that a kill would lose.
	begun   bool
	filling int
	stored  *string
}

type outgoing struct {
	text  string
	stage stage
}

// stage is how far a message has come.
type stage int

const (
	unsent stage = iota
	sending
	// sent has reached the agent. It is due once a tool call has ended since, as the next model
	// request then holds it, and read once the agent goes on from there.
	sent
	due
)

func (o *outbox) change(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	if unread := joined(o.messages); o.begun && o.filling == 0 && (o.stored == nil || *o.stored != unread) {
		o.stored = &unread
		o.store(unread)
	}
}

func joined(messages []*outgoing) (text string) {
	for _, m := range messages {
		text = plaintext.Paragraphs(text, m.text)
	}
	return text
}

// advance moves the messages at one stage to the next, and returns them.
func (o *outbox) advance(from stage) (moved []*outgoing) {
	for _, m := range o.messages {
		if m.stage == from {
			m.stage, moved = from+1, append(moved, m)
		}
	}
	return moved
}

func (o *outbox) drop(read func(*outgoing) bool) { o.messages = slices.DeleteFunc(o.messages, read) }

// fill adds what it takes from the host.
func (o *outbox) fill(take func() string) {
	o.change(func() { o.filling++ })
	text := take()
	o.change(func() {
		if o.filling--; text != "" {
			o.messages = append(o.messages, &outgoing{text: text})
		}
	})
}

// send offers all that is unsent, if there is any, to pass, which reports whether the agent took it.
func (o *outbox) send(pass func(text string) bool) {
	var offered []*outgoing
	o.change(func() { offered = o.advance(unsent) })
	reached := unsent
	if len(offered) > 0 && pass(joined(offered)) {
		reached = sent
	}
	o.change(func() {
		for _, m := range offered {
			m.stage = reached
		}
	})
}

// callEnded takes the result as the agent reports it. A message that it quotes from one of ours is in its history.
func (o *outbox) callEnded(result string) {
	_, carried, _ := strings.Cut(result, steeringHeading)
	o.change(func() {
		o.drop(func(m *outgoing) bool { return m.stage == sent && strings.Contains(carried, m.text) })
		o.advance(sent)
	})
}

func (o *outbox) agentWentOn() {
	o.change(func() {
		o.begun = true
		o.drop(func(m *outgoing) bool { return m.stage == due })
	})
}

// promptEnded returns what is left for the next prompt, and whether the agent is known to have had this one. An agent
// that ends its turn by itself has read all that it took. Nothing is sent or stored afterwards.
func (o *outbox) promptEnded(stop sdk.StopReason) (left string, received bool) {
	o.change(func() {
		o.drop(func(m *outgoing) bool { return stop == sdk.StopReasonEndTurn && m.stage >= sent })
		left, received = joined(o.messages), o.begun || stop != ""
		o.messages, o.begun = nil, false
	})
	return left, received
}
