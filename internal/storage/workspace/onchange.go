package workspace

import (
	"maps"
	"slices"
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

// listeners are the callers of OnChange.
type listeners struct {
	wake chan struct{}

	mu        sync.Mutex
	callbacks map[*func()]struct{}
	tree      string // of the latest snapshot
	changed   bool   // since the callbacks last ran
	watching  bool
}

// observe learns the result of a snapshot.
func (l *listeners) observe(tree string, watching bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tree != tree && len(l.callbacks) > 0 {
		l.changed = l.tree != ""
		signal(l.wake) // after the first snapshot too, for the events that came during it
	}
	l.tree, l.watching = tree, watching
}

// OnChange calls f soon after the tree's id has changed, until cancel is called; a call under way
// may finish after that. Calls begin after the first snapshot and come from one goroutine, so f
// must not block for long or call Close. While anyone listens, the workspace takes snapshots by
// itself: after the watcher's events or, with no watcher, every second or so.
func (w *Workspace) OnChange(f func()) (cancel func()) {
	l := &w.listeners
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.callbacks == nil {
		l.callbacks = map[*func()]struct{}{}
		if w.alive.Err() == nil {
			w.tasks.Go(w.announceChanges)
		}
	}
	l.callbacks[&f] = struct{}{}
	signal(l.wake)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.callbacks, &f)
	}
}

func (w *Workspace) announceChanges() {
	l := &w.listeners
	for rest := time.Duration(0); w.pause(rest); {
		woken := false
		select {
		case <-l.wake:
			woken = true
		case <-time.After(pollInterval):
		case <-w.alive.Done():
		}
		l.mu.Lock()
		wanted := len(l.callbacks) > 0 && l.tree != "" && (woken || !l.watching)
		l.mu.Unlock()
		if rest = 0; !wanted || !w.pause(debounce) {
			continue
		}
		start := time.Now()
		_, written, err := w.snapshot(w.alive, false)
		rest = min(restFactor*time.Since(start)+time.Duration(written/bytesPerSecond)*time.Second, maxRest)
		l.mu.Lock()
		// On a failure the listeners look for themselves, and so learn its cause.
		due := l.changed || err != nil && w.alive.Err() == nil
		callbacks := slices.Collect(maps.Keys(l.callbacks))
		l.changed = false
		l.mu.Unlock()
		for _, f := range callbacks {
			if due {
				(*f)()
			}
		}
	}
}

// pause waits, and reports whether the workspace is still open.
func (w *Workspace) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-w.alive.Done():
	}
	return w.alive.Err() == nil
}
