package permit

import (
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
)

// mayReadHidden reports whether a step may read what the sandbox hides: Goalpost's own files and
// credentials. It may unless each of its words is known and leads neither to those nor above them.
func (e *evaluation) mayReadHidden(s step) bool {
	if s.kind == wrapper || s.kind == command && oneOf(s.program(), ": true false echo printf pwd cd test [ read set sleep") {
		return false
	}
	return s.dir == "" || slices.ContainsFunc(append([]string{"."}, s.words[1:]...), func(word string) bool {
		if isUnknown(word) || len(word) > maxPathBytes {
			return true
		}
		if _, value, found := strings.Cut(word, "="); found && isOption(word) {
			word = value
		} else if at := strings.IndexAny(word, "./"); isOption(word) && at >= 0 && at < len(word)-1 {
			word = word[at:] // as in -f/etc/x; a lone slash is a delimiter
		}
		if wild := strings.IndexAny(word, "*?["); wild >= 0 {
			if strings.Contains(word[wild:], "..") {
				return true
			}
			word, _ = filepath.Split(word[:wild])
		}
		path := shell.Resolve(shell.Absolute(word, s.dir, ""))
		hidden := e.places.private(path) || e.places.credential(path) || isProcess(path)
		return e.places.isAboveHidden(path) || hidden && innermost(path, e.places.readable...) == ""
	})
}
