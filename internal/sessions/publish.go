package sessions

import (
	"context"
	"time"

	"goalpost/protocol"
)

// Listener hears of a session's changes, in order. Its methods must not block or call the session.
type Listener interface {
	GoalChanged(protocol.GoalChange)
	SessionChanged(protocol.SessionChange)
	ItemChanged(protocol.ItemChange)
	Streamed(protocol.TextChunk)
}

type audience struct {
	listeners map[Listener]bool
	// leave ends the following of other processes and of the working tree.
	leave context.CancelFunc
	seq   int64
}

func (a *audience) dismiss() {
	if a.leave != nil {
		a.leave()
	}
	a.listeners, a.leave = nil, nil
}

// Listen sends the session's changes to a listener from now on, whichever process makes them.
func (s *Session) Listen(listener Listener) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.audience.listeners[listener] {
		return nil
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	if s.audience.listeners == nil {
		ctx, cancel := context.WithCancel(s.host.ctx)
		s.audience.listeners, s.audience.leave = map[Listener]bool{}, cancel
		s.host.background.Go(func() { s.follow(ctx) })
	}
	s.audience.listeners[listener] = true
	return nil
}

// Unlisten ends a listener's notifications.
func (s *Session) Unlisten(listener Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.audience.listeners, listener); len(s.audience.listeners) == 0 {
		s.audience.dismiss()
		s.dropIfUnwatched()
	}
}

func (s *Session) publishGoal() {
	s.armTimeLimit()
	s.armRunLimit()
	if len(s.audience.listeners) == 0 {
		return
	}
	// Seeded by the clock, the number also grows across restarts of the server.
	s.audience.seq = max(s.audience.seq+1, time.Now().UnixMilli())
	change := protocol.GoalChange{SessionID: s.ID, Seq: s.audience.seq, Goal: s.goalView()}
	for listener := range s.audience.listeners {
		listener.GoalChanged(change)
	}
}

func (s *Session) publishSession() {
	for listener := range s.audience.listeners {
		listener.SessionChanged(protocol.SessionChange{Session: *s.view()})
	}
}

func (s *Session) publishItem(item protocol.Item) {
	for listener := range s.audience.listeners {
		listener.ItemChanged(protocol.ItemChange{SessionID: s.ID, Item: item})
	}
}

func (s *Session) publishText(itemID, text string) {
	for listener := range s.audience.listeners {
		listener.Streamed(protocol.TextChunk{SessionID: s.ID, ItemID: itemID, Text: text})
	}
}
