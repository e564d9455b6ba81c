package trial

import (
	"bytes"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A move says that what was at one path is now at another.
type move struct{ from, to string }

// moves redirects paths in text. The first that fits a path counts.
type moves []move

func (m *moves) add(from, to string) {
	*m = append(*m, move{from, to})
	if runtime.GOOS == "windows" { // scripts and quoted strings spell a path in other ways
		doubled := strings.NewReplacer(`\`, `\\`).Replace
		*m = append(*m, move{filepath.ToSlash(from), filepath.ToSlash(to)}, move{doubled(from), doubled(to)})
	}
}

// apply replaces each whole path, or whole start of one, that has moved.
func (m moves) apply(text string) string {
	var out strings.Builder
	done := 0
	for at, next := m.find(text, 0); at >= 0; at, next = m.find(text, done) {
		out.WriteString(text[done:at])
		out.WriteString(next.to)
		done = at + len(next.from)
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// applyToText leaves binary content as it is.
func (m moves) applyToText(content []byte) []byte {
	if bytes.IndexByte(content, 0) >= 0 {
		return content
	}
	return []byte(m.apply(string(content)))
}

// ambiguous reports whether a moved path is as short as /app or /src, which in most files mean
// something else.
func (m moves) ambiguous() bool {
	return slices.ContainsFunc(m, func(one move) bool { return strings.Count(filepath.ToSlash(one.from), "/") < 2 })
}

// recordsProjectPath reports whether a file is one in which an installer notes where the project is.
func recordsProjectPath(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	switch filepath.Base(dir) {
	case ".bin":
		return true
	case "bin", "Scripts":
		return exists(filepath.Join(filepath.Dir(dir), venvFile))
	}
	return isFinder(name) || strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") || name == "direct_url.json"
}

// find returns where the first moved path after start is, or -1.
func (m moves) find(text string, start int) (first int, found move) {
	first = -1
	for _, candidate := range m {
		for from := start; ; {
			at := strings.Index(text[from:], candidate.from)
			if at += from; at < from || first >= 0 && at >= first {
				break
			}
			if end := at + len(candidate.from); startsPath(text[:at]) && (end == len(text) || !inName(text[end])) {
				first, found = at, candidate
				break
			}
			from = at + 1
		}
	}
	return first, found
}

// startsPath reports whether a path can begin after the text: not within a longer one, but after an
// option such as -I.
func startsPath(before string) bool {
	n := len(before)
	if n == 0 || !inName(before[n-1]) && strings.IndexByte("})*", before[n-1]) < 0 {
		return true
	}
	return n >= 2 && before[n-2] == '-' && (n == 2 || !inName(before[n-3]) && before[n-3] != '/')
}

func inName(c byte) bool {
	return c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || strings.IndexByte("_-.+~", c) >= 0
}
