package shell

import (
	"errors"

	"goalpost/internal/guard/network"
)

// What follows lets the server's own tools share a command's means and limits.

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

// OpenGate returns a way out to the hosts that sandboxed commands may reach. It must be closed.
func (s *Shell) OpenGate() *network.Gate { return s.network().Open(func(string) {}) }

// Allows says what the sandbox lets a command do with an absolute path.
func (s *Shell) Allows(command Command, path string) (read, write bool) {
	scratch, _ := s.TempDir() // a closed Shell has none
	level := s.layout().zones(command, scratch).at(Resolve(path))
	return level != hidden, level == writable
}
