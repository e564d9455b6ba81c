package client

import (
	"context"

	"goalpost/protocol"
)

// Mirror is a client's copy of one session, kept current by events. The zero value has no session.
type Mirror struct {
	Session protocol.Session
	Goal    *protocol.Goal
}

// MirrorOf returns a mirror that starts from a session as the server returned it.
func MirrorOf(session *protocol.Session) Mirror {
	if session == nil {
		return Mirror{}
	}
	return Mirror{Session: *session, Goal: session.Metadata.Goal}
}

// Apply takes in an event, and reports whether it concerns this session.
func (m *Mirror) Apply(event Event) bool {
	next, sessionID := *m, ""
	switch change := event.Params.(type) {
	case protocol.GoalChange:
		next.Goal, sessionID = change.Goal, change.SessionID
	case protocol.SessionChange:
		next.Session, sessionID = change.Session, change.Session.ID
	case protocol.ItemChange:
		sessionID = change.SessionID
	case protocol.TextChunk:
		sessionID = change.SessionID
	}
	if sessionID == "" || sessionID != m.Session.ID {
		return false
	}
	*m = next
	return true
}

// Target names the session in a request.
func (m *Mirror) Target() protocol.Target { return protocol.Target{SessionID: m.Session.ID} }

// Working reports whether anything is under way that an interrupt would stop.
func (m *Mirror) Working() bool {
	return m.Session.Busy || m.Goal != nil && m.Goal.Status == protocol.StatusActive
}

// Wait returns the provider's delay that is being waited out, if there is one.
func (m *Mirror) Wait() *protocol.Wait {
	if m.Goal != nil && m.Goal.Wait != nil {
		return m.Goal.Wait
	}
	return m.Session.Wait
}

// Question is a prompt with what is needed to settle it.
type Question struct {
	protocol.Prompt
	Target protocol.Target
	// OfGoal is true for the goal's stored prompt, and false for one that a turn is waiting on.
	OfGoal bool
}

// Question returns what the user is to be asked next, or nil. A paused goal keeps its prompt for when it is resumed.
func (m *Mirror) Question() *Question {
	switch {
	case len(m.Session.Prompts) > 0:
		return &Question{Prompt: m.Session.Prompts[0], Target: m.Target()}
	case m.Goal != nil && m.Goal.Pending != nil && m.Goal.Status != protocol.StatusPaused:
		return &Question{Prompt: *m.Goal.Pending, Target: m.Target(), OfGoal: true}
	}
	return nil
}

// Answer settles any question but an approval, with a choice's id or in the user's words.
func (c *Client) Answer(ctx context.Context, q *Question, choice, text string) error {
	params := protocol.AnswerParams{Target: q.Target, PromptID: q.ID, Choice: choice, Text: text}
	method := protocol.SessionAnswer.Name
	if q.OfGoal {
		method = protocol.GoalAnswer.Name
	}
	return c.call(ctx, method, params, nil)
}
