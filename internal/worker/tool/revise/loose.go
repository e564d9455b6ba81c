// Package revise works out what a model's edit or patch means for a text, although the model may have
// misquoted its white space or punctuation. It does no I/O.
package revise

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Change puts Text in place of the part of a text from Start to End. Its offsets count each line end as one byte.
type Change struct {
	Start, End int
	Text       string
}

// Loosely finds the one place that differs from old only by white space and look-alike characters. The
// change indents the replacement as the text is, and leaves the lines that it does not alter as they are.
func Loosely(text, old, replacement string) (Change, bool) {
	places := loosePlaces(text, old)
	// An edit that is about white space alone would match its own result.
	if len(places) != 1 || fold(old).text == fold(replacement).text {
		return Change{}, false
	}
	return adapt(text, places[0], old, replacement)
}

// folded is a text without what models misquote: blank lines, all spaces that do not part two words, and typography.
type folded struct {
	text string
	// origins has, for each byte, the offset of the character that it came from.
	origins []int
}

func fold(text string) folded {
	var out []byte
	var origins []int
	var last, gap rune
	for at, r := range text {
		switch r = plain(r); r {
		case 0:
		case '\n', ' ':
			if gap != '\n' {
				gap = r
			}
		default:
			if gap == '\n' && last != 0 || gap == ' ' && isWord(last) && isWord(r) {
				out = append(out, byte(gap))
			}
			out, last, gap = utf8.AppendRune(out, r), r, 0
			for len(origins) < len(out) {
				origins = append(origins, at)
			}
		}
	}
	return folded{string(out), origins}
}

// plain returns the character that a model would type for another, or 0 for one that cannot be seen.
func plain(r rune) rune {
	switch {
	case r > ' ' && r < utf8.RuneSelf, r == '\n':
		return r
	case unicode.IsSpace(r):
		return ' '
	case r == utf8.RuneError || unicode.Is(unicode.Cf, r):
		return 0
	case unicode.Is(unicode.Pd, r) || r == '−':
		return '-'
	case strings.ContainsRune("‘’‚‛′", r):
		return '\''
	case strings.ContainsRune("“”„‟″", r):
		return '"'
	}
	return r
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// loosePlaces returns where a text folds to the same as old. None cuts a word, or a line where old has an indent
// or a line end. Each takes in the white space around it as far as old does.
func loosePlaces(text, old string) (places []Change) {
	in, wanted := fold(text), fold(old)
	if wanted.text == "" {
		return nil
	}
	before, after := old[:wanted.origins[0]], old[wanted.end(old, len(wanted.text)):]
	for at := 0; ; at++ {
		next := strings.Index(in.text[at:], wanted.text)
		if next < 0 {
			return places
		}
		at += next
		end := at + len(wanted.text)
		startsLine, endsLine := at == 0 || in.text[at-1] == '\n', end == len(in.text) || in.text[end] == '\n'
		cutsLine := before != "" && !startsLine || strings.Contains(after, "\n") && !endsLine
		if !cutsLine && !cutsWord(in.text, at) && !cutsWord(in.text, end) {
			places = append(places, Change{Start: widenStart(text, in.origins[at], before), End: widenEnd(text, in.end(text, end), after)})
		}
	}
}

// end returns the offset in the original that follows the first so many folded bytes.
func (f folded) end(original string, length int) int {
	_, size := utf8.DecodeRuneInString(original[f.origins[length-1]:])
	return f.origins[length-1] + size
}

func cutsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return isWord(before) && isWord(after)
}

func isBlank(r rune) bool { return plain(r) == ' ' || plain(r) == 0 }

func widenStart(text string, start int, space string) int {
	for i, line := range slices.Backward(strings.Split(space, "\n")) {
		if i > 0 || line != "" {
			start = len(strings.TrimRightFunc(text[:start], isBlank))
		}
		if i > 0 {
			start = len(strings.TrimSuffix(text[:start], "\n"))
		}
	}
	return start
}

func widenEnd(text string, end int, space string) int {
	rest := text[end:]
	for line := range strings.Lines(space) {
		trimmed := strings.TrimLeftFunc(rest, isBlank)
		if !strings.HasSuffix(line, "\n") {
			rest = trimmed
		} else if next, ends := strings.CutPrefix(trimmed, "\n"); ends {
			rest = next
		}
	}
	return len(text) - len(rest)
}

// A row is a line that is not blank, with the line ends and blank lines before it. The last row of a
// text has no body: it is only the white space that follows.
type row struct{ lead, indent, body string }

func rows(text string) (all []row) {
	for {
		space := len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return r == '\n' || isBlank(r) }))
		lead := strings.LastIndexByte(text[:space], '\n') + 1
		body, _, _ := strings.Cut(text[space:], "\n")
		if all = append(all, row{text[:lead], text[lead:space], body}); body == "" {
			return all
		}
		text = text[space+len(body):]
	}
}

// adapt completes the change of a place that folds to the same as old.
func adapt(text string, place Change, old, replacement string) (Change, bool) {
	quoted, actual, wanted := rows(old), rows(text[place.Start:place.End]), rows(replacement)
	var indents indentation
	for i, r := range quoted[:len(quoted)-1] {
		// A quotation that starts with a word says nothing of the indentation before it.
		if r.lead+r.indent != "" && !indents.learn(r.indent, actual[i].indent) {
			return Change{}, false
		}
	}
	whole := func(r row) string { return r.indent + r.body }
	var out strings.Builder
	for i, kept := range pairs(quoted, wanted, whole) {
		r := wanted[i]
		if kept >= 0 && r.lead == quoted[kept].lead {
			r.lead = actual[kept].lead
		}
		if r.lead+r.indent != "" && r.body != "" {
			var ok bool
			if r.indent, ok = indents.convert(r.indent); !ok {
				return Change{}, false
			}
		} else if kept >= 0 {
			r.indent = actual[kept].indent
		}
		if kept >= 0 {
			r.body = actual[kept].body
		}
		out.WriteString(r.lead + r.indent + r.body)
	}
	place.Text = out.String()
	return place, true
}

// pairs returns, for each of the new items, the index of the old one that it repeats, or -1.
func pairs[T any](old, fresh []T, key func(T) string) []int {
	paired := slices.Repeat([]int{-1}, len(fresh))
	first, oldEnd, end := 0, len(old), len(fresh)
	for ; first < min(oldEnd, end) && key(old[first]) == key(fresh[first]); first++ {
		paired[first] = first
	}
	for ; first < min(oldEnd, end) && key(old[oldEnd-1]) == key(fresh[end-1]); oldEnd, end = oldEnd-1, end-1 {
		paired[end-1] = oldEnd - 1
	}
	unclaimed := map[string][]int{}
	for i := first; i < oldEnd; i++ {
		unclaimed[key(old[i])] = append(unclaimed[key(old[i])], i)
	}
	for i := first; i < end; i++ {
		if queue := unclaimed[key(fresh[i])]; len(queue) > 0 {
			paired[i], unclaimed[key(fresh[i])] = queue[0], queue[1:]
		}
	}
	return paired
}
