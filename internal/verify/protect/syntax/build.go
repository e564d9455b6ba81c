package syntax

import "unicode"

// builder turns tokens into phrases: first nest groups them by brackets, then statements and items
// cut each group.
type builder struct {
	language Language
	tokens   []*Node
	tooDeep  bool
}

// nest reads up to closer. Each group is left with its uncut contents as its only item.
func (b *builder) nest(closer string, depth int) Phrase {
	var out Phrase
	b.tooDeep = b.tooDeep || depth > MaxDepth
	for len(b.tokens) > 0 && !b.tooDeep {
		n := b.tokens[0]
		b.tokens = b.tokens[1:]
		out = append(out, n)
		if n.Is(closer) {
			break
		}
		if n.Kind == Block || n.Is("(", "[", "{") {
			n.Kind = max(n.Kind, List)
			inner := b.nest(closerOf(n.Text), depth+1)
			n.End = max(n.End, inner.Last().End)
			if inner.Last().Is(closerOf(n.Text)) {
				inner = inner[:len(inner)-1]
			}
			n.Items = []Phrase{inner}
		}
	}
	return out
}

func (b *builder) statements(nodes Phrase, depth int) []Phrase {
	if b.language == Python {
		out, _ := b.indented(lines(nodes), 0, depth)
		return out
	}
	var out []Phrase
	var current Phrase
	flush := func() {
		out = b.appendStatement(out, current)
		current = nil
	}
	for _, n := range nodes {
		if len(current) > 0 && b.startsStatement(current, n) {
			flush()
		}
		if b.language == Rust && n.Is(",") && current.Index("=>") >= 0 {
			flush() // the end of a match arm
			continue
		}
		// In Go, `if a := f(); a {` becomes two statements; a for clause stays whole.
		if n.Is(";") && (b.language != Go || !current.At(0).Is("for")) {
			if keyword := current.At(0); b.language == Go && keyword.Is("if", "switch") && current.Index("else") < 0 {
				current = current[1:]
				flush()
				current = Phrase{keyword}
			} else if b.language != Go || !keyword.Is("if") {
				flush()
			}
			continue
		}
		b.cut(n, current, true, depth)
		current = append(current, n)
	}
	flush()
	return out
}

func (b *builder) startsStatement(current Phrase, n *Node) bool {
	last := current.Last()
	continues := n.Is("else", "catch", "finally", "in", "of", "instanceof", "as", "extends", "implements") ||
		n.Is("while") && current[0].Is("do")
	switch b.language {
	case Go:
		return n.statement
	case JavaScript:
		header := last.Opens("(") && current.At(len(current)-2).Is("if", "for", "while") && !current.At(len(current)-3).Is(".")
		begins := n.Kind <= String || n.Is("@", "++", "--")
		return begins && !continues && !header && (n.column >= 0 && (endsValue(last) || last.Is("return", ">")) || last.Kind == Block)
	case Rust:
		attribute := current[0].Is("#") && last.Opens("[")
		definition := last.Opens("{") && current[:min(len(current), 4)].Index("struct", "enum") >= 0
		return attribute || (last.Kind == Block || definition) && !continues && (n.Kind <= String || n.Is("#", "*") || n.Opens("{"))
	case Java:
		return last.Kind == Block && !continues && (n.Kind == Word || n.Is("@", "<") || n.Opens("{"))
	}
	return n.column >= 0 && !n.Opens("{") && !continues && !n.Is(".") && !last.Is(",", ".", "=", "+", "&&", "||")
}

// cut finishes a group that follows the nodes in before.
func (b *builder) cut(n *Node, before Phrase, inBlock bool, depth int) {
	if n.Kind < List {
		return
	}
	contents := n.Items[0]
	if n.Kind == Block || n.Text == "{" && b.opensBlock(before, inBlock) {
		n.Kind, n.Items = Block, b.statements(contents, depth+1)
		return
	}
	n.Items = nil
	var item Phrase
	for i, inner := range contents {
		if !inner.Is(",") {
			b.cut(inner, item, false, depth+1)
			item = append(item, inner)
		}
		if len(item) > 0 && (inner.Is(",") || i == len(contents)-1) {
			n.Items, item = append(n.Items, b.tidy(item)), nil
		}
	}
	n.tuple = contents.Last().Is(",") && len(n.Items) == 1 && (b.language == Python || b.language == Rust)
}

func (b *builder) opensBlock(before Phrase, inBlock bool) bool {
	last, head := before.Last(), before[:min(len(before), 8)]
	switch b.language {
	case JavaScript:
		returnType := last.Kind != Sign && before.At(len(before)-2).Is(":") || last.Is(">")
		return len(before) == 0 && inBlock || last.Opens("(") || last.Is("=>", "else", "try", "catch", "finally", "do") ||
			last.Kind == Word && head.Index("class", "interface", "namespace") >= 0 || returnType && endsValue(last) || last.Is(">")
	case Java:
		return len(before) == 0 && inBlock || len(before) > 0 && !last.Is("=") && !last.Opens("[")
	case Rust:
		literal := last.Kind == Word && unicode.IsUpper(rune(last.Text[0])) &&
			head.Index("impl", "fn", "trait", "if", "while", "match", "for") < 0
		return !literal && !last.Is("::")
	}
	return b.language == Other
}

// lines cuts Python's top-level nodes into logical lines.
func lines(nodes Phrase) []Phrase {
	var out []Phrase
	for _, n := range nodes {
		if n.column >= 0 || len(out) == 0 {
			out = append(out, nil)
		}
		out[len(out)-1] = append(out[len(out)-1], n)
	}
	return out
}

// indented reads the Python lines at column or deeper, and returns the lines that follow.
func (b *builder) indented(rest []Phrase, column, depth int) ([]Phrase, []Phrase) {
	var out []Phrase
	b.tooDeep = b.tooDeep || depth > MaxDepth
	for len(rest) > 0 && max(rest[0][0].column, 0) >= column && !b.tooDeep {
		line := rest[0]
		rest = rest[1:]
		for _, n := range line {
			b.cut(n, nil, false, depth)
		}
		colon := line.Index(":")
		if colon < 0 || !line.Last().Is(":") && !line[0].Is("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async") {
			out = b.appendSimple(out, line)
			continue
		}
		body := &Node{Kind: Block, Text: "{", Start: line[colon].Start, End: line.Last().End}
		if line.Last().Is(":") {
			colon = len(line) - 1
			body.Items, rest = b.indented(rest, max(line[0].column, 0)+1, depth+1)
		} else {
			body.Items = b.appendSimple(nil, line[colon+1:])
		}
		if len(body.Items) > 0 {
			body.End = max(body.End, body.Items[len(body.Items)-1].Last().End)
		}
		statement := append(b.tupled(b.tidy(line[:colon:colon])), body)
		if len(out) > 0 && line[0].Is("elif", "else", "except", "finally") {
			out[len(out)-1] = append(out[len(out)-1], statement...)
		} else {
			out = append(out, statement)
		}
	}
	return out, rest
}

func (b *builder) appendSimple(out []Phrase, line Phrase) []Phrase {
	for i := line.Index(";"); i >= 0; i = line.Index(";") {
		out, line = b.appendStatement(out, line[:i:i]), line[i+1:]
	}
	return b.appendStatement(out, line)
}

// appendStatement adds p unless it does nothing, like a docstring or `pass`.
func (b *builder) appendStatement(out []Phrase, p Phrase) []Phrase {
	p = b.tidy(p)
	if len(p) == 0 || len(p) == 1 && (b.language == Python || b.language == JavaScript) && (p[0].Kind == String || p[0].Is("pass")) {
		return out
	}
	return append(out, b.braced(b.tupled(b.modernized(p))))
}
