// Package slug turns titles into the last part of a URL.
package slug

import (
	"strings"
	"unicode"
)

// Make returns the title in lower case, with one hyphen between its words.
func Make(title string) string {
	words := strings.Split(title, " ")
	return strings.ToLower(strings.Join(words, "-"))
}

// Valid reports whether text is a slug.
func Valid(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r != '-' && !isWordPart(r) })
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
