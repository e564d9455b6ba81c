package workspace

import (
	"context"
	"sync"
	"time"
)

const (
	debounce     = 100 * time.Millisecond
	pollInterval = time.Second
	// After a look, rest for restFactor times as long as it took and a second for each
	// bytesPerSecond stored, up to maxRest. A busy file then costs little processor time and disk.
	restFactor     = 20
	bytesPerSecond = 1 << 20
	maxRest        = 30 * time.Second
)

// listeners are the callers of Notify.
type listeners struct {
	wake chan struct{}

	mu       sync.Mutex
	channels map[chan<- struct{}]bool
	tree     string // of the latest snapshot
	changed  bool   // since they were last told
	watching bool
}

// observe learns the result of a snapshot.
func (l *listeners) observe(tree string, watching bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tree != tree && len(l.channels) > 0 {
		l.changed = l.tree != ""
		signal(l.wake) // after the first snapshot too, for the events that came during it
	}
	l.tree, l.watching = tree, watching
}

// Notify sends on c, if there is room, soon after the tree's id has changed, from the first snapshot
// until cancel is called. While anyone listens, the workspace takes snapshots by itself: after the
// watcher's events or, with no watcher, every second or so.
func (w *Workspace) Notify(c chan<- struct{}) (cancel func()) {
	l := &w.listeners
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.channels == nil {
		l.channels = map[chan<- struct{}]bool{}
		if w.alive.Err() == nil {
			w.tasks.Go(w.announceChanges)
		}
	}
	l.channels[c] = true
	signal(l.wake)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.channels, c)
	}
}

func (w *Workspace) announceChanges() {
	l := &w.listeners
	for rest := time.Duration(0); pause(w.alive, rest); {
		woken := false
		select {
		case <-l.wake:
			woken = true
		case <-time.After(pollInterval):
		case <-w.alive.Done():
		}
		l.mu.Lock()
		wanted := len(l.channels) > 0 && l.tree != "" && (woken || !l.watching)
		l.mu.Unlock()
		if rest = 0; !wanted || !pause(w.alive, debounce) {
			continue
		}
		start := time.Now()
		_, written, err := w.snapshot(w.alive, false)
		rest = min(restFactor*time.Since(start)+time.Duration(written/bytesPerSecond)*time.Second, maxRest)
		l.mu.Lock()
		// On a failure the listeners look for themselves, and so learn its cause.
		if l.changed || err != nil && w.alive.Err() == nil {
			for c := range l.channels {
				signal(c)
			}
		}
		l.changed = false
		l.mu.Unlock()
	}
}

// pause waits, and reports whether the context still lasts.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
