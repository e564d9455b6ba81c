package suite

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
)

// A step is one simple command. Its words and assignments are shell text, each in one spelling.
type step struct {
	dir        string
	env, words []string
	// scripted is true if it is part of a package's script.
	scripted bool
}

func (s step) String() string { return strings.Join(slices.Concat(s.env, s.words), " ") }

// links returns the text of each command in a chain such as "a && b". Anything else is one link.
func links(script string) (texts []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return []string{script}
	}
	for _, link := range chain(file.Stmts[0]) {
		texts = append(texts, strings.TrimSuffix(source(script, link), ";"))
	}
	return texts
}

func chain(stmt *syntax.Stmt) []*syntax.Stmt {
	if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt && bare(stmt) {
		return append(chain(both.X), chain(both.Y)...)
	}
	return []*syntax.Stmt{stmt}
}

func bare(stmt *syntax.Stmt) bool { return !stmt.Negated && !stmt.Background && len(stmt.Redirs) == 0 }

func source(script string, node syntax.Node) string {
	return script[node.Pos().Offset():node.End().Offset()]
}

// parse returns the steps of a script that starts in dir, without its changes of folder. exact is
// true if the script does nothing but run them in order until one fails.
func parse(script, dir string) (steps []step, exact bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, false
	}
	exact = len(file.Stmts) == 1 && !slices.ContainsFunc(chain(file.Stmts[0]), func(link *syntax.Stmt) bool {
		_, simple := link.Cmd.(*syntax.CallExpr)
		return !simple || !bare(link)
	})
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		s := step{dir: dir}
		for _, assign := range call.Assigns {
			s.env = append(s.env, source(script, assign))
		}
		for _, word := range call.Args {
			s.words = append(s.words, canonicalWord(script, word))
		}
		switch {
		case len(s.words) == 0:
			exact = false
		case s.words[0] != "cd":
			steps = append(steps, s)
		case len(s.words) == 2 && isRelative(s.words[1]):
			dir = path.Join(dir, unquote(s.words[1]))
		default:
			exact = false
		}
		return false
	})
	return steps, exact
}

// canonicalWord gives a word that needs no expansion in one way, however it was quoted.
func canonicalWord(script string, word *syntax.Word) string {
	value := ""
	for _, part := range word.Parts {
		text := source(script, part)
		switch part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(text, `\*?[{~`) {
				return source(script, word)
			}
			value += text
		case *syntax.SglQuoted, *syntax.DblQuoted:
			if strings.ContainsAny(text, "\\$`") {
				return source(script, word)
			}
			value += text[1 : len(text)-1]
		default:
			return source(script, word)
		}
	}
	return quote(value)
}

var (
	plainWord  = lazy.Match(`^[\w./:@%+,=-]+$`)
	isRelative = lazy.Match(`^(?:[\w.@][\w./@+-]*|'[^/'][^']*')$`)
)

func quote(word string) string {
	if plainWord(word) {
		return word
	}
	return shell.Quote(word)
}

func unquote(word string) string { return strings.Trim(word, `'"`) }

// option returns the value of the first of the options that the words hold, as "-a x" or "-a=x".
func option(words []string, names ...string) string {
	for i, word := range words {
		if name, value, joined := strings.Cut(unquote(word), "="); slices.Contains(names, name) {
			if joined {
				return value
			} else if i+1 < len(words) {
				return unquote(words[i+1])
			}
		}
	}
	return ""
}
