package testside

import (
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

var (
	declares = lazy.Match(`^\s*(export |pub\b|public |protected |private |static |async |default )*(def|func|fn|class|function|type|struct|` +
		`interface|enum|trait|impl|mod|record)\b|` +
		`^(const|let|var|export|module\.exports|exports|from|import|package|\w+ *(:.*)?=)|^\s*(pub|public|protected|export)\b|` +
		// Methods and C functions, fields and parameters on lines of their own, and attributes.
		`^\s*([\w<>\[\],*&:]+ +)*\*?\w+\(.*\)(: [^=]+)? *\{\s*$|^\s*\*{0,2}\w+\??(: *[^;]*;?| +[\w.*\[\]]+( +\x60.*)?,?|,|\(.*\).*[;,]|` +
		` *=.*,)?\s*$|^\s*(self|this)\.\w+ *(:.*)?=[^=]`)
	isKeyword = lazy.Match(`^(if|else|elif|for|while|switch|match|case|return|try|catch|except|with|in|is|not|and|or|def|func|fn|class|` +
		`function|self|this|` +
		`const|let|var|pub|public|private|static|export|import|from|true|false|True|False|None|nil|null|range|break|continue|pass)$`)
	opensBlock = lazy.Match(`^\s*(if|else|for|while|switch|match|catch|return|try|\})\b`)
)

// An api is the names that the change to the code has touched the declarations of.
type api struct {
	// old are those in the old code's declarations, and now those in the new code's.
	old, now map[string]bool
}

func (a api) isEmpty() bool { return len(a.old)+len(a.now) == 0 }

func (a api) has(word string) bool { return a.old[word] || a.now[word] }

func (s *Split) changedAPI() api {
	a := api{map[string]bool{}, map[string]bool{}}
	for _, f := range s.Code {
		l := languageOf(f.Path)
		if l == none {
			continue
		}
		before, after := f.old(), f.now()
		if f.join != nil {
			before, after = f.join(before, ""), f.join(after, "")
		}
		old, now := linesOf(before), linesOf(after)
		for _, h := range compare(old, now) {
			if !h.same {
				declared(a.old, old, h.old, l)
				declared(a.now, now, h.now, l)
			}
		}
		if f.Kind != protocol.ChangeModified {
			for _, part := range strings.FieldsFunc(f.Path, func(r rune) bool { return r == '/' || r == '.' }) {
				a.old[part], a.now[part] = true, true
			}
		}
	}
	return a
}

// declared adds the names in the declarations among some lines, and in those that enclose them.
func declared(names map[string]bool, lines []string, changed stretch, l language) {
	if changed.len() == 0 {
		return
	}
	add := func(line string) {
		if !declares(line) || opensBlock(line) {
			return
		}
		for _, t := range scan(line, l) {
			if t.text == "=>" || t.text == "{" && strings.Contains(line[:t.at], ")") {
				return // the body is no part of it
			}
			if t.kind == name && !isKeyword(t.text) && !asserting(t.text) {
				names[t.text] = true
			}
		}
	}
	for _, line := range changed.of(lines) {
		add(line)
	}
	for i, depth := changed.start-1, indentOf(lines[changed.start]); i >= 0 && depth > 0; i-- {
		if strings.TrimSpace(lines[i]) != "" && indentOf(lines[i]) < depth {
			depth = indentOf(lines[i])
			add(lines[i])
		}
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
