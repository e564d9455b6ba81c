package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// lists reports whether the globs take in one of the paths. Those that start with "!" take it out again.
func lists(globs []string, names ...string) (in bool) {
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		if slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), name) }) {
			in = !negated
		}
	}
	return in
}

// matches is lists for a path and the folders around it.
func matches(globs []string, name string) bool { return lists(globs, upwards(name)...) }
