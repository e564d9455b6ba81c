// Package store keeps goals and sessions on disk, under GOALPOST_HOME.
//
// Files are replaced whole or appended to, so a kill at any moment leaves them readable. Any
// process may read; only the holder of a session's lock writes that session and its goal.
package store

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Version is the first version of every format in this package.
const Version = 1

// Home is the path of GOALPOST_HOME.
type Home string

// NewID returns an id for a goal or a session: ten random lower-case letters and digits.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// validID reports whether text could be an id or a prefix of one, and so is safe in a path.
func validID(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// GoalDir returns a goal's directory.
func (h Home) GoalDir(id string) string { return filepath.Join(string(h), "goals", id) }

// SessionDir returns a session's directory.
func (h Home) SessionDir(id string) string { return filepath.Join(string(h), "sessions", id) }

// ProjectDir returns the directory for what belongs to one working tree.
func (h Home) ProjectDir(root string) string {
	return filepath.Join(string(h), "projects", fmt.Sprintf("%x", sha256.Sum256([]byte(h.relativeRoot(root))))[:16])
}

// CheckpointDir returns the object store of a project and its background runs.
func (h Home) CheckpointDir(project string) string {
	return filepath.Join(h.ProjectDir(project), "checkpoints")
}

// HideFromGit keeps a home that lies inside a project out of `git status`.
func (h Home) HideFromGit() error {
	path := filepath.Join(string(h), ".gitignore")
	if info := stamp(path).info; info != nil && info.Size() > 0 {
		return nil
	}
	return appendFile(path, "*\n")
}

// ErrNotFound is wrapped by the error for a goal or session that does not exist.
var ErrNotFound = errors.New("not found")
