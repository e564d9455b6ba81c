package testside

import (
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/sergi/go-diff/diffmatchpatch"

	"goalpost/internal/text/lazy"
)

type language int

// The languages up to shell are run from their source.
const (
	none language = iota
	python
	javascript
	otherScript
	shell
	golang
	rust
	otherCompiled
)

func (l language) isScript() bool { return l <= shell }

func languageOf(name string) language {
	switch strings.TrimPrefix(path.Ext(name), ".") {
	case "py", "pyi":
		return python
	case "js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "vue", "svelte":
		return javascript
	case "rb", "pl", "pm", "t", "php", "lua", "tcl", "ex", "exs", "r", "R", "jl", "awk", "feature", "sql":
		return otherScript
	case "sh", "bash", "zsh", "bats":
		return shell
	case "go":
		return golang
	case "rs":
		return rust
	case "java", "kt", "scala", "groovy", "cs", "fs", "swift", "c", "cc", "cpp", "cxx", "h", "hpp", "m", "dart", "zig", "hs",
		"ml", "clj", "erl":
		return otherCompiled
	}
	return none
}

type kind int

const (
	sign kind = iota
	name
	literal
)

// A token is a name, a literal or a sign. All strings are spelled with double quotes.
type token struct {
	kind kind
	text string
	// at and end are offsets in the text, and line counts from 0.
	at, end, line int
}

func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

const (
	quoted = `"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|`
	rest   = `\d[\w.]*|[\pL_$][\pL\pN_$]*|[=!]==?|[<>:=-]=|[-=]>|&&|\|\||::|\S`
)

var (
	hashTokens  = lazy.Regexp(`#.*|'''(?s:.*?)'''|'(?:\\.|[^'\\\n])*'|` + quoted + rest)
	slashTokens = lazy.Regexp(`//.*|/\*(?s:.*?)\*/|'(?:\\.|[^'\\\n])*'|\x60[^\x60]*\x60|` + quoted + rest)
	rustTokens  = lazy.Regexp(`//.*|/\*(?s:.*?)\*/|'(?:\\.[^']*|[^'\\\n])'|r##"(?s:.*?)"##|r#"(?s:.*?)"#|r"[^"]*"|"(?s:\\.|[^"\\])*"|` + rest)
)

// scan returns a text's tokens without its comments. It knows just enough of any language for that.
func scan(text string, l language) (tokens []token) {
	pattern, comment := slashTokens(), "/"
	switch l {
	case rust:
		pattern = rustTokens()
	case python, otherScript, shell:
		pattern, comment = hashTokens(), "#"
	}
	line, counted := 0, 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		line, counted = line+strings.Count(text[counted:at[0]], "\n"), at[0]
		t := token{sign, text[at[0]:at[1]], at[0], at[1], line}
		switch first := []rune(t.text[:min(len(t.text), 4)])[0]; {
		case string(first) == comment && (comment == "#" || len(t.text) > 1):
			continue
		case len(t.text) > 1 && strings.ContainsAny(t.text[len(t.text)-1:], "\"'`#"):
			t.kind, t.text = literal, `"`+strings.Trim(t.text, "\"'`")+`"`
		case unicode.IsDigit(first):
			t.kind = literal
		case unicode.IsLetter(first) || first == '_' || first == '$':
			t.kind = name
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// A stretch is the items from start up to end.
type stretch struct{ start, end int }

func (s stretch) len() int { return s.end - s.start }

// A hunk is a stretch of an old list and what stands in its place in a new one.
type hunk struct {
	old, now stretch
	same     bool
}

// compare divides two lists into hunks, which are by turns the same and different.
func compare(old, now []string) (hunks []hunk) {
	ids := map[string]rune{}
	encode := func(items []string) []rune {
		runes := make([]rune, len(items))
		for i, item := range items {
			if ids[item] == 0 {
				ids[item] = rune(0x10000 + len(ids)) // past the surrogates, which a string cannot hold
			}
			runes[i] = ids[item]
		}
		return runes
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Second // after which a longer diff is still right
	var at hunk
	for _, d := range differ.DiffMainRunes(encode(old), encode(now), false) {
		size, same := len(d.Text)/4, d.Type == diffmatchpatch.DiffEqual
		if len(hunks) == 0 || same || at.same {
			at = hunk{stretch{at.old.end, at.old.end}, stretch{at.now.end, at.now.end}, same}
			hunks = append(hunks, at)
		}
		if d.Type != diffmatchpatch.DiffInsert {
			at.old.end += size
		}
		if d.Type != diffmatchpatch.DiffDelete {
			at.now.end += size
		}
		hunks[len(hunks)-1] = at
	}
	return hunks
}

func linesOf(text string) []string { return strings.SplitAfter(text, "\n") }

// Lines returns the lines that the change takes out of the file, and those that it puts in.
func (f *File) Lines() (removed, added []string) {
	old, now := linesOf(f.before()), linesOf(f.now())
	for _, h := range compare(old, now) {
		if !h.same {
			removed, added = append(removed, old[h.old.start:h.old.end]...), append(added, now[h.now.start:h.now.end]...)
		}
	}
	return removed, added
}

// Carry makes in base the edits that lead from before to after, but for those to lines that base lacks.
func Carry(base, before, after string) string {
	baseLines, old, now := linesOf(base), linesOf(before), linesOf(after)
	shared := compare(old, baseLines)
	var carried []string
	done := 0
	for _, edit := range compare(old, now) {
		for _, h := range shared {
			if shift := h.now.start - h.old.start; !edit.same && h.same && h.old.start <= edit.old.start && edit.old.end <= h.old.end {
				carried = append(append(carried, baseLines[done:edit.old.start+shift]...), now[edit.now.start:edit.now.end]...)
				done = edit.old.end + shift
				break
			}
		}
	}
	return strings.Join(append(carried, baseLines[done:]...), "")
}

// EditAfter returns the first edit to the file that takes something out at or after a phrase: the part of
// its lines that differs, as it was and as it is.
func (f *File) EditAfter(phrase string) (was, now string) {
	before, after := f.Texts()
	old, lines := linesOf(before), linesOf(after)
	first := strings.Count(before[:max(strings.Index(before, phrase), 0)], "\n")
	for _, h := range compare(old, lines) {
		if h.same || h.old.len() == 0 || h.old.end <= first {
			continue
		}
		a := strings.Fields(strings.Join(old[h.old.start:h.old.end], ""))
		b := strings.Fields(strings.Join(lines[h.now.start:h.now.end], ""))
		for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for len(a) > 1 && len(b) > 1 && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		return strings.Join(a, " "), strings.Join(b, " ")
	}
	return "", ""
}
