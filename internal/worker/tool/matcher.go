package tool

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// matcher finds the lines that a regular expression matches. The regexp package is slow on large
// inputs, so it only sees lines that hold a literal which every match must contain.
type matcher struct {
	pattern *regexp.Regexp
	// literals are alternatives, in lower case if fold is set. With none, every line is tried.
	literals [][]byte
	fold     bool
}

func newMatcher(pattern string) (*matcher, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf(`%w. The syntax is RE2: put \ before a literal ( [ { . * or +`, err)
	}
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // Compile has just done the same
	m := &matcher{pattern: compiled}
	required := requiredLiterals(parsed)
	m.fold = slices.ContainsFunc(required, func(l *syntax.Regexp) bool { return l.Flags&syntax.FoldCase != 0 })
	for _, literal := range required {
		text := []byte(string(literal.Rune))
		if m.fold {
			text = lowerASCII(text)
		}
		m.literals = append(m.literals, text)
	}
	return m, nil
}

// requiredLiterals returns literals of which every match holds at least one, or nil if none is known.
func requiredLiterals(re *syntax.Regexp) (literals []*syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		// Only ASCII is folded here, and U+FFFD also matches any invalid byte.
		text := string(re.Rune)
		if (re.Flags&syntax.FoldCase == 0 || len(text) == len(re.Rune)) && !strings.ContainsRune(text, utf8.RuneError) {
			return []*syntax.Regexp{re}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if more := requiredLiterals(part); shortest(more) > shortest(literals) {
				literals = more
			}
		}
	case syntax.OpAlternate:
		for _, branch := range re.Sub {
			more := requiredLiterals(branch)
			if more == nil {
				return nil
			}
			literals = append(literals, more...)
		}
	}
	return literals
}

func shortest(literals []*syntax.Regexp) int {
	if literals == nil {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
}

// lowerASCII returns a copy in which every byte keeps its offset.
func lowerASCII(text []byte) []byte {
	lower := bytes.Clone(text)
	for i, b := range lower {
		if b-'A' <= 'Z'-'A' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return lower
}

func (m *matcher) mayMatch(text []byte) bool {
	return m.literals == nil || slices.ContainsFunc(m.literals, func(literal []byte) bool { return bytes.Contains(text, literal) })
}

// lines yields each matching line with its number.
func (m *matcher) lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		sieve := text
		if m.fold {
			sieve = lowerASCII(text)
		}
		if !m.mayMatch(sieve) {
			return
		}
		number, end := 0, 0
		for candidate := range bytes.Lines(sieve) {
			number, end = number+1, end+len(candidate)
			line := bytes.TrimRight(text[end-len(candidate):end], "\r\n")
			if m.mayMatch(candidate) && m.pattern.Match(line) && !yield(number, line) {
				return
			}
		}
	}
}
