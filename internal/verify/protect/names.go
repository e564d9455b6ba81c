package protect

import (
	"maps"
	"slices"

	"goalpost/internal/verify/protect/syntax"
)

// assignment is a statement that declares or sets variables.
type assignment struct {
	targets []syntax.Phrase
	value   syntax.Phrase
	// declares is true if the targets are new variables of the block.
	declares bool
	// replaces is true if the old values play no part, as they do in `a += 1`.
	replaces bool
}

var assignmentSigns = []string{"=", ":=", "+=", "-=", "*=", "/=", "|=", "&=", "%=", "^=", "++", "--"}

func assignmentOf(p syntax.Phrase, language syntax.Language) (assignment, bool) {
	if len(p) == 0 || isAssertStatement(p, language) || p[0].Is("if", "for", "while", "switch", "case", "return", "with", "def", "fn", "func", "class", "type", "import", "throw", "new", "use", "package", "lambda") {
		return assignment{}, false
	}
	if p[0].Is("del", "delete", "++", "--") && len(p) > 1 {
		if language == syntax.Go {
			return assignment{targets: []syntax.Phrase{firstItem(p[1])}}, len(p[1].Items) > 0
		}
		targets := split(p[1:])
		return assignment{targets: targets}, targets != nil
	}
	var a assignment
	left, sign := p, p.Index(assignmentSigns...)
	if sign >= 0 {
		left, a.value = p[:sign], p[sign+1:]
	}
	a.declares, a.replaces = p.At(sign).Is(":="), sign < 0 || p[sign].Is("=", ":=")
	for len(left) > 1 && (left[0].Is("let", "var", "const", "static", "export", "pub", "mut") && left[1].Kind != syntax.Sign) {
		left, a.declares = left[1:], true
	}
	if colon := left.Index(":"); colon >= 0 {
		left = left[:colon]
	}
	if typed := left.At(len(left) - 2); language == syntax.Java && left.Last().Kind == syntax.Word && (typed.Kind == syntax.Word || typed.Is(">") || typed.Opens("[")) {
		left, a.declares = left[len(left)-1:], true
	}
	if sign < 0 && !a.declares || left.Index("=>", "->", "|", "||") >= 0 {
		return assignment{}, false
	}
	for _, target := range split(left) {
		switch {
		case len(target) == 1 && target[0].Kind == syntax.List:
			for _, item := range target[0].Items {
				a.targets = append(a.targets, item[len(item)-1:])
			}
		case a.declares && language == syntax.Go:
			a.targets = append(a.targets, target[:1])
		case target[0].Is("*") && len(target) > 1:
			a.targets, a.replaces = append(a.targets, target[1:]), false
		default:
			a.targets = append(a.targets, target)
		}
	}
	return a, len(a.targets) > 0
}

// names returns the targets if they are all plain variables.
func (a assignment) names() []*syntax.Node {
	var names []*syntax.Node
	for _, target := range a.targets {
		if len(target) != 1 || target[0].Kind != syntax.Word {
			return nil
		}
		names = append(names, target[0])
	}
	return names
}

// split cuts a phrase at its commas.
func split(p syntax.Phrase) []syntax.Phrase { return splitAt(p, ",") }

func splitAt(p syntax.Phrase, separators ...string) []syntax.Phrase {
	var parts []syntax.Phrase
	for len(p) > 0 {
		end := p.Index(separators...)
		if end < 0 {
			end = len(p)
		}
		if end > 0 {
			parts = append(parts, p[:end])
		}
		p = p[min(end+1, len(p)):]
	}
	return parts
}

// parameterName returns the node that names a parameter, or nil.
func parameterName(parameter syntax.Phrase, language syntax.Language) *syntax.Node {
	if language == syntax.Java {
		return parameter.Last()
	}
	for _, n := range parameter {
		if n.Kind == syntax.Word && !n.Is("mut", "let") {
			return n
		}
	}
	return nil
}

// boundBy returns the nodes with which one statement's header, or a function in it, names
// variables: loop variables, parameters, `as` names and the fields of a local struct.
func boundBy(p syntax.Phrase, language syntax.Language) []*syntax.Node {
	var bound []*syntax.Node
	parameters := func(items []syntax.Phrase) {
		for _, item := range items {
			if len(item) == 1 && item[0].Kind == syntax.List {
				bound = append(bound, boundBy(slices.Concat(item, syntax.Phrase{{Kind: syntax.Sign, Text: "=>"}}), language)...)
			} else if name := parameterName(item, language); name != nil {
				bound = append(bound, name)
			}
		}
	}
	for i, n := range p {
		rest := p[i+1:]
		switch {
		case n.Is("for") && rest.At(0).Opens("(") && language != syntax.Rust && language != syntax.Python:
			if header := firstItem(rest[0]); header.Index("of", "in", ":", "=") > 0 {
				parameters([]syntax.Phrase{header[:header.Index("of", "in", ":", "=")]})
			}
		case n.Is("for", "lambda") && rest.Index("in", ":=", ":") > 0:
			parameters(split(rest[:rest.Index("in", ":=", ":")]))
		case n.Is("|") && language == syntax.Rust && (i == 0 || p[i-1].Is("=", "move")) && rest.Index("|") > 0:
			parameters(split(rest[:rest.Index("|")]))
		case n.Is("as") && language == syntax.Python && len(rest) > 0, n.Is("def", "function", "fn", "class", "type", "struct", "enum") && rest.At(0).Kind == syntax.Word:
			bound = append(bound, rest[0])
			parameters(rest.At(1).Items)
		case n.Is("func", "function", "catch") && rest.At(0).Opens("("):
			parameters(rest[0].Items)
		case rest.At(0).Is("=>") && language == syntax.JavaScript || rest.At(0).Is("->") && language == syntax.Java:
			if n.Kind == syntax.Word {
				bound = append(bound, n)
			}
			parameters(n.Items)
		case n.Is("struct") && language == syntax.Go:
			for _, field := range rest.At(0).Items {
				parameters(split(field))
			}
		}
	}
	return bound
}

// statements calls visit for each statement in the phrases, at any depth.
func statements(body []syntax.Phrase, visit func(syntax.Phrase)) {
	for _, p := range body {
		visit(p)
	}
	for p := range syntax.Walk(body...) {
		for _, n := range p {
			if n.Kind == syntax.Block {
				for _, statement := range n.Items {
					visit(statement)
				}
			}
		}
	}
}

// binders returns every node in body that gives a local variable its name or a new value.
func binders(body []syntax.Phrase, language syntax.Language) map[*syntax.Node]bool {
	found := map[*syntax.Node]bool{}
	for p := range syntax.Walk(body...) {
		for _, n := range boundBy(p, language) {
			found[n] = true
		}
	}
	statements(body, func(p syntax.Phrase) {
		if a, ok := assignmentOf(p, language); ok && a.replaces && (a.declares || language == syntax.Python) {
			for _, n := range a.names() {
				found[n] = true
			}
		}
	})
	return found
}

// isMember reports whether the word p[i] names a field, method or keyword argument.
func isMember(p syntax.Phrase, i int, inList bool) bool {
	return p.At(i-1).Is(".", "?.") || inList && i == 0 && p.At(1).Is(":", "=")
}

// addReads adds the names that the phrases use to reads: a variable as "x", a member as ".x",
// and one of the test's own object also as "self.x".
func addReads(reads set, phrases []syntax.Phrase, inList bool, language syntax.Language) {
	for _, p := range phrases {
		for i, n := range p {
			switch {
			case n.Kind == syntax.Block:
				maps.Copy(reads, liveAtStart(n.Items, language))
			case n.Kind == syntax.List:
				addReads(reads, n.Items, true, language)
			case n.Kind == syntax.Word && isMember(p, i, inList):
				reads["."+n.Text] = true
				if p.At(i-2).Is("self", "this", "cls") {
					reads["self."+n.Text] = true
				}
			case n.Kind == syntax.Word:
				reads[n.Text] = true
			}
		}
	}
}

// stepBack turns the names whose values matter after the statement p into those that matter before it.
func stepBack(live set, p syntax.Phrase, language syntax.Language) {
	if a, ok := assignmentOf(p, language); ok && a.replaces && a.names() != nil {
		for _, n := range a.names() {
			delete(live, n.Text)
		}
		p = a.value
	}
	reads := set{}
	addReads(reads, []syntax.Phrase{p}, false, language)
	for inner := range syntax.Walk(p) {
		// A name that the statement binds hides an outer one, unless it is also what a loop runs over.
		for _, n := range boundBy(inner, language) {
			if !slices.ContainsFunc(inner, func(other *syntax.Node) bool { return other != n && other.Is(n.Text) }) || inner.Index("=>", "->", "lambda", "|") >= 0 {
				delete(reads, n.Text)
			}
		}
	}
	maps.Copy(live, reads)
}

// liveAtStart returns the names that body uses without having set them.
func liveAtStart(body []syntax.Phrase, language syntax.Language) set {
	live := set{}
	for _, p := range slices.Backward(body) {
		stepBack(live, p, language)
	}
	return live
}
