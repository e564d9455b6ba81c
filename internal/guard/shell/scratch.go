package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// maxOverflowFiles is how many overflow files a Shell keeps.
const maxOverflowFiles = 32

// scratch is a Shell's private temporary folder. It holds the overflow files, and is the TMPDIR
// of sandboxed commands.
type scratch struct {
	dir string

	mu       sync.Mutex
	overflow []string // oldest first
}

func newScratch(parent string) (*scratch, error) {
	// The name is short because programs make sockets here, whose paths hold about 100 bytes.
	dir, err := os.MkdirTemp(parent, "gp")
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder for commands: %w", err)
	}
	return &scratch{dir: Resolve(dir)}, nil
}

// ensure brings the folder back if a command or a cleaner has removed it.
func (s *scratch) ensure() error { return os.MkdirAll(s.dir, 0o700) }

func (s *scratch) newOverflowFile() (*os.File, error) {
	file, err := os.CreateTemp(s.dir, "output-*.txt")
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overflow = append(s.overflow, file.Name()); len(s.overflow) > maxOverflowFiles {
		_ = os.Remove(s.overflow[0]) // a command may have done so
		s.overflow = s.overflow[1:]
	}
	return file, nil
}

// Keep stores text as the overflow of a command's output is stored, and returns the file's path.
func (s *Shell) Keep(text string) (path string, err error) {
	if _, err := s.TempDir(); err != nil {
		return "", err
	}
	file, err := s.scratch.newOverflowFile()
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return file.Name(), nil
}

// RemoveAll is os.RemoveAll, even with folders that are closed to their owner, such as a Go module cache.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what matters
		}
		return nil
	})
	return os.RemoveAll(path)
}
