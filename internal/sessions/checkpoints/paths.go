package checkpoints

import (
	"path"
	"path/filepath"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// Paths returns the paths of changes.
func Paths(changes []protocol.FileChange) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	return names
}

// pathSet compares paths as JSON carries them, so that a name that is not UTF-8 still matches after
// it has been through the journal or a client.
type pathSet map[string]bool

func set(paths []string) pathSet { return pathSet{}.add(paths...) }

// databases is set with each file of a SQLite database standing for all of them.
func databases(paths []string) pathSet {
	all := pathSet{}
	for _, path := range paths {
		all.add(workspace.Database(path))
	}
	return all
}

// add returns the set with the paths in it. A nil set gives a new one.
func (p pathSet) add(paths ...string) pathSet {
	if p == nil {
		p = pathSet{}
	}
	for _, path := range paths {
		p[string([]rune(path))] = true
	}
	return p
}

func (p pathSet) has(path string) bool { return p[string([]rune(path))] }

// covers reports whether the set has a path or a folder above it. The root is ".".
func (p pathSet) covers(file string) bool {
	for file != "." && !p.has(file) {
		file = path.Dir(file)
	}
	return p.has(file)
}

func relative(root, path string) (name string, inside bool) {
	name, err := filepath.Rel(root, shell.Absolute(path, root, ""))
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}
