package protect

import (
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
)

// matcher looks for the statements of an old unit in a new one.
type matcher struct {
	c        *comparison
	old, now *unit
	binders  map[*syntax.Node]bool
	// locals are the old unit's variables and parameters, and oldWords all its words.
	locals, oldWords set

	// renamed maps old names to new ones, and renamedFrom new ones to old.
	renamed, renamedFrom map[string]string
	// kept holds the first node of each matched statement, on both sides, and each matched new block.
	kept map[*syntax.Node]bool
	// extracted are added statements that give a name to a value, by that name.
	extracted map[string]syntax.Phrase
	// undo takes back the changes to the three maps above, newest last.
	undo []func()

	// lost is the furthest old statement or row that was not found, and replacement the new one
	// that came closest to it.
	lost, replacement syntax.Phrase
	steps             int
}

func (c *comparison) newMatcher(old, now *unit) *matcher {
	m := &matcher{c: c, old: old, now: now, binders: binders(old.body, old.file.language), locals: set{}, oldWords: set{},
		renamed: map[string]string{}, renamedFrom: map[string]string{}, kept: map[*syntax.Node]bool{}, extracted: map[string]syntax.Phrase{}}
	for n := range m.binders {
		m.locals[n.Text] = true
	}
	for name := range syntax.Words(old.body...) {
		m.oldWords[name] = true
	}
	for i, name := range old.parameters {
		m.locals[name] = true
		if len(now.parameters) == len(old.parameters) && !m.oldWords[now.parameters[i]] {
			m.rename(name, now.parameters[i])
		}
	}
	return m
}

func remember[K comparable, V any](m *matcher, table map[K]V, key K, value V) {
	was, had := table[key]
	m.undo = append(m.undo, func() {
		if had {
			table[key] = was
		} else {
			delete(table, key)
		}
	})
	table[key] = value
}

func (m *matcher) rename(old, now string) {
	remember(m, m.renamed, old, now)
	remember(m, m.renamedFrom, now, old)
}

// try runs an attempt, and takes back what it assumed if it fails.
func (m *matcher) try(attempt func() bool) bool {
	mark := len(m.undo)
	if m.steps < maxSteps && attempt() {
		return true
	}
	for ; len(m.undo) > mark; m.undo = m.undo[:len(m.undo)-1] {
		m.undo[len(m.undo)-1]()
	}
	return false
}

func (m *matcher) miss(old, closest syntax.Phrase) {
	if m.lost == nil || old[0].Start > m.lost[0].Start {
		m.lost, m.replacement = old, closest
	}
}

// block reports whether all the old statements are among the new ones, in order.
func (m *matcher) block(old, now []syntax.Phrase) bool {
	for i, statement := range old {
		if m.dispensable(statement, old[:i]) {
			continue
		}
		found := m.find(statement, now)
		if found < 0 {
			return false
		}
		now = now[found+1:]
	}
	return true
}

// find returns the position of the first new statement that keeps old, or -1.
func (m *matcher) find(old syntax.Phrase, now []syntax.Phrase) int {
	var closest syntax.Phrase
	lost, replacement, furthest := m.lost, m.replacement, 2
	for i, candidate := range now {
		start := m.steps
		if m.try(func() bool { return m.statement(old, candidate) }) {
			remember(m, m.kept, old[0], true)
			remember(m, m.kept, candidate[0], true)
			m.lost, m.replacement = lost, replacement
			return i
		}
		if m.steps-start > furthest && !m.old.has(candidate) {
			closest, furthest = candidate, m.steps-start
		}
		if a, ok := assignmentOf(candidate, m.now.file.language); ok && a.replaces && len(a.names()) > 0 && !m.oldWords[a.names()[0].Text] {
			remember(m, m.extracted, a.names()[0].Text, candidate)
		}
	}
	m.miss(old, closest)
	return -1
}

// dispensable reports whether a statement checks nothing and prepares nothing.
func (m *matcher) dispensable(p syntax.Phrase, earlier []syntax.Phrase) bool {
	if len(p) >= 2 && p.Last().Opens("(") && !slices.ContainsFunc(p[:len(p)-1], func(n *syntax.Node) bool { return n.Kind >= syntax.List }) {
		callee := p.At(calleeOf(p, len(p)-1))
		printed := callee.Is("print", "println", "log", "Println", "Printf", "dbg") && !strings.HasPrefix(m.old.name, "Example") && (len(p) <= 3 || outputWord(p[0].Text))
		if printed || p[0].Is("t", "b", "tb") && callee.Is("Log", "Logf", "Helper", "Parallel") {
			return true
		}
	}
	if onlySkips(p) {
		return true
	}
	// Go's check of an error that the function no longer returns.
	text := syntax.Canonical(p[:min(len(p), 4)])
	if len(earlier) == 0 || text != "if err!=nil" && !strings.HasSuffix(text, ".NoError(t,err)") {
		return false
	}
	return anywhere(func(call syntax.Phrase, i int) bool {
		change := m.signatureChange(call, i)
		return change != nil && strings.Contains(change.before.results, "error") && !strings.Contains(change.after.results, "error")
	}, earlier[len(earlier)-1])
}

// onlySkips reports whether p is a skip, perhaps under a condition. Removing one strengthens a test.
func onlySkips(p syntax.Phrase) bool {
	if body := p.Last(); p[0].Is("if") && body.Kind == syntax.Block && len(body.Items) == 1 && p.Index("else") < 0 {
		p = body.Items[0]
	}
	return len(p) >= 2 && len(p) <= 5 && skipsAt(p, len(p)-2)
}

func (m *matcher) statement(old, now syntax.Phrase) bool {
	if old[0].Is("assert") && now[0].Is("assert") {
		return m.phrase(withoutMessage(old), withoutMessage(now))
	}
	was, wasAssignment := assignmentOf(old, m.old.file.language)
	is, isAssignment := assignmentOf(now, m.now.file.language)
	destructures := old.At(1).Opens("{")
	if !wasAssignment || !isAssignment || !was.replaces || !is.replaces || was.names() == nil || is.names() == nil || destructures {
		return m.phrase(old, now)
	}
	// Declared types may follow the source, and so may the number of results.
	oldNames, newNames := was.names(), is.names()
	if len(oldNames) != len(newNames) {
		if !anywhere(func(p syntax.Phrase, i int) bool { return m.signatureChange(p, i) != nil }, was.value) {
			return false
		}
		shared := min(len(oldNames), len(newNames))
		oldNames, newNames = oldNames[:shared], newNames[:shared]
	}
	if is.declares && !was.declares && m.old.file.language != syntax.Go && !m.locals[oldNames[0].Text] {
		return false // the old statement set a shared variable
	}
	return m.phrase(was.value, is.value) && m.phrase(oldNames, newNames)
}

// withoutMessage cuts the message from an assert statement of Python or Java.
func withoutMessage(p syntax.Phrase) syntax.Phrase {
	if comma := p.Index(","); comma > 0 && inert(p[comma:]) {
		return p[:comma]
	}
	return p
}

// phrase reports whether now says what old said.
func (m *matcher) phrase(old, now syntax.Phrase) bool {
	i, j := 0, 0
	for expansions := 0; i < len(old); {
		m.steps++
		n := now.At(j)
		switch {
		case j < len(now) && m.qualifies(m.now.file, now, j, old[i]) && !old.At(i+1).Is(".", "::"):
			j += 2
		case j < len(now) && m.qualifies(m.old.file, old, i, n) && !now.At(j+1).Is(".", "::"):
			i += 2
		case j < len(now) && m.try(func() bool { return m.node(old, i, now, j) }):
			i, j = i+1, j+1
			j += m.adapter(old, i, now[j:])
		case n.Is("await", "async") || n.Is("return") && i == 0 && m.now.kind == kindHelper && len(m.now.body) == 1:
			j++
		case n.Kind == syntax.Block && old.At(i-1).Is("=>", "->") && j == len(now)-1:
			remember(m, m.kept, n, true)
			return m.block([]syntax.Phrase{old[i:]}, n.Items)
		case expansions < 20 && n.Kind == syntax.Word && !isMember(now, j, false) && m.valueOf(n.Text) != nil:
			now = slices.Concat(now[:j], m.valueOf(n.Text), now[j+1:])
			m.keepDefinition(n.Text)
			expansions++
		default:
			return false
		}
	}
	return j == len(now) || now[j].Is("else", "elif") && old.Last().Kind == syntax.Block && old[0].Is("if")
}

// valueOf returns the expression that a new variable or constant stands for, or nil.
func (m *matcher) valueOf(name string) syntax.Phrase {
	definition := m.extracted[name]
	if u := m.c.addedHelper(name); definition == nil && u != nil && !u.function && len(u.body) == 1 && !m.oldWords[name] && m.now.reads()[name] {
		definition = u.body[0]
	}
	a, _ := assignmentOf(definition, m.now.file.language)
	return a.value
}

// keepDefinition makes a new variable part of what the old statements rely on.
func (m *matcher) keepDefinition(name string) {
	remember(m, m.renamedFrom, name, name)
	if definition := m.extracted[name]; definition != nil {
		remember(m, m.kept, definition[0], true)
	}
}

// qualifies reports whether p[i] is just the name of the module that the other side's bare name
// comes from, as when a test changes its style of import or follows a function to another package.
func (m *matcher) qualifies(f *file, p syntax.Phrase, i int, bare *syntax.Node) bool {
	member := p.At(i + 2)
	if !p.At(i+1).Is(".", "::") || p[i].Kind != syntax.Word || bare.Kind != syntax.Word || p.At(i-1).Is(".") || m.locals[bare.Text] ||
		len(f.imports[p[i].Text]) == 0 && !p.At(i+1).Is("::") {
		return false
	}
	if member.Text != bare.Text {
		return bare.Text != p[i].Text && f == m.now.file && m.c.source().renamed(bare.Text, member.Text)
	}
	if m.c.helperMoved(bare.Text) || m.c.source().lost[bare.Text] {
		return true
	}
	other := m.old.file
	if f == other {
		other = m.now.file
	}
	for _, o := range other.imports[bare.Text] {
		if o.member == bare.Text && slices.ContainsFunc(f.imports[p[i].Text], func(q origin) bool { return q.full() == o.module }) {
			return true
		}
	}
	// With no import to go by, as between a Go package and its _test twin, the name must be old code.
	return len(other.imports[bare.Text]) == 0 && !m.c.source().gained[bare.Text] && m.c.addedHelper(bare.Text) == nil &&
		(m.old.file.path != m.now.file.path || len(other.imports[p[i].Text]) == 0 || p.At(i+1).Is("::"))
}

func (m *matcher) node(old syntax.Phrase, i int, now syntax.Phrase, j int) bool {
	o, n := old[i], now[j]
	switch {
	case o.Kind != n.Kind:
		return false
	case o.Kind == syntax.Word:
		return m.word(old, i, now, j)
	case o.Kind == syntax.Block:
		remember(m, m.kept, n, true)
		return m.block(o.Items, n.Items)
	case o.Kind == syntax.List:
		return (o.Text == n.Text || m.old.file.tables[o]) && m.list(old, i, now, j)
	case o.Kind == syntax.String && m.old.file.tables[o]:
		return isSubsequence(rowsOfText(o.Text), rowsOfText(n.Text))
	case o.Kind == syntax.String && o.Text != n.Text:
		return m.text(old, i, n.Text)
	}
	return o.Text == n.Text || atLeastAsStrict(o.Text, n.Text)
}

// text reports whether a string differs only by renames in the code that it holds or names.
func (m *matcher) text(old syntax.Phrase, i int, now string) bool {
	template := strings.Contains(old[i].Text, "{")
	if !template && !isDottedName(old[i].Text) && !isRelativePath(old[i].Text) {
		return false
	}
	if isRelativePath(old[i].Text) && m.old.file.resolve(old[i].Text) == m.now.file.resolve(now) {
		return true
	}
	was, is := wordsAndRest(old[i].Text), wordsAndRest(now)
	return slices.EqualFunc(was, is, func(a, b string) bool {
		return a == b || template && m.renamed[a] == b || !template && m.c.source().renamed(a, b)
	})
}

var (
	isDottedName   = pattern(`^\w+(\.\w+)+$`)
	isRelativePath = pattern(`^\.\.?/\S+$`)
)

// wordsAndRest cuts text into words and the single characters between them.
func wordsAndRest(text string) []string {
	var parts []string
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool { return !isWordRune(r) })
		if end < 0 {
			end = len(text)
		}
		end = max(end, 1)
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

func (m *matcher) word(old syntax.Phrase, i int, now syntax.Phrase, j int) bool {
	was, is := old[i].Text, now[j].Text
	target, mapped := m.renamed[was]
	if member := isMember(old, i, true); m.locals[was] && (!member || m.binders[old[i]]) {
		if mapped && target == is {
			return true
		}
		if owner, taken := m.renamedFrom[is]; mapped && !m.binders[old[i]] || was != is && (m.oldWords[is] || taken && owner != was || !m.now.binds(is)) {
			return false
		}
		m.rename(was, is)
		return true
	}
	if was == is || mapped && target == is {
		return true
	}
	if failsAt(old, i) && failsAt(now, j) || atLeastAsStrict(was, is) || m.sameImported(was, is) {
		return true
	}
	if known, ok := m.c.renames[was]; ok || mapped {
		if known == is {
			m.rename(was, is)
		}
		return known == is
	}
	if _, taken := m.renamedFrom[is]; taken || !m.c.source().renamed(was, is) && !m.followsMove(old, i, is) {
		return false
	}
	m.rename(was, is)
	return true
}

// sameImported reports whether two names are aliases of one import.
func (m *matcher) sameImported(was, is string) bool {
	a, b := m.old.file.imports[was], m.now.file.imports[is]
	return len(a) == 1 && len(b) == 1 && a[0].full() == b[0].full()
}

// followsMove reports whether old[i] is a module whose member has moved to the module now.
func (m *matcher) followsMove(old syntax.Phrase, i int, now string) bool {
	return old.At(i+1).Is(".", "::") && len(m.now.file.imports[now]) > 0 && len(m.old.file.imports[old[i].Text]) > 0 &&
		m.c.source().lost[old.At(i+2).Text] && !m.c.addedTestModule(now)
}
