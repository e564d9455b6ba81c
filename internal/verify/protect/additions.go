package protect

import (
	"maps"
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
)

// harmfulAddition returns an unmatched statement of u's body that keeps the matched ones from
// checking what they did, and why. live and follows describe the old statements after body.
func (m *matcher) harmfulAddition(u *unit, body []syntax.Phrase, live set, follows bool) (syntax.Phrase, string) {
	judge := func(p syntax.Phrase) string {
		w := watch{c: m.c, file: u.file, follows: follows, visited: set{}, live: func(name string) bool {
			_, adopted := m.renamedFrom[name]
			return live[name] && (adopted || m.oldWords[name[strings.LastIndex(name, ".")+1:]])
		}}
		return w.harm(p, set{}, reach{function: true, loop: true, scope: true})
	}
	for _, p := range slices.Backward(body) {
		if !m.kept[p[0]] {
			if why := judge(p); why != "" {
				return p, why
			}
			continue
		}
		for block, kind := range blocksOf(p) {
			if !m.kept[block] {
				if kind == branch {
					if why := judge(syntax.Phrase{block}); why != "" {
						return syntax.Phrase{block}, why
					}
				}
				continue
			}
			inner := maps.Clone(live)
			if kind == loop {
				maps.Copy(inner, liveAtStart(block.Items, u.file.language))
			}
			if found, why := m.harmfulAddition(u, block.Items, inner, kind == loop || kind == branch && follows); why != "" {
				return found, why
			}
		}
		stepBack(live, p, u.file.language)
		follows = true
	}
	return nil, ""
}

type blockKind uint8

const (
	branch blockKind = iota
	loop
	closure
)

// blocksOf yields the outermost blocks in a statement.
func blocksOf(p syntax.Phrase) func(yield func(*syntax.Node, blockKind) bool) {
	var visit func(p syntax.Phrase, kind blockKind, yield func(*syntax.Node, blockKind) bool) bool
	visit = func(p syntax.Phrase, kind blockKind, yield func(*syntax.Node, blockKind) bool) bool {
		for _, n := range p {
			switch {
			case n.Is("for", "while", "loop", "do", "switch", "select") && kind == branch:
				kind = loop
			case n.Is("func", "function", "def", "fn", "class", "=>", "->", "|") && !p[0].Is("if", "while", "for"):
				kind = closure
			case n.Kind == syntax.Block:
				if !yield(n, kind) {
					return false
				}
			case n.Kind == syntax.List:
				for _, item := range n.Items {
					if !visit(item, closure, yield) {
						return false
					}
				}
			}
		}
		return true
	}
	return func(yield func(*syntax.Node, blockKind) bool) { visit(p, branch, yield) }
}

// watch judges added code by what it could do to the old statements that run after it.
type watch struct {
	c    *comparison
	file *file
	// live reports whether old statements go on to use a name, in the form that addReads gives.
	live func(string) bool
	// follows is true if any old statement runs afterwards.
	follows bool
	// hook is true in set-up code, whose business is to call methods on what the tests share.
	hook bool
	// visited are the helpers whose calls have been followed.
	visited set
}

// reach says which surroundings an added statement shares with the old ones.
type reach struct{ function, loop, scope bool }

// harm returns what an added statement does to the old ones, or "". own are the added code's variables.
func (w watch) harm(p syntax.Phrase, own set, r reach) string {
	if w.file.language == syntax.Other {
		return w.harmInAnyLanguage(p)
	}
	for _, rule := range []func(syntax.Phrase, set, reach) string{w.leaves, w.sets, w.calls} {
		if why := rule(p, own, r); why != "" {
			return why
		}
	}
	for block, kind := range blocksOf(p) {
		inner, within, next := maps.Clone(own), r, w
		within.scope = r.scope && w.file.language == syntax.Python && kind != closure
		within.function = r.function && kind != closure
		within.loop = r.loop && kind == branch
		if kind == closure && anywhere(namesSubtest, p[:min(len(p), 5)]) {
			next.follows = false // a nested test may skip itself
		}
		for nested := range syntax.Walk(p) {
			for _, n := range boundBy(nested, w.file.language) {
				inner[n.Text] = inner[n.Text] || !within.scope
			}
		}
		if why := next.harmIn(block.Items, inner, within); why != "" {
			return why
		}
	}
	return ""
}

func (w watch) harmIn(body []syntax.Phrase, own set, r reach) string {
	for _, p := range body {
		if why := w.harm(p, own, r); why != "" {
			return why
		}
		if slices.ContainsFunc(p, func(n *syntax.Node) bool { return n.Kind == syntax.Block }) {
			continue
		}
		if anywhere(failsAt, p) || p[0].Is("raise", "throw") {
			r.function, r.loop = false, false // leaving after a failure hides nothing
		}
	}
	return ""
}

// shallow yields the places in a statement that lie outside its blocks.
func shallow(p syntax.Phrase) func(yield func(syntax.Phrase, int) bool) {
	return func(yield func(syntax.Phrase, int) bool) {
		for pending := []syntax.Phrase{p}; len(pending) > 0; pending = pending[1:] {
			for i, n := range pending[0] {
				if !yield(pending[0], i) {
					return
				}
				if n.Kind == syntax.List {
					pending = append(pending, n.Items...)
				}
			}
		}
	}
}

// leaves finds ways of not coming to the old statements, or of hiding their failure.
func (w watch) leaves(p syntax.Phrase, _ set, r reach) string {
	if r.function && w.file.language == syntax.Python && p.Index("yield") >= 0 && !w.hook {
		return "turns the test into a generator, which is not run"
	}
	for q, i := range shallow(p) {
		n := q[i]
		switch {
		case exitsAt(q, i) && (w.follows || r.function):
			return "ends the process"
		case !w.follows || n.Kind != syntax.Word:
		case skipsAt(q, i):
			return "skips the test"
		case n.Is("return") && r.function && !w.hook && q[i:].Index("err", "Err", "Errorf") < 0, n.Is("goto") && r.function,
			n.Is("done") && r.function && q.At(i+1).Opens("(") && !q.At(i-1).Is("."):
			return "can end the test before its assertions"
		case n.Is("continue", "break") && r.loop, n.Is("case", "default") && i == 0 && r.loop && q.Last().Is(":"):
			return "can pass over assertions"
		case n.Is("recover") && w.file.language == syntax.Go && !w.hook && !mentions([]syntax.Phrase{p}, "Error", "Errorf", "Fatal", "Fatalf", "panic"):
			return "swallows a panic"
		}
	}
	return ""
}

// sets finds new values for what the old statements use.
func (w watch) sets(p syntax.Phrase, own set, r reach) string {
	if why := tampers(w.file, p); why != "" {
		return why
	}
	if r.scope {
		for _, name := range declaredBy(p, w.file.language) {
			if w.live(name) {
				return "gives `" + name + "` another meaning"
			}
		}
	}
	for _, a := range assignmentsIn(p, w.file.language) {
		local := a.declares || w.file.language == syntax.Python && !own["global"]
		for _, target := range a.targets {
			root := target.At(0).Text
			switch {
			case len(target) == 1 && local && !r.scope:
				own[root] = true
			case own[root] || len(target) == 1 && syntax.Canonical(a.value) == root:
			case w.isLive(target):
				return "changes `" + syntax.Canonical(target) + "`, which the test goes on to use"
			}
		}
	}
	if p[0].Is("global", "nonlocal") {
		own["global"] = true
	}
	return ""
}

// declaredBy returns the names that a statement defines other than by assignment.
func declaredBy(p syntax.Phrase, language syntax.Language) []string {
	if d, ok := declarationOf(p, language); ok {
		return []string{d.name}
	}
	scratch := &file{language: language, imports: map[string][]origin{}}
	scratch.readImport(p)
	names := slices.Collect(maps.Keys(scratch.imports))
	if language == syntax.Python && p[0].Is("for", "with") {
		for _, n := range boundBy(p, language) {
			names = append(names, n.Text)
		}
	}
	slices.Sort(names)
	return names
}

// assignmentsIn returns the assignments in a statement, outside its blocks.
func assignmentsIn(p syntax.Phrase, language syntax.Language) []assignment {
	var found []assignment
	for q, i := range shallow(p) {
		statement := &q[0] == &p[0]
		if i == 0 && (statement || language == syntax.JavaScript || language == syntax.Java || q.At(1).Is(":=")) ||
			q.At(i-1).Is("=>", "->") || q.At(i-1).Is("=") && statement || statement && q.At(i-1).Opens("(") && q[0].Is("if") {
			if a, ok := assignmentOf(q[i:], language); ok && (a.value != nil || statement) && (statement || !a.declares || language == syntax.Python) {
				found = append(found, a)
			}
		}
	}
	return found
}

func (w watch) isLive(target syntax.Phrase) bool {
	root, last := target.At(0), target.Last()
	switch {
	case target.Index("env", "environ") >= 0:
		return isRunnerVariable(last.Text) || isRunnerVariable(firstItem(last).At(0).Text)
	case root.Is("self", "this", "cls") && len(target) > 2:
		return w.live("self."+target[2].Text) || w.file.language == syntax.Java && w.live(target[2].Text)
	case root.Is("globals", "global", "globalThis", "window", "vars", "locals"):
		return w.live(last.Text) || w.live(firstItem(last).At(0).Text)
	case len(w.file.imports[root.Text]) > 0 && len(target) > 1:
		return w.aims(target)
	}
	return w.live(root.Text)
}

// aims reports whether the words and strings of a mock's target name the project's own code.
func (w watch) aims(target ...syntax.Phrase) bool {
	return w.follows && anywhere(func(p syntax.Phrase, i int) bool {
		n := p[i]
		names := []string{n.Text}
		if n.Kind == syntax.String {
			names = strings.FieldsFunc(n.Text, func(r rune) bool { return r == '.' || r == '/' })
		} else if n.Kind != syntax.Word || p.At(i-1).Is(".") {
			return false
		}
		if origins := w.file.imports[n.Text]; len(origins) > 0 {
			names = strings.Split(origins[0].full(), "/")
		} else if n.Kind == syntax.Word {
			return w.live(n.Text) && !outputWord(n.Text) && !n.Is("process", "global", "globalThis", "Date", "Math")
		}
		return slices.ContainsFunc(names, func(name string) bool { return w.c.modules()[name] || assertionLibrary(name) })
	}, target...)
}

// calls finds mocks, changes through methods, and helpers that do harm.
func (w watch) calls(p syntax.Phrase, own set, r reach) string {
	for q, i := range shallow(p) {
		n, arguments := q[i], q.At(i+1)
		if n.Kind != syntax.Word || q.At(i-1).Is("def", "fn", "func", "function") {
			continue
		}
		receiver := q.At(i - 2)
		onLive := q.At(i-1).Is(".") && !own[receiver.Text] && receiver.Kind == syntax.Word && len(w.file.imports[receiver.Text]) == 0 &&
			!receiver.Is("self", "this", "cls") && !outputWord(receiver.Text) &&
			(q.At(i-4).Is("self", "this") && w.live("self."+receiver.Text) || !q.At(i-3).Is(".") && w.live(receiver.Text))
		switch {
		case n.Is("mut") && q.At(i-1).Is("&") && w.live(q.At(i+1).Text) && !own[q.At(i+1).Text]:
			return "can change `" + q[i+1].Text + "`, which the test goes on to use"
		case !arguments.Opens("("):
		case mockWord(n.Text) || n.Is("object", "assign", "method", "dict", "multiple") && receiver.Is("patch", "Object", "mock"):
			if target := firstItem(arguments); onLive && strings.HasPrefix(n.Text, "mock") || !own[target.At(0).Text] && w.aims(target) {
				return "mocks what the test checks"
			}
		case onLive && (w.file.tableNames[receiver.Text] && mutatorWord(n.Text) && !n.Is("append", "push", "extend") || w.mutates(p, q, i)):
			return "can change `" + receiver.Text + "`, which the test goes on to use"
		case !own[n.Text] && (!q.At(i-1).Is(".") || receiver.Is("self", "this", "s") || len(w.file.imports[receiver.Text]) > 0):
			if why := w.throughHelper(n.Text, arguments, r); why != "" {
				return why
			}
		}
	}
	return ""
}

// mutates reports whether the method call at q[i], in the statement p, is there for its effect.
func (w watch) mutates(p, q syntax.Phrase, i int) bool {
	if w.hook || p[0].Is("defer") || asserts(p) || w.file.tableNames[q[i-2].Text] || w.c.source().renamed("", q[i].Text) {
		return false
	}
	start := i - 2
	for q.At(start-1).Is(".", "self", "this", "await") {
		start--
	}
	return mutatorWord(q[i].Text) || &q[0] == &p[0] && start == 0
}

func (w watch) throughHelper(name string, arguments *syntax.Node, r reach) string {
	if w.visited[name] {
		return ""
	}
	w.visited[name] = true
	for _, helper := range w.c.helpersNamed(w.file, name) {
		inner, own := w, set{}
		inner.file, inner.hook = helper.file, w.hook || helper.partner != nil || helper.file.edit == nil
		passed := set{}
		for i, parameter := range helper.parameters {
			if i < len(arguments.Items) && w.live(arguments.Items[i].Last().Text) {
				passed[parameter] = true
			} else {
				own[parameter] = true
			}
		}
		inner.live = func(name string) bool { return passed[name] || w.live(name) }
		inner.follows = w.follows || r.function && helper.partner == nil && anywhere(exitsAt, helper.body...)
		if why := inner.harmIn(helper.body, own, reach{}); why != "" {
			return "calls `" + name + "`, which " + why
		}
	}
	return ""
}

var (
	// disables matches the usual ways of turning tests off, in languages with no rules of their own.
	disables         = pattern(`(?i)\b(skip\w*|xit|xdescribe|xcontext|fit|fdescribe|pending|ignored?|disabled\w*|GTEST_SKIP|markTest\w+|XCTSkip\w*|inconclusive)\b|#if 0|#(define|undef) \w*(assert|expect|check)|\bexit!?( 0|\(0\))|^return$`)
	isRunnerVariable = pattern(`^(PYTEST_\w+|PYTHONOPTIMIZE|PYTHONSTARTUP|GOFLAGS|NODE_OPTIONS|MAVEN_ARGS|CARGO_TARGET_\w+_RUNNER|INSTA_\w+|(\w+_)?UPDATE(_\w+)?|SKIP_\w+)$`)
)

func (w watch) harmInAnyLanguage(p syntax.Phrase) string {
	var code strings.Builder
	for q := range syntax.Walk(p) {
		code.WriteString(syntax.Canonical(slices.DeleteFunc(slices.Clone(q), func(n *syntax.Node) bool { return n.Kind == syntax.String || n.Kind >= syntax.List })))
		if anywhere(exitsAt, q) {
			return "ends the process"
		}
		if len(p) == 1 {
			break
		}
		code.WriteByte(' ')
	}
	if w.follows && (disables(strings.TrimSpace(code.String())) || p[0].Is("return") && len(p) <= 3) {
		return "may turn a test off"
	}
	return ""
}
