package syntax

// tidy removes from one phrase the differences that formatters make.
func (b *builder) tidy(p Phrase) Phrase {
	out := make(Phrase, 0, len(p))
	for i, n := range p {
		last, next := out.Last(), p.At(i+1)
		if b.language == JavaScript && n.Opens("(") && next.Is("=>") {
			dropTypes(n)
		}
		switch {
		case b.language == JavaScript && last.Is("new") && n.Kind == Word && next == &absent:
			out = append(out, n, &Node{Kind: List, Text: "(", Start: n.End, End: n.End})
		case b.needless(n, last, next):
			out = append(out, n.Items[0]...)
		case b.language == Python && n.Kind == String && last.Kind == String:
			last.Text, last.End = last.Text+n.Text, n.End
		case b.language == Python && n.Opens("(") && len(n.Items) > 1 && bareTuple(last, next):
			for j, item := range n.Items {
				if j > 0 {
					out = append(out, &Node{Kind: Sign, Text: ",", Start: item[0].Start, End: item[0].Start})
				}
				out = append(out, item...)
			}
		case b.language == Rust && (n.Is("mut") && last.Is("let") || n.Is(",") && (last.Kind == Block || i == len(p)-1)):
		case b.language == Rust && n.Kind == Block && last.Is("|", "||", "=>") && len(n.Items) == 1:
			out = append(out, n.Items[0]...)
		case b.language == Java && n.Is("final"):
		case b.language == JavaScript && n.Is("const", "var"):
			n.Text = "let"
			out = append(out, n)
		case b.language == JavaScript && i == 0 && n.Kind == String && next.Is(":") && n.Text != "":
			n.Kind = Word
			out = append(out, n)
		default:
			out = append(out, n)
		}
	}
	return out
}

// bareTuple reports whether a Python tuple between last and next means the same without parentheses.
func bareTuple(last, next *Node) bool {
	return last.Is("for") && next.Is("in") || last == &absent && next.Is("=") || last.Is("return", "with", "del") && next == &absent
}

// needless reports whether n is a pair of parentheses that changes nothing between last and next.
func (b *builder) needless(n, last, next *Node) bool {
	if !n.Opens("(") || len(n.Items) != 1 || n.tuple || len(n.Items[0]) == 0 {
		return false
	}
	call := endsValue(last) || last.Is(">", "?.") && last.End == n.Start || b.language == Rust && last.Is("!") && last.End == n.Start
	if call || (b.language == JavaScript || b.language == Java || b.language == Other) && last.Is("if", "while", "for", "import") {
		return false
	}
	inner := tightest
	for i, m := range n.Items[0] {
		if i > 0 || !m.Is("-", "!") {
			inner = min(inner, binding(m))
		}
	}
	left, right := outerBinding(last), outerBinding(next)
	return inner == tightest || inner > left && inner >= right || left == 0 && right == 0
}

const tightest = 10

// binding ranks operators by how tightly they bind; anything else is tightest.
func binding(n *Node) int {
	switch {
	case n.Is("=", ":=", "=>", "->", "lambda", "yield", "for", ";"):
		return 1
	case n.Is("?", ":", "if", "else"):
		return 2
	case n.Is("||", "or", "??"):
		return 3
	case n.Is("&&", "and"):
		return 4
	case n.Is("not", "==", "!=", "===", "!==", "<", ">", "<=", ">=", "in", "is", "as", "instanceof"):
		return 5
	case n.Is("|", "&", "^", ".."):
		return 6
	case n.Is("+", "-"):
		return 7
	case n.Is("*", "/", "%"):
		return 8
	case n.Is("await", "typeof", "**", "!"):
		return 9
	}
	return tightest
}

// outerBinding is how tightly a neighbour pulls at parentheses: 0 for a mere boundary.
func outerBinding(n *Node) int {
	if n.Is(".", "?.") || n.Kind == List {
		return tightest
	}
	if rank := binding(n); rank > 2 && rank < tightest {
		return rank
	}
	return 0
}

// dropTypes removes TypeScript's annotations from a list of parameters.
func dropTypes(parameters *Node) {
	for i, item := range parameters.Items {
		if item.At(1).Is(":") && item.Index("=") < 0 {
			parameters.Items[i] = item[:1]
		}
	}
}

// braced gives the lone statement under an if, for or while a block of its own.
func (b *builder) braced(p Phrase) Phrase {
	if b.language != JavaScript && b.language != Java || len(p) < 3 || !p[0].Is("if", "for", "while") || !p[1].Opens("(") || p[2].Kind == Block {
		return p
	}
	return Phrase{p[0], p[1], {Kind: Block, Text: "{", Items: []Phrase{p[2:]}, Start: p[2].Start, End: p.Last().End}}
}
