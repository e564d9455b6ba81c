package store

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrLocked means that another holder has the lock.
var ErrLocked = errors.New("locked by another process")

// Lock is held by one holder at a time, and is freed by the system when its process dies.
type Lock struct {
	file *flock.Flock
	note string
}

// TryLock takes the lock at path, or returns ErrLocked. The note, kept beside it, tells others
// about the holder. It outlives a holder that was killed, and is never more than a hint.
func TryLock(path string, note any) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := &Lock{file: flock.New(path + ".lock"), note: path + ".json"}
	if held, err := lock.file.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, ErrLocked
	}
	if err := lock.SetNote(note); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// SetNote replaces the lock's note.
func (l *Lock) SetNote(note any) error {
	data, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return os.WriteFile(l.note, data, 0o600)
}

// Release frees the lock.
func (l *Lock) Release() {
	_ = os.Remove(l.note) // a note left behind is only a stale hint
	_ = l.file.Close()
}

func readNote[T any](path string) (note T, found bool) {
	data, err := os.ReadFile(path + ".json")
	return note, err == nil && json.Unmarshal(data, &note) == nil
}

// Owner says how to reach the process that holds a session's lock. The token lives only here, where
// no sandboxed command can read it.
type Owner struct {
	PID     int    `json:"pid"`
	Address string `json:"address"`
	Token   string `json:"token"`
}

// LockSession makes this process the owner of a session.
func (h Home) LockSession(id string, owner Owner) (*Lock, error) {
	return TryLock(filepath.Join(h.SessionDir(id), "owner"), owner)
}

// SessionOwner returns the process that holds a session's lock, or held it when it was killed.
func (h Home) SessionOwner(id string) (Owner, bool) {
	return readNote[Owner](filepath.Join(h.SessionDir(id), "owner"))
}

// LockTree makes a goal the one active goal of a working tree.
func (h Home) LockTree(root, goalID string) (*Lock, error) {
	return TryLock(filepath.Join(h.ProjectDir(root), "active"), goalID)
}

// TreeHolder returns the id of the goal that holds a working tree's lock, or held it when it was killed.
func (h Home) TreeHolder(root string) (string, bool) {
	return readNote[string](filepath.Join(h.ProjectDir(root), "active"))
}
