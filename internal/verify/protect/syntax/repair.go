package syntax

import "slices"

// Repairs reports whether before has a fault in its brackets, or in Python's colons or indentation,
// and after has none and differs from it in nothing but layout, brackets and separators.
func Repairs(language Language, before, after string) bool {
	was := tokensOf(language, before)
	if !malformed(language, was) {
		return false
	}
	is := tokensOf(language, after)
	return !malformed(language, is) && slices.EqualFunc(bare(was), bare(is), func(a, b *Node) bool { return a.Kind == b.Kind && a.Text == b.Text })
}

func bare(tokens []*Node) []*Node {
	return slices.DeleteFunc(tokens, func(n *Node) bool { return n.Kind == Block || n.Is("(", ")", "[", "]", "{", "}", ",", ":", ";") })
}

func malformed(language Language, tokens []*Node) bool {
	depth, needsColon, columns := 0, false, []int{0}
	for i, n := range tokens {
		if language == Python && depth == 0 && n.column >= 0 {
			if Phrase(tokens).At(i - 1).Is(":") {
				columns = append(columns, n.column)
			}
			level := slices.Index(columns, n.column)
			if needsColon || level < 0 {
				return true
			}
			columns = columns[:level+1]
			needsColon = n.Is("def", "class", "if", "elif", "else", "for", "while", "with", "try", "except", "finally")
		}
		switch {
		case n.Kind == Block || n.Is("(", "[", "{"):
			depth++
		case n.Is(")", "]", "}"):
			depth--
		case n.Is(":") && depth == 0:
			needsColon = false
		}
	}
	return depth != 0
}
