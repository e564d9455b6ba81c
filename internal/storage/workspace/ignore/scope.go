// Package ignore decides which files git would list, without running git and without writing to a
// repository. It has its own matcher because go-git's differs from git's on "**", negated classes,
// escapes and a negated folder's contents.
package ignore

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// FileName is the name of the file that holds a folder's rules.
const FileName = ".gitignore"

// MaxFileSize is the size of the largest file of rules that is read.
const MaxFileSize = 8 << 20

// Rules are the patterns of one file.
type Rules struct {
	patterns []pattern
	sum      uint64
}

type pattern struct {
	glob, folded string
	// tail is how many bytes at the end of glob are literal. Comparing them settles most names.
	tail                          int
	negated, folderOnly, anchored bool
}

// Parse reads a file in the format of .gitignore.
func Parse(data []byte) *Rules {
	text := strings.TrimPrefix(string(data), "\uFEFF")
	rules := &Rules{sum: digest(0, text)}
	for line := range strings.Lines(text) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.folderOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.glob = strings.TrimPrefix(line, "/")
		p.folded = fold(p.glob)
		p.tail = len(p.glob) - 1 - strings.LastIndexAny(p.glob, `*?[]\/`)
		rules.patterns = append(rules.patterns, p)
	}
	return rules
}

// trimSpaces removes trailing spaces but for one that a backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// fold lowers ASCII letters only, as git does.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c - 'A' + 'a'
		}
	}
	return string(folded)
}

// digest is the same in every process, since keys are stored.
func digest(seed uint64, text string) uint64 {
	h := fnv.New64a()
	h.Write(strconv.AppendUint(make([]byte, 0, 16), seed, 16))
	h.Write([]byte(text))
	return h.Sum64()
}

// A Scope is all the rules that apply in one folder. The zero Scope has none, and cannot
// answer Tracked.
type Scope struct {
	repo *Repository
	// path leads from the top of the repository to the folder. It is empty or ends in a slash.
	path  string
	layer *layer
	// buried is true within an ignored folder, where no rule can bring a file back.
	buried     bool
	ignoreCase bool
	key        uint64
}

// A layer is one file of rules over those that it overrides.
type layer struct {
	rules *Rules
	base  int // the length of the path of the file's folder
	outer *layer
}

// Key differs between two scopes of one folder if Matches may answer differently.
func (s Scope) Key() uint64 { return s.key }

// With adds the rules of the folder's own .gitignore, which may be nil.
func (s Scope) With(rules *Rules) Scope {
	if rules != nil && !s.buried {
		s.layer = &layer{rules, len(s.path), s.layer}
		s.key = digest(s.key+rules.sum, s.path)
	}
	return s
}

// Enter returns the scope of a subfolder, given what Matches said of it.
func (s Scope) Enter(name string, matches bool) Scope {
	s.path += name + "/"
	if matches {
		s.buried, s.key = true, 1
	}
	return s
}

// Matches reports whether the rules ignore a name in this folder. Git lists it anyway if it is
// tracked.
func (s Scope) Matches(name string, isFolder bool) bool {
	if s.buried || s.layer == nil {
		return s.buried
	}
	path := s.path + name
	if s.ignoreCase {
		path = fold(path)
	}
	for l := s.layer; l != nil; l = l.outer {
		for i := len(l.rules.patterns) - 1; i >= 0; i-- {
			p := &l.rules.patterns[i]
			pattern, text := p.glob, path[len(s.path):]
			if s.ignoreCase {
				pattern = p.folded
			}
			if p.anchored {
				text = path[l.base:]
			}
			if (isFolder || !p.folderOnly) && strings.HasSuffix(text, pattern[len(pattern)-p.tail:]) && glob(pattern, 0, text) == matched {
				return !p.negated
			}
		}
	}
	return false
}

// Tracked reports whether the index lists a file of this folder, or anything in a subfolder.
func (s Scope) Tracked(name string, isFolder bool) bool {
	path := s.path + name
	if isFolder {
		path += "/"
	}
	_, found := slices.BinarySearch(s.repo.tracked, s.repo.pathKey([]byte(path)))
	return found
}
