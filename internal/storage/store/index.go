package store

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Index is a project's list of goals or sessions, so that finding the newest never reads them all.
// It is a file of ids, one a line, that any process may append to. An id may be stale or repeated.
type Index struct{ path string }

// Goals returns the index of a project's goals.
func (h Home) Goals(project string) Index { return h.index(project, "goals") }

// Sessions returns the index of a project's sessions.
func (h Home) Sessions(project string) Index { return h.index(project, "sessions") }

// Runs returns the index of a project's background runs.
func (h Home) Runs(project string) Index { return h.index(project, "runs") }

func (h Home) index(project, name string) Index {
	return Index{filepath.Join(h.ProjectDir(project), fmt.Sprintf("%s.v%d", name, Version))}
}

// Add makes an id the newest. The leading line end closes a line that a full disk cut short.
func (x Index) Add(id string) error { return appendFile(x.path, "\n"+id) }

// Newest returns each id once, newest first.
func (x Index) Newest() (iter.Seq[string], error) {
	data, err := os.ReadFile(x.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, id := range slices.Backward(strings.Split(string(data), "\n")) {
			if validID(id) && !seen[id] && !yield(id) {
				return
			}
			seen[id] = true
		}
	}, nil
}
