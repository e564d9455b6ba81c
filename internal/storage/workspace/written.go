package workspace

import (
	"path/filepath"

	"goalpost/internal/storage/workspace/disk"
)

// Written makes the next snapshot look at paths that may have been written in ways that the watcher
// cannot see, such as through a memory map.
func (w *Workspace) Written(paths []string) {
	if len(paths) == 0 {
		return
	}
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	if wt := w.watcher; wt != nil {
		wt.mu.Lock()
		defer wt.mu.Unlock()
		for _, path := range paths {
			wt.changed(path)
		}
	}
}

// Linked reports whether a file has another name, under which it could be written.
func (w *Workspace) Linked(path string) bool { return disk.Linked(filepath.Join(w.root, path)) }
