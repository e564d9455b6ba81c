package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"goalpost/internal/storage/workspace/disk"
)

// markerTimeout is how long events may lag before the watcher is thought broken.
const markerTimeout = 5 * time.Second

// A hint says where in a folder something may have changed.
type hint struct {
	changed bool // in the folder itself
	below   map[string]*hint
}

// names returns the subfolders that have hints. A nil hint has none.
func (h *hint) names() map[string]*hint {
	if h == nil {
		return nil
	}
	return h.below
}

// mark notes a change in the folder at path.
func (h *hint) mark(path string) {
	if path == "" {
		h.changed = true
		return
	}
	name, rest, _ := strings.Cut(path, "/")
	if h.below == nil {
		h.below = map[string]*hint{}
	}
	if h.below[name] == nil {
		h.below[name] = new(hint)
	}
	h.below[name].mark(rest)
}

// A watcher turns file events into hints. Whenever it is in doubt it declares itself lost, and is
// replaced during a full scan.
type watcher struct {
	root     string
	rootInfo fs.FileInfo
	events   *fsnotify.Watcher
	// marker is a watched file with no name. The kernel queues events in order, so when a write to
	// it is reported, all earlier writes have been.
	marker  *os.File
	arrived chan struct{}
	stopped chan struct{}

	mu      sync.Mutex
	watched map[string]bool
	hints   *hint
	// followed are the ignored paths whose changes are wanted, and dirty those that have had some.
	followed, dirty map[string]bool
	lost            bool
	refused         bool // a folder could not be watched, as at the system's limit
}

// collectHints returns where the tree may have changed since the last call, or nil if anywhere.
func (w *Workspace) collectHints() *hint {
	if w.watcher != nil {
		hints, err := w.watcher.collect()
		if hints != nil {
			return hints
		}
		w.giveUpWatching()
		w.noWatch = err != nil
	}
	if !w.noWatch {
		var err error
		w.watcher, err = w.newWatcher()
		w.noWatch = err != nil
	}
	return nil
}

// giveUpWatching releases the watches, which other programs may need.
func (w *Workspace) giveUpWatching() {
	if w.watcher != nil {
		_ = w.watcher.events.Close()
		<-w.watcher.stopped
		_ = w.watcher.marker.Close()
	}
	w.watcher, w.noWatch = nil, true
}

func (w *Workspace) newWatcher() (*watcher, error) {
	marker, err := w.store.CreateTemp()
	if err != nil {
		return nil, err
	}
	defer os.Remove(marker.Name())
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, errors.Join(err, marker.Close())
	}
	if err := events.Add(marker.Name()); err != nil {
		return nil, errors.Join(err, marker.Close(), events.Close())
	}
	rootInfo, _ := os.Stat(w.root) // if it is missing, the scan says so
	wt := &watcher{
		root: w.root, rootInfo: rootInfo, events: events, marker: marker,
		arrived: make(chan struct{}, 1), stopped: make(chan struct{}),
		watched: map[string]bool{}, hints: new(hint), followed: map[string]bool{}, dirty: map[string]bool{},
	}
	go wt.listen(w.listeners.wake)
	return wt, nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (wt *watcher) listen(wake chan<- struct{}) {
	defer close(wt.stopped)
	for {
		select {
		case event, open := <-wt.events.Events:
			switch {
			case !open:
				return
			case event.Name != wt.marker.Name():
				wt.note(event)
				signal(wake)
			case event.Has(fsnotify.Write):
				signal(wt.arrived)
			}
		case _, open := <-wt.events.Errors:
			if !open {
				return
			}
			wt.mu.Lock()
			wt.lost = true
			wt.mu.Unlock()
			signal(wt.arrived) // an overflow may have swallowed the marker
			signal(wake)
		}
	}
}

func (wt *watcher) note(event fsnotify.Event) {
	path := strings.TrimPrefix(strings.TrimPrefix(event.Name, wt.root), "/")
	wt.mu.Lock()
	defer wt.mu.Unlock()
	if wt.watched[path] && event.Has(fsnotify.Rename) {
		wt.lost = true // the watches beneath would go on reporting under their old paths
	}
	if !event.Has(fsnotify.Write) {
		// If it is a folder, it is another one now, or has other permissions.
		delete(wt.watched, path)
	}
	wt.changed(path)
}

// changed is called with mu held.
func (wt *watcher) changed(path string) {
	wt.hints.mark(parent(path))
	for ; path != ""; path = parent(path) {
		if wt.followed[path] {
			wt.dirty[path] = true
		}
	}
}

// follow makes takeDirty report changes at or beneath a path.
func (wt *watcher) follow(path string) {
	if wt != nil {
		wt.mu.Lock()
		defer wt.mu.Unlock()
		wt.followed[path] = true
	}
}

func (wt *watcher) markDirty(path string) {
	if wt != nil {
		wt.mu.Lock()
		defer wt.mu.Unlock()
		wt.dirty[path] = true
	}
}

// takeDirty returns the followed paths that have changed since the last call.
func (wt *watcher) takeDirty() []string {
	if wt == nil {
		return nil
	}
	wt.mu.Lock()
	defer wt.mu.Unlock()
	paths := slices.Collect(maps.Keys(wt.dirty))
	clear(wt.dirty)
	return paths
}

// watch starts to watch a folder, and reports whether it has been watched without a gap since it
// was last scanned. A nil watcher watches nothing.
func (wt *watcher) watch(path string) (already bool) {
	if wt == nil {
		return false
	}
	wt.mu.Lock()
	already, refused := wt.watched[path], wt.refused
	wt.watched[path] = true
	wt.mu.Unlock()
	if already || refused {
		return already
	}
	if err := wt.events.Add(filepath.Join(wt.root, path)); err != nil {
		wt.mu.Lock()
		defer wt.mu.Unlock()
		delete(wt.watched, path)
		// The parent's watch reports when a missing or unreadable folder changes.
		wt.refused = wt.refused || !disk.Vanished(err) && !errors.Is(err, fs.ErrPermission)
	}
	return false
}

func (wt *watcher) exhausted() bool {
	wt.mu.Lock()
	defer wt.mu.Unlock()
	return wt.refused
}

// collect waits for the events of all earlier writes and takes the hints. They are nil if events
// were lost; an error says that a new watcher would do no better.
func (wt *watcher) collect() (*hint, error) {
	if _, err := wt.marker.WriteAt([]byte{0}, 0); err != nil {
		return nil, err
	}
	rootInfo, _ := os.Stat(wt.root)
	select {
	case <-wt.arrived:
	case <-time.After(markerTimeout):
		return nil, os.ErrDeadlineExceeded
	}
	wt.mu.Lock()
	defer wt.mu.Unlock()
	if wt.lost || !wt.watched[""] || !os.SameFile(rootInfo, wt.rootInfo) {
		return nil, nil
	}
	hints := wt.hints
	wt.hints = new(hint)
	return hints, nil
}
