package store

import (
	"os"
	"path/filepath"
	"strings"
)

func (h Home) authoredPath(sessionID string) string {
	return filepath.Join(h.SessionDir(sessionID), "authored.v1")
}

// AddAuthored notes that a session's worker writes a file with its own tools.
func (h Home) AddAuthored(sessionID, path string) error {
	return appendFile(h.authoredPath(sessionID), "\x00"+path)
}

// Authored returns the paths that AddAuthored was given, with repeats.
func (h Home) Authored(sessionID string) []string {
	data, _ := os.ReadFile(h.authoredPath(sessionID)) // most sessions have none
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}
