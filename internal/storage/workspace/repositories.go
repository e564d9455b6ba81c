package workspace

import (
	"os"
	"path/filepath"
	"sync"

	"goalpost/internal/storage/workspace/ignore"
)

// repositories remembers the git repositories that bear on the working tree. Their files are not
// watched, so each snapshot checks the few that matter.
type repositories struct {
	root   string
	getenv func(string) string
	outer  *ignore.Repository

	mu     sync.Mutex
	nested map[string]*ignore.Repository
}

// refresh reads again what is stale, and reports whether that may change which files count.
func (r *repositories) refresh() (changed bool) {
	if old := r.outer; old == nil || old.Stale() {
		r.outer = ignore.Around(r.root, r.getenv)
		changed = old == nil || !old.Equal(r.outer)
	}
	for path, old := range r.nested {
		if old.Stale() {
			delete(r.nested, path)
			_, err := os.Lstat(filepath.Join(r.root, path, gitName))
			changed = err != nil || !old.Equal(r.nestedAt(path)) || changed
		}
	}
	return changed
}

// nestedAt returns the repository of a folder that has a .git.
func (r *repositories) nestedAt(path string) *ignore.Repository {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nested == nil {
		r.nested = map[string]*ignore.Repository{}
	}
	if r.nested[path] == nil {
		r.nested[path] = ignore.At(filepath.Join(r.root, path), r.getenv)
	}
	return r.nested[path]
}
