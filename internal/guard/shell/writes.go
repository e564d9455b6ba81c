package shell

import (
	"maps"
	"slices"
	"sync"
)

// maxWrites bounds the paths that are kept between two calls of TakeWrites.
const maxWrites = 200_000

// TakeWrites returns the paths, relative to the project, that commands and background commands may have
// written, made, renamed or removed since the last call. A folder stands for all beneath it, and a
// file is reported when it is opened. complete is false if one of them ran unseen meanwhile.
// Commands in a View, Calls and Programs do not count.
func (s *Shell) TakeWrites() (paths []string, complete bool) { return s.writes.take() }

// writeLog gathers what TakeWrites returns. Its zero value is ready.
type writeLog struct {
	mu     sync.Mutex
	paths  map[string]bool
	missed bool
	unseen int // commands that are running unseen
}

func (w *writeLog) add(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.paths == nil {
		w.paths = map[string]bool{}
	}
	if len(w.paths) < maxWrites {
		w.paths[path] = true
	} else {
		w.missed = true
	}
}

// loseSight records that a command may write anything, until ended is called.
func (w *writeLog) loseSight() (ended func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unseen++
	w.missed = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.unseen--
	}
}

func (w *writeLog) take() (paths []string, complete bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	paths, complete = slices.Sorted(maps.Keys(w.paths)), !w.missed
	w.paths, w.missed = nil, w.unseen > 0
	return paths, complete
}
