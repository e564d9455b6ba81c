package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// matches reports whether the globs take in a path, or a folder around it. Those that start with "!" take it out again.
func matches(globs []string, name string) (in bool) {
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		if slices.ContainsFunc(upwards(name), func(around string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), around) }) {
			in = !negated
		}
	}
	return in
}

// lists is matches for the path itself.
func lists(globs []string, name string) (in bool) {
	for _, glob := range globs {
		if glob, negated := strings.CutPrefix(glob, "!"); doublestar.MatchUnvalidated(path.Clean(glob), name) {
			in = !negated
		}
	}
	return in
}
