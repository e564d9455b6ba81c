package protect

import (
	"slices"

	"goalpost/internal/verify/protect/syntax"
)

// readTestCall reads JavaScript's describe, test and hook calls, with modifiers such as .skip.each(rows).
func (f *file) readTestCall(p syntax.Phrase, at place) bool {
	if p[0].Is("await", "void") {
		p = p[1:]
	}
	if f.language != syntax.JavaScript || len(p) < 2 || !p.Last().Opens("(") || len(p.Last().Items) == 0 {
		return false
	}
	arguments, callee := p.Last().Items, p[0].Text
	if hook := p[len(p)-2]; hook.Is("before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll") {
		if body, _, ok := functionValue(arguments[0]); ok {
			f.units = append(f.units, &unit{file: f, kind: kindHook, scope: at.scope, name: hook.Text, function: true, body: body})
			return true
		}
	}
	var marks []syntax.Phrase
	if p[0].Is("xit", "xtest", "xdescribe", "fit", "fdescribe") {
		marks = append(marks, syntax.Phrase{word(map[byte]string{'x': "skip", 'f': "only"}[callee[0]])})
		callee = callee[1:]
	}
	if !slices.Contains([]string{"describe", "suite", "context", "test", "it"}, callee) {
		return false
	}
	if p[1].Opens("[") {
		marks = append(marks, p[1:2])
	}
	for chain := p[1 : len(p)-1]; len(chain) > 1; {
		end := chain[1:].Index(".") + 1
		if end == 0 {
			end = len(chain)
		}
		if end > 1 {
			marks = append(marks, chain[1:end])
		}
		chain = chain[end:]
	}
	u := &unit{file: f, kind: kindTest, scope: at.scope, name: syntax.Canonical(arguments[0]), function: true}
	if len(arguments[0]) == 1 {
		u.name = arguments[0][0].Text
	}
	called := false
	for _, argument := range arguments[1:] {
		if body, parameters, ok := functionValue(argument); ok && !called {
			called = true
			u.body = slices.Concat(f.readParameters(u, parameters), body)
		} else if argument[0].Opens("{") {
			marks = append(marks, argument[0].Items...)
		} else if argument[0].Kind != syntax.Number {
			u.body = append(u.body, argument)
		}
	}
	if callee == "test" || callee == "it" {
		u.marks = slices.Concat(at.marks, marks)
		f.units = append(f.units, u)
	} else {
		f.readScope(u.body, at.inside(u.name, marks))
	}
	return true
}
