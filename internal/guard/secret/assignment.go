package secret

import (
	"iter"
	"strings"
)

const (
	maxNameBytes = 100
	// maxValueBytes bounds the search for a value's end.
	maxValueBytes = 4096
)

// assignment is a name with a value in any common syntax: NAME=value, "name": "value", <name>value</name>.
type assignment struct {
	name string
	// start is where the value begins, after its quote if it has one.
	start int
	quote byte
	// literal is true where the syntax is that of data, as in .env, a URL or XML, and not that of code.
	literal bool
}

// assignmentsIn finds what may be assignments. It needs no knowledge of the format, and so works on
// a part of a file, and on lines that grep or diff have put something in front of.
func assignmentsIn(text string) iter.Seq[assignment] {
	return func(yield func(assignment) bool) {
		for at := range len(text) {
			if c := text[at]; c != '=' && c != ':' && c != '>' {
				continue
			}
			if a, ok := assignmentAt(text, at); ok && !yield(a) {
				return
			}
		}
	}
}

func assignmentAt(text string, sign int) (a assignment, ok bool) {
	end := len(strings.TrimRight(text[:sign], " \t\"'\\]"))
	begin := end
	for begin > 0 && end-begin < maxNameBytes && (isWordByte(text[begin-1]) || text[begin-1] == '.') {
		begin--
	}
	lead := byte('\n')
	if begin > 0 {
		lead = text[begin-1]
	}
	if begin == end || text[sign] == '>' && lead != '<' {
		return a, false
	}
	a.name, a.start = text[begin:end], sign+1
	if rest := text[a.start:]; strings.HasPrefix(rest, "= ") || strings.HasPrefix(rest, "> ") { // :=, == and =>
		a.start++
	}
	a.start = len(text) - len(strings.TrimLeft(text[a.start:], " \t"))
	tight := text[sign] == '=' && end == sign && a.start == sign+1
	a.literal = text[sign] == '>' || tight && (!hasByte(a.name, isLower) || strings.IndexByte("?&;:", lead) >= 0 || a.name[0] == '-')
	if strings.HasPrefix(text[a.start:], `\"`) { // JSON within a string
		a.start++
	}
	if a.start < len(text) && strings.IndexByte("\"'`", text[a.start]) >= 0 {
		a.quote, a.start = text[a.start], a.start+1
	}
	// A colon with nothing after it joins the parts of an address.
	return a, a.start < len(text) && (text[sign] != ':' || a.start > sign+1 || end < sign || lead == '\n')
}

// word returns the place of the value up to the first byte that code or a URL would end it with.
func (a assignment) word(text string) span {
	if scheme, _, ok := strings.Cut(text[a.start:min(a.start+len("bearer "), len(text))], " "); ok && isScheme(scheme) {
		a.start += len(scheme) + 1
	}
	rest := text[a.start:min(a.start+maxValueBytes, len(text))]
	ends := " \t\r\n\"'`\\<,;&)]}"
	if a.quote != 0 {
		ends = " \t\r\n\\" + string(a.quote)
	}
	if length := strings.IndexAny(rest, ends); length >= 0 {
		rest = rest[:length]
	}
	return span{a.start, a.start + len(rest)}
}

// readings returns what the value may be in a file of settings, whose formats differ on where it ends.
func (a assignment) readings(text string) []string {
	rest := text[a.start:min(a.start+maxValueBytes, len(text))]
	for i := 0; a.quote != 0 && i < len(rest); i++ {
		if rest[i] == a.quote {
			return []string{rest[:i]}
		} else if rest[i] == '\\' && a.quote == '"' {
			i++
		}
	}
	for _, end := range []string{"\n", " #", "</"} {
		rest, _, _ = strings.Cut(rest, end)
	}
	if word, more, ok := strings.Cut(rest, " "); ok && (isDistinctive(word) || strings.Contains(more, "=")) {
		return []string{rest, strings.TrimSuffix(word, ";")}
	}
	return []string{rest}
}
