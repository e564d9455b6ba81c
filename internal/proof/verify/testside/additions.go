package testside

import (
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

var (
	opensTest = lazy.Match(`^\s*((pub(lic)? |async )*(def test|class \w*Test|func (Test|Example|Fuzz)|void )|` +
		`(test|it|describe)[ (]|@Test\b|#\[(\w+::)?test\])`)
	// framesTest matches a line that belongs to the declaration after it, or ends the one before.
	framesTest = lazy.Match(`^\s*($|[@#]|//|[})\];]+\s*$)`)
	annotates  = lazy.Match(`^\s*(@|#\[)`)
	importLine = lazy.Match(`^\s*((import|from|use|using|#include)\b|(const|let|var) .*\brequire\(|"[\w./-]+"\s*$|$)`)
)

// OnlyAddsTests reports whether an existing test file has gained whole tests and imports, and nothing else. It goes by the
// look of the lines, so it decides only what a reviewer is pointed to. What it does not recognise is an edit.
func (f *File) OnlyAddsTests() bool {
	if f.Kind != protocol.ChangeModified || f.IsSetUp() || f.IsData() {
		return false
	}
	var lost, gained []string // the words of the imports
	old, now := linesOf(f.before()), linesOf(f.now())
	for _, h := range compare(old, now) {
		removed, added := h.old.of(old), h.now.of(now)
		switch {
		case h.same:
		case !slices.ContainsFunc(slices.Concat(removed, added), func(line string) bool { return !importLine(line) }):
			lost = append(lost, identifier().FindAllString(strings.Join(removed, " "), -1)...)
			gained = append(gained, identifier().FindAllString(strings.Join(added, " "), -1)...)
		case len(removed) > 0 || !areTests(added):
			return false
		}
	}
	return !slices.ContainsFunc(lost, func(word string) bool { return !slices.Contains(gained, word) })
}

// areTests reports whether some new lines begin a test, and leave no annotation on what follows them.
func areTests(lines []string) bool {
	first := slices.IndexFunc(lines, func(line string) bool { return opensTest(line) || !framesTest(line) })
	return first >= 0 && opensTest(lines[first]) && !annotates(lines[len(lines)-1])
}
