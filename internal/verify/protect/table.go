package protect

import (
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
)

var namedAsTable = pattern(`(?i)(cases|tests|table|rows|vectors|scenarios|examples)$`)

// findTables notes the literals whose items are test cases: those that a loop with assertions, or
// a runner's parametrisation, runs over. Only they may gain items, since any other list may be an
// input or an expected value.
func (f *file) findTables(top []syntax.Phrase) {
	for p := range syntax.Walk(top...) {
		for i, n := range p {
			switch {
			case i == 0 && n.Is("for") && testsSomething(p.Last().Items):
				f.noteTable(p[1 : len(p)-1])
			case n.Is("forEach", "for_each") && testsSomething(p.At(i+1).Items):
				f.noteTable(p[:i])
			case n.Is("each", "for") && p.At(i-1).Is(".") && p.At(i+1).Kind == syntax.String:
				f.tables[p[i+1]] = true
			case n.Is("each", "for", "expand") && p.At(i-1).Is("."), n.Is("CsvSource", "ValueSource"):
				f.noteTable(firstItem(p.At(i + 1)))
			case n.Is("parametrize") && len(p.At(i+1).Items) > 1:
				f.noteTable(p[i+1].Items[1])
				for _, option := range p[i+1].Items[2:] {
					f.noteTable(option)
				}
			case n.Is("params") && p.At(i+1).Is("="), n.Is("Stream") && strings.Contains(f.text, "MethodSource"):
				f.noteTable(p[i:])
			}
		}
	}
	statements(top, func(p syntax.Phrase) {
		if a, ok := assignmentOf(p, f.language); ok && len(a.targets) == 1 {
			name := a.targets[0].Last().Text
			if f.tableNames[name] || namedAsTable(name) && !namedAsExpected(name) && !usedInAssertion(top, name) {
				f.markLiteral(a.value)
			}
		} else if d, ok := declarationOf(p, f.language); ok && f.tableNames[d.name] && len(d.body) > 0 {
			f.markLiteral(d.body[len(d.body)-1])
		}
	})
}

func testsSomething(body []syntax.Phrase) bool {
	return asserts(body...) || anywhere(namesSubtest, body...)
}

func usedInAssertion(top []syntax.Phrase, name string) bool {
	used := false
	statements(top, func(p syntax.Phrase) {
		used = used || p.Last().Kind != syntax.Block && !anywhere(namesSubtest, p) && mentions([]syntax.Phrase{p}, name) && asserts(p)
	})
	return used
}

// noteTable takes an expression that yields test cases.
func (f *file) noteTable(p syntax.Phrase) {
	if len(p) == 1 && p[0].Opens("(") && f.language != syntax.Python {
		p = firstItem(p[0])
	}
	if over := p.Index("in", "of", "range", ":"); over >= 0 && !p.At(over-1).Is(".") {
		p = p[over+1:]
	}
	if p.At(0).Is("textBlock") {
		f.tables[p.Last()] = true
	}
	if !f.markLiteral(p) {
		for name := range syntax.Words(p) {
			f.tableNames[name] = true
		}
	}
}

// markLiteral marks the outermost list literal in p, and reports whether there is one.
func (f *file) markLiteral(p syntax.Phrase) bool {
	for i, n := range slices.Backward(p) {
		if n.Kind != syntax.List || len(n.Items) == 0 {
			continue
		}
		callee := calleeOf(p, i)
		if n.Text == "{" || callee < 0 && p.At(i-1).Kind != syntax.List || p.At(callee).Is("of", "asList", "vec") || p.At(i-1).Is("of") {
			f.tables[n] = true
			return true
		}
		if p.At(callee).Is("enumerate", "entries", "sorted", "list") {
			return f.markLiteral(n.Items[0])
		}
	}
	return false
}
