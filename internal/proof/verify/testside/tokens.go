package testside

import (
	"path"
	"strings"
	"unicode"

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
