package tool

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"sync"

	"goalpost/internal/guard/shell"
)

var errChanged = errors.New("the file was changed by someone else since you read it, so it was left as it is. " +
	"Read it again, and keep their changes")

// seenFiles remembers what each file held when the model last read or wrote it.
type seenFiles struct {
	mu    sync.Mutex
	files map[string]seenFile // by resolved path
}

type seenFile struct {
	sum  [sha256.Size]byte
	info fs.FileInfo
}

// note records the contents that the model knows.
func (s *seenFiles) note(path string, data []byte) {
	path = shell.Resolve(path)
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]seenFile{}
	}
	s.files[path] = seenFile{sha256.Sum256(data), info}
}

// check returns errChanged if the model knows other contents of a file than these.
func (s *seenFiles) check(path string, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen, ok := s.files[shell.Resolve(path)]; ok && seen.sum != sha256.Sum256(data) {
		return errChanged
	}
	return nil
}

// ownChanges brackets a command of the worker's own, such as a formatter. What it changes is not
// someone else's work, unless they had changed that file before it started.
func (s *seenFiles) ownChanges() (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := map[string]fs.FileInfo{}
	for path, seen := range s.files {
		if unchanged(path, seen.info) {
			current[path] = seen.info
		}
	}
	return func() {
		for path, info := range current {
			if unchanged(path, info) {
				continue
			}
			if data, _, err := load(path); err == nil {
				s.note(path, data)
			}
		}
	}
}

func (s *seenFiles) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = nil
}

func unchanged(path string, before fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(before, now) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}
