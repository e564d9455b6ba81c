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

// listeners is safe for concurrent use.
type listeners struct {
	mu  sync.Mutex
	set map[Listener]bool
	// leave ends what was begun for the first listener.
	leave context.CancelFunc
}

// add calls first for the first listener. The function that it returns is called when the last has gone.
func (l *listeners) add(listener Listener, first func() context.CancelFunc) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.set) == 0 {
		l.set, l.leave = map[Listener]bool{}, first()
	}
	l.set[listener] = true
}

func (l *listeners) remove(listener Listener) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.set, listener); len(l.set) == 0 && l.leave != nil {
		l.leave()
	}
}

func (l *listeners) clear() {
	l.mu.Lock()
	l.set = nil
	l.mu.Unlock()
	l.remove(nil)
}

func (l *listeners) has(listener Listener) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.set[listener]
}

func (l *listeners) any() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.set) > 0
}

func (l *listeners) each(tell func(Listener)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for listener := range l.set {
		tell(listener)
	}
}
