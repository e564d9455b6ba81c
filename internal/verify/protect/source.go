package protect

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
	"goalpost/protocol"
)

// sourceDiff is what the changes to the source allow tests to follow. It is worked out only when a
// test has changed in a way that needs an explanation.
type sourceDiff struct {
	before, after declared
	// lost and gained are the names that some file has stopped or begun to declare.
	lost, gained set
	// changed holds the functions whose signatures differ.
	changed map[string]*signatureChange
	// goneModules and newModules are the names of deleted and added files, and of their folders.
	goneModules, newModules set
}

// declared is what some source files declare.
type declared struct {
	// counts is keyed by sort and name: "func total", "type Cart" or "value limit". A method
	// counts as "method total" too.
	counts     map[string]int
	signatures map[string][]signature
	// forwards holds the words in functions that do no more than call another.
	forwards map[string][]string
	// records are the types that are made by listing their fields.
	records set
	// extends holds each class with each of its bases, as in "Overdrawn ValueError".
	extends set
}

type signature struct {
	names    []string
	required int
	defaults []string
	// text is the whole list of parameters, and results all else that is declared.
	text, results string
}

type signatureChange struct{ before, after signature }

func newDeclared() declared {
	return declared{map[string]int{}, map[string][]signature{}, map[string][]string{}, set{}, set{}}
}

func (c *comparison) diffSource() *sourceDiff {
	d := &sourceDiff{before: newDeclared(), after: newDeclared(), lost: set{}, gained: set{},
		changed: map[string]*signatureChange{}, goneModules: set{}, newModules: set{}}
	for _, e := range slices.Concat(c.edits[roleSource], c.edits[roleTest]) {
		if modules := map[protocol.ChangeKind]set{protocol.ChangeDeleted: d.goneModules, protocol.ChangeAdded: d.newModules}[e.Kind]; modules != nil {
			modules[stem(e.Path)], modules[path.Base(path.Dir(e.Path))] = true, true
		}
	}
	for _, e := range c.edits[roleSource] {
		was, is := d.before.read(e.Path, e.before), d.after.read(e.Path, e.after)
		for name := range was {
			d.lost[name] = d.lost[name] || !is[name]
		}
		for name := range is {
			d.gained[name] = d.gained[name] || !was[name]
		}
	}
	for _, e := range c.edits[roleConfig] {
		if module := moduleOf(e.Path, e.before); module != moduleOf(e.Path, e.after) {
			d.goneModules[module], d.newModules[moduleOf(e.Path, e.after)] = true, true
		}
	}
	for name, signatures := range d.before.signatures {
		if change := differing(signatures, d.after.signatures[name]); change != nil {
			d.changed[name] = change
		}
	}
	for class := range d.before.records {
		if constructors := d.after.signatures[class]; len(constructors) > 0 && len(d.before.signatures[class]) == 0 {
			d.changed[class] = &signatureChange{after: constructors[0]}
		}
	}
	// A helper may gain parameters too: its old statements, which must survive, cannot use them.
	for _, old := range c.before {
		if now := old.partner; old.kind == kindHelper && now != nil && len(now.parameters) > len(old.parameters) && d.changed[old.name] == nil {
			d.changed[old.name] = &signatureChange{signature{names: old.parameters}, signature{names: now.parameters, required: len(now.parameters) - len(old.parameters)}}
		}
	}
	return d
}

// moduleOf returns the last part of the name that a go.mod or Cargo.toml gives its code.
func moduleOf(name, text string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, map[string]string{"go.mod": "module ", "Cargo.toml": "name = "}[path.Base(name)]); ok && value != line {
			return strings.ReplaceAll(path.Base(strings.Trim(value, "\"\n ")), "-", "_")
		}
	}
	return ""
}

// differing returns a signature that is gone, with one that is new in its place, or nil.
func differing(before, after []signature) *signatureChange {
	only := func(some, others []signature) int {
		return slices.IndexFunc(some, func(a signature) bool {
			return !slices.ContainsFunc(others, func(b signature) bool { return a.text == b.text && a.results == b.results })
		})
	}
	if gone, added := only(before, after), only(after, before); gone >= 0 && added >= 0 {
		return &signatureChange{before[gone], after[added]}
	}
	return nil
}

func (d *sourceDiff) change(oldName, newName string) *signatureChange {
	if oldName == newName {
		return d.changed[oldName]
	}
	return differing(d.before.signatures[oldName], d.after.signatures[newName])
}

// renamed reports whether the source has a new declaration now, and has dropped one of the same
// sort called old or left it as a mere alias. With an empty old, any new function counts.
func (d *sourceDiff) renamed(old, now string) bool {
	for _, sort := range []string{"func ", "type ", "value "} {
		if d.after.counts[sort+now] > d.before.counts[sort+now] && (old == "" && sort == "func " ||
			d.after.counts[sort+old] < d.before.counts[sort+old] || d.before.counts[sort+old] > 0 && slices.Contains(d.after.forwards[old], now)) {
			return true
		}
	}
	return d.goneModules[old] && d.newModules[now]
}

// madeMethod reports whether a function is gone, and a method of its name has come.
func (d *sourceDiff) madeMethod(name string) bool {
	free := func(side declared) int { return side.counts["func "+name] - side.counts["method "+name] }
	return free(d.after) < free(d.before) && d.after.counts["method "+name] > d.before.counts["method "+name]
}

func (d *sourceDiff) gainedField(name string) bool {
	return d.after.counts["value "+name] > d.before.counts["value "+name]
}

func (d *sourceDiff) movedModule(module string) bool {
	return slices.ContainsFunc(strings.Split(module, "/"), func(part string) bool { return d.goneModules[part] })
}

// read adds a file's declarations, and returns the names of its functions, types and variables.
func (d declared) read(name, text string) set {
	language := syntax.LanguageOf(name)
	top, _ := syntax.Parse(language, text) // code that cannot be read explains nothing
	names := set{}
	d.readScope(&file{language: language}, top, "", names)
	for p := range syntax.Walk(top...) {
		for i, n := range p {
			if n.Is("self", "this") && p.At(i+1).Is(".") && p.At(i+3).Is("=", ":") {
				d.counts["value "+p[i+2].Text]++
			}
			for _, item := range n.Items {
				if n.Opens("{") && language == syntax.JavaScript && item[0].Kind == syntax.Word {
					d.counts["value "+item[0].Text]++
				}
			}
		}
	}
	return names
}

func (d declared) readScope(f *file, body []syntax.Phrase, class string, names set) {
	testCode := false
	for _, p := range body {
		marks, p := f.leadingMarks(p)
		if testCode = testCode || slices.ContainsFunc(marks, marksTestCode); len(p) == 0 || testCode {
			testCode = testCode && len(p) == 0
			continue
		}
		if len(p) == 2 && p[0].Is("var", "const", "type") && p[1].Kind == syntax.Block {
			for _, spec := range p[1].Items {
				d.readScope(f, []syntax.Phrase{slices.Concat(p[:1], spec)}, class, names)
			}
			continue
		}
		decl, ok := declarationOf(p, f.language)
		switch {
		case !ok:
			d.readValues(f.language, p, class, names)
			continue
		case decl.parameters != nil:
			d.readFunction(f.language, decl, class)
			if p[0].Is("async") {
				signatures := d.signatures[decl.name]
				signatures[len(signatures)-1].results += " async"
			}
		default:
			d.counts["type "+decl.name]++
			d.records[decl.name] = true
			for base := range syntax.Words(decl.between) {
				d.extends[decl.name+" "+base] = true
			}
			d.readScope(f, slices.Concat(decl.body, decl.between.Last().Items), decl.name, set{})
		}
		names[decl.name] = true
	}
}

func (d declared) readValues(language syntax.Language, p syntax.Phrase, class string, names set) {
	a, ok := assignmentOf(p, language)
	if !ok && class != "" {
		// Fields, enum members and the methods of an interface.
		for _, part := range split(p) {
			if name := parameterName(slices.DeleteFunc(slices.Clone(part), func(n *syntax.Node) bool { return n.Is("pub") }), syntax.None); name != nil {
				a.targets = append(a.targets, syntax.Phrase{name})
			}
		}
	}
	for _, target := range a.targets {
		name := target.Last().Text
		d.counts["value "+name]++
		names[name] = true
		if len(a.value) == 1 {
			d.forwards[name] = append(d.forwards[name], a.value[0].Text)
		}
	}
}

func (d declared) readFunction(language syntax.Language, decl declaration, class string) {
	s := signature{text: syntax.Canonical(decl.parameters.Items...), results: syntax.Canonical(decl.between)}
	for _, parameter := range decl.parameters.Items {
		if name := parameterName(parameter, language); name != nil && !name.Is("self", "cls") || parameter[0].Opens("{") {
			s.names = append(s.names, syntax.Canonical(parameter[:1]))
			if name != nil {
				s.names[len(s.names)-1] = name.Text
				d.counts["value "+name.Text]++
			}
			if at := parameter.Index("="); at > 0 {
				s.defaults = append(s.defaults, syntax.Canonical(parameter[at+1:]))
			}
			if parameter.Index("=", "...", "*", "**", "?") < 0 || language == syntax.Go && parameter.Index("...") < 0 {
				s.required++
			}
		}
	}
	d.counts["func "+decl.name]++
	if class != "" || decl.receiver != "" {
		d.counts["method "+decl.name]++
	}
	d.signatures[decl.name] = append(d.signatures[decl.name], s)
	if decl.name == "__init__" || decl.name == "constructor" {
		d.signatures[class] = append(d.signatures[class], s)
		delete(d.records, class)
	}
	if last := len(decl.body) - 1; last >= 0 && last < 2 && decl.body[last].Last().Opens("(") && decl.body[last].Index("+", "-", "*", "/") < 0 {
		d.forwards[decl.name] = slices.AppendSeq(d.forwards[decl.name], syntax.Words(decl.body[last]))
	}
}
