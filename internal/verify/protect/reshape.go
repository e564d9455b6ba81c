package protect

import (
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
)

// maxUnrolled bounds the statements that writing out helpers and tables may produce in one unit.
const maxUnrolled = 5000

// reshaper writes a unit out flat, undoing the refactorings that keep its statements.
type reshaper struct {
	u *unit
	// helpers are those that exist on this side of the change only.
	helpers map[string]*unit
	// tables is true if loops over literal tables are to be written out, row by row.
	tables bool
	budget int
}

// reshaped returns u with plain subtests opened, and with the helpers, set-up and tables that the
// other tree lacks written out in place. side holds the units of u's tree.
func (c *comparison) reshaped(u *unit, side []*unit) *unit {
	r := reshaper{u: u, helpers: map[string]*unit{}, budget: maxUnrolled}
	var setUp []syntax.Phrase
	for _, other := range side {
		switch {
		case other.partner != nil || other.file.language != u.file.language:
		case other.kind == kindHelper:
			r.helpers[other.name] = other
		case other.kind == kindHook && other.file == u.file && encloses(other.scope, u.scope) && runsBeforeEach(other):
			setUp = append(setUp, other.body...)
		}
	}
	r.tables = u.partner == nil || !hasTable(u.partner)
	flat := u.with(slices.Concat(setUp, u.body))
	if setUp != nil {
		flat.body = withoutSelf(flat.body, setUp, u.file.language)
	}
	if r.tables {
		r.unrollMarks(flat)
	}
	flat.body = r.flatten(flat.body, 0)
	return flat
}

func runsBeforeEach(u *unit) bool {
	return slices.Contains([]string{"setUp", "setup_method", "beforeEach"}, u.name) || mentions(u.marks, "BeforeEach", "Before")
}

func encloses(outer, inner []string) bool {
	return len(outer) <= len(inner) && slices.Equal(outer, inner[:len(outer)])
}

// withoutSelf turns `self.x` into `x` for each x that the set-up assigns.
func withoutSelf(body, setUp []syntax.Phrase, language syntax.Language) []syntax.Phrase {
	values := map[string]syntax.Phrase{}
	for _, p := range setUp {
		if a, ok := assignmentOf(p, language); ok && len(a.targets[0]) == 3 && a.targets[0][0].Is("self", "this") {
			values[syntax.Canonical(a.targets[0])] = a.targets[0][2:]
		}
	}
	return substitute(body, values, false)
}

func (r *reshaper) flatten(body []syntax.Phrase, depth int) []syntax.Phrase {
	var out []syntax.Phrase
	for _, p := range body {
		inner, ok := r.opened(p)
		if r.budget -= len(inner); ok && depth < 8 && r.budget > 0 {
			out = append(out, r.flatten(inner, depth+1)...)
			continue
		}
		p = slices.Clone(p)
		for i, n := range p {
			if n.Kind == syntax.Block {
				block := *n
				block.Items = r.flatten(n.Items, depth)
				p[i] = &block
			}
		}
		out = append(out, p)
	}
	return out
}

// opened returns the statements that p stands for, if it is a mere wrapper.
func (r *reshaper) opened(p syntax.Phrase) ([]syntax.Phrase, bool) {
	if p[0].Is("await") && len(p) > 1 {
		p = p[1:]
	}
	last := p.Last()
	switch {
	case last.Kind == syntax.Block && (len(p) == 1 || p[0].Is("with") && len(p) == 6 && p[3].Is("subTest")):
		return last.Items, true
	case len(p) == 4 && p[0].Is("try") && p[2].Is("finally") && inert(p[3].Items...):
		return slices.Concat(p[1].Items, p[3].Items), true
	case len(p) == 4 && namesSubtest(p, 2) && len(last.Items) == 2:
		body, _, ok := functionValue(last.Items[1])
		return body, ok
	case r.tables && p[0].Is("for") && last.Kind == syntax.Block:
		return r.unrollLoop(p)
	case len(p) == 4 && p[0].Is("self") && plainAssertion(p[2].Text) != nil:
		return asAssert(p[2], significant(r.u.file, p, 3))
	}
	return r.inlined(p)
}

// plainAssertion returns the operator that an assertion of unittest's applies, or nil.
func plainAssertion(method string) []string {
	operator, known := map[string]string{"assertEqual": "==", "assertNotEqual": "!=", "assertIs": "is", "assertIn": "in", "assertNotIn": "not in",
		"assertGreater": ">", "assertLess": "<", "assertIsNone": "is None", "assertIsNotNone": "is not None", "assertTrue": "", "assertFalse": "not"}[method]
	if !known {
		return nil
	}
	return strings.Split(operator, " ")
}

// asAssert writes an assertion of unittest's as an assert statement.
func asAssert(method *syntax.Node, arguments []syntax.Phrase) ([]syntax.Phrase, bool) {
	if len(arguments) == 0 || len(arguments) > 2 {
		return nil, false
	}
	var operator syntax.Phrase
	for _, text := range plainAssertion(method.Text) {
		if strings.ContainsAny(text, "=<>") {
			operator = append(operator, sign(text))
		} else if text != "" {
			operator = append(operator, word(text))
		}
	}
	if method.Is("assertFalse") {
		return []syntax.Phrase{slices.Concat(syntax.Phrase{word("assert")}, operator, arguments[0])}, true
	}
	return []syntax.Phrase{slices.Concat(syntax.Phrase{word("assert")}, arguments[0], operator, slices.Concat(arguments[1:]...))}, true
}

// inlined returns the body of the helper that p calls, with the arguments in place.
func (r *reshaper) inlined(p syntax.Phrase) ([]syntax.Phrase, bool) {
	call := p
	a, assigns := assignmentOf(p, r.u.file.language)
	if assigns {
		call = a.value
	}
	if call.At(0).Is("self", "this") && len(call) > 2 {
		call = call[2:]
	}
	helper := r.helpers[call.At(0).Text]
	if helper == nil || !helper.function || len(call) != 2 || !call[1].Opens("(") || len(call[1].Items) != len(helper.parameters) ||
		len(helper.body) == 0 || assigns && len(a.names()) != 1 || slices.ContainsFunc(helper.marks, func(mark syntax.Phrase) bool { return !isLabel(mark) && markName(mark) != "fixture" }) {
		return nil, false
	}
	values := map[string]syntax.Phrase{}
	for i, name := range helper.parameters {
		if argument := call[1].Items[i]; argument.At(1).Is("=") && len(argument) > 2 {
			values[argument[0].Text] = argument[2:]
		} else {
			values[name] = argument
		}
	}
	body, result := helper.body[:len(helper.body)-1], helper.body[len(helper.body)-1]
	if !assigns && !isFixture(helper) {
		return substitute(helper.body, values, false), true
	}
	target := call[0]
	if assigns {
		target = a.names()[0]
	}
	if result[0].Is("return", "yield") {
		result = result[1:]
	}
	if len(result) == 1 && helper.binds(result[0].Text) {
		values[result[0].Text] = syntax.Phrase{target}
		return substitute(body, values, false), true
	}
	return substitute(append(slices.Clone(body), slices.Concat(syntax.Phrase{target, sign("=")}, result)), values, false), true
}

// substitute copies phrases, with each name, or name.member, in values replaced.
func substitute(phrases []syntax.Phrase, values map[string]syntax.Phrase, inList bool) []syntax.Phrase {
	out := make([]syntax.Phrase, len(phrases))
	for k, p := range phrases {
		for i := 0; i < len(p); i++ {
			n := *p[i]
			var value syntax.Phrase
			if n.Kind == syntax.Word && !isMember(p, i, inList) {
				if value = values[n.Text+"."+p.At(i+2).Text]; value != nil && p.At(i+1).Is(".") {
					i += 2
				} else {
					value = values[n.Text]
				}
			}
			if len(value) > 0 {
				out[k] = append(out[k], substitute([]syntax.Phrase{value}, nil, false)[0]...)
				continue
			}
			n.Items = substitute(n.Items, values, n.Kind == syntax.List)
			out[k] = append(out[k], &n)
		}
	}
	return out
}
