package permit

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// substitution stands for the output of a command. Where that becomes part of a script, the
	// script has spliced in its place.
	substitution, spliced = "$(…)", "$()"
	// piped stands for the path of <(command), and item for what find or xargs fills in.
	piped, item = "<(:)", "${_item}"
	// settings stands for output that is known to be a tool's settings for eval.
	settings = "$_settings"
	// fieldBreak is where an unquoted value splits into words.
	fieldBreak = "\x00\x01"

	maxValueBytes = 16 << 10
	maxBraceWords = 64
	// wordWork is what a word costs beyond its bytes, since it may be a path to look up.
	wordWork = 64
)

// fields expands a command's words as far as can be known.
func (r *reader) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		for _, word := range r.braces(word) {
			pieces := strings.Split(r.expand(word, true), fieldBreak)
			if len(pieces) > 1 {
				pieces = slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" })
			}
			fields = append(fields, pieces...)
		}
	}
	return fields
}

func (r *reader) braces(word *syntax.Word) (words []*syntax.Word) {
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if !syntax.SplitBraces(split) {
		return []*syntax.Word{word}
	}
	for word, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(words) == maxBraceWords {
			return append(words, &syntax.Word{Parts: []syntax.WordPart{&syntax.CmdSubst{}}})
		}
		words = append(words, word)
	}
	return words
}

func (r *reader) word(word *syntax.Word) string { return r.expand(word, false) }

func (r *reader) assigned(assign *syntax.Assign) string {
	if assign.Append {
		return r.values[assign.Name.Value] + r.word(assign.Value)
	}
	return r.word(assign.Value)
}

func (r *reader) expand(word *syntax.Word, split bool) string {
	if word == nil {
		return ""
	}
	var text strings.Builder
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value := part.Value
			if i == 0 && (value == "~" || strings.HasPrefix(value, "~/")) {
				text.WriteString(cmp.Or(r.values["HOME"], "~"))
				value = value[1:]
			}
			text.WriteString(unescape(value, ""))
		case *syntax.SglQuoted:
			value := part.Value
			if part.Dollar {
				value, _ = expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
			}
			text.WriteString(written(value))
		case *syntax.DblQuoted:
			text.WriteString(r.quotedParts(part.Parts, "$`\"\\"))
		default:
			value := r.value(part)
			if split && !isUnknown(value) && (value == "" || strings.ContainsAny(value, " \t\n")) {
				value = strings.Join(strings.Fields(value), fieldBreak) + fieldBreak
			}
			text.WriteString(value)
		}
	}
	r.spend(text.Len() + wordWork)
	return text.String()
}

func (r *reader) document(body *syntax.Word) string {
	if body == nil {
		return ""
	}
	return r.quotedParts(body.Parts, "$`\\")
}

func (r *reader) quotedParts(parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(unescape(lit.Value, escapable))
		} else {
			text.WriteString(r.value(part))
		}
	}
	return text.String()
}

// unescape removes backslashes before the escapable bytes, or before any if there is no list.
func unescape(text, escapable string) string {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			return plain.String() + text
		}
		if plain.WriteString(before); escapable != "" && !strings.Contains(escapable, after[:1]) {
			plain.WriteByte('\\')
		}
		plain.WriteByte(after[0])
		text = after[1:]
	}
}

// value returns the best guess at an expansion.
func (r *reader) value(part syntax.WordPart) (value string) {
	r.assumed = true
	if !r.spend(0) {
		return unknown
	}
	defer func() { r.spend(len(value)) }()
	switch part := part.(type) {
	case *syntax.CmdSubst:
		if len(part.Stmts) == 0 {
			return unknown + spliced
		}
		return strings.TrimRight(r.output(part.Stmts, unknown+substitution), "\n")
	case *syntax.ProcSubst:
		if r.output(part.Stmts, "") == unknown+settings {
			return unknown + settings
		}
		return unknown + piped
	case *syntax.ParamExp:
		if part.Param == nil {
			break
		}
		name, text := part.Param.Value, r.text(part)
		value, known := r.values[name]
		if name == "PWD" {
			value, known = r.dir, r.dir != ""
		}
		hasDefault := part.Exp != nil && (part.Exp.Op == syntax.DefaultUnset || part.Exp.Op == syntax.DefaultUnsetOrNull)
		switch {
		case known && (hasDefault || text == "$"+name || text == "${"+name+"}"):
			return value
		case hasDefault:
			return r.word(part.Exp.Word)
		}
		return unknown + text
	}
	return unknown + r.text(part)
}

// output returns what a command prints if that is plain to see, and otherwise the fallback.
func (r *reader) output(stmts []*syntax.Stmt, fallback string) string {
	if len(stmts) != 1 {
		return fallback
	}
	call, ok := stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return fallback
	}
	words := r.fields(call.Args)
	if len(words) == 0 {
		return fallback
	}
	args := words[1:]
	switch name := programName(words[0]); {
	case name == "echo":
		return strings.Join(afterOptions(args, ""), " ")
	case name == "pwd" && r.dir != "":
		return r.dir
	case name == "which" && len(args) == 1, name == "command" && len(args) == 2 && args[0] == "-v":
		return args[len(args)-1]
	case name == "cat" && len(args) == 0 && len(stmts[0].Redirs) == 1 && stmts[0].Redirs[0].Hdoc != nil:
		return r.document(stmts[0].Redirs[0].Hdoc)
	case oneOf(name, "pyenv rbenv nodenv fnm mise direnv brew opam conda mamba micromamba poetry ssh-agent"),
		name == "go" && len(args) > 0 && args[0] == "env":
		return unknown + settings
	}
	return fallback
}
