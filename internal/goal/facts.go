package goal

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// Facts returns what stands against completion whatever the checks or any model say, a sentence each.
func (s *State) Facts() []string {
	if s.Verify == protocol.VerifyReport {
		return nil
	}
	var facts []string
	add := func(fact string, items []string) {
		if len(items) > 0 {
			facts = append(facts, fact+": "+list(items)+".")
		}
	}
	var weakenings []string
	for _, change := range s.Weakenings() {
		weakenings = append(weakenings, describe.TestChange(change))
	}
	add("The locked criteria were altered and have been put back", s.Evidence.Restored)
	add("Existing tests no longer hold", weakenings)
	add("The project's checks have new failures", s.Evidence.Regressions())
	add("No passing check has run since these files changed", s.Evidence.Unverified)
	add("To-dos are still open", s.OpenItems)
	return facts
}

// TestChanges returns every change to an existing test, with the user's allowances marked.
func (s *State) TestChanges() []protocol.TestChange {
	changes := slices.Clone(s.Evidence.TestChanges)
	for i, change := range changes {
		changes[i].Allowed = s.Allows(change.Path) || slices.Contains(s.AllowedChanges, change.Key) ||
			change.Kind == protocol.TestExpectsOld && anyCovers(s.ApprovedGlobs, change.Path)
	}
	return changes
}

// Allows reports whether the user lets the work weaken or remove the tests in a file.
func (s *State) Allows(file string) bool { return anyCovers(s.AllowedGlobs, file) }

func anyCovers(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return covers(glob, file) })
}

// Weakenings returns the changes that weaken existing tests and that the user has not allowed.
func (s *State) Weakenings() []protocol.TestChange {
	return slices.DeleteFunc(s.TestChanges(), func(change protocol.TestChange) bool {
		return !change.Weakens || change.Allowed
	})
}

// covers reads a glob as an ignore file would: without a slash it applies at any depth, and a
// folder stands for everything in it.
func covers(glob, file string) bool {
	if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
		glob = "**/" + glob
	}
	glob = path.Clean(glob)
	return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
}

// list joins the first items and counts the rest.
func list(items []string) string { return strings.Join(describe.First(items, 10), "; ") }
