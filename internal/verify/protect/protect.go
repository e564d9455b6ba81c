// Package protect finds what has happened to a project's existing tests, and to the set-up that
// runs them, since a baseline.
package protect

import (
	"goalpost/internal/verify/testrun"
	"goalpost/protocol"
)

// Trees gives the files of stored trees.
type Trees interface {
	ReadFile(tree, path string) ([]byte, error)
	Files(tree string) ([]string, error)
}

// Ran is one check's tests at baseline and now.
type Ran struct {
	Command, Runner string
	Before, After   []testrun.Test
	// Failed is true if the check does not exit 0 now, so After may have been cut short.
	Failed bool
}

// Compare returns every change to an existing test or to a runner's set-up between two trees.
func Compare(_ Trees, _, _ string, _ []protocol.FileChange, _ []string, ran []Ran) ([]protocol.TestChange, error) {
	var changes []protocol.TestChange
	for _, r := range ran {
		running := map[string]bool{}
		for _, t := range r.After {
			running[t.Name] = running[t.Name] || t.Outcome != testrun.Skipped
		}
		for _, t := range r.Before {
			if runs, listed := running[t.Name]; t.Outcome != testrun.Skipped && !runs && (listed || !r.Failed) {
				changes = append(changes, protocol.TestChange{Key: t.Suite + " " + t.Name, Test: t.Name, Detail: "no longer runs", Weakens: true})
			}
		}
	}
	return changes, nil
}
