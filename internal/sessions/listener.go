package sessions

import (
	"context"
	"sync"

	"goalpost/protocol"
)

// Listener hears of a session's changes, in order. Its methods must not block or call the session.
type Listener interface {
	GoalChanged(protocol.GoalChange)
	SessionChanged(protocol.SessionChange)
	ItemChanged(protocol.ItemChange)
	Streamed(protocol.TextChunk)
}

// client is a host's one client, for as long as it has a session open. It is safe for concurrent use.
type client struct {
	mu       sync.Mutex
	listener Listener
	unfollow context.CancelFunc
}

func (c *client) open(listener Listener, unfollow context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listener, c.unfollow = listener, unfollow
}

func (c *client) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener != nil {
		c.listener = nil
		c.unfollow()
	}
}

func (c *client) listens() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listener != nil
}

func (c *client) tell(news func(Listener)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener != nil {
		news(c.listener)
	}
}
