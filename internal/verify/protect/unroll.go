package protect

import (
	"slices"

	"goalpost/internal/verify/protect/syntax"
)

// hasTable reports whether a unit loops or is parametrised.
func hasTable(u *unit) bool {
	return mentions(u.body, "for", "forEach") || mentions(u.marks, "parametrize", "each")
}

// unrollMarks replaces pytest's parametrize, or Jest's each, by one copy of the body for each row.
func (r *reshaper) unrollMarks(u *unit) {
	for i, mark := range u.marks {
		arguments := mark.Last().Items
		var names []string
		var table syntax.Phrase
		switch {
		case markName(mark) == "parametrize" && len(arguments) >= 2 && !mentions(arguments, "marks", "indirect"):
			names, table = parametrizedNames(mark), arguments[1]
		case markName(mark) == "each" && len(arguments) == 1:
			names, table = u.parameters, arguments[0]
		default:
			continue
		}
		if rows, ok := r.unroll(names, table, u.body); ok {
			u.marks, u.body = slices.Delete(slices.Clone(u.marks), i, i+1), rows
			return
		}
	}
}

// unrollLoop writes out `for a, b in rows`, `for (const [a, b] of rows)` and `for _, tc := range rows`.
func (r *reshaper) unrollLoop(p syntax.Phrase) ([]syntax.Phrase, bool) {
	header := p[1 : len(p)-1]
	if len(header) == 1 {
		header = firstItem(header[0])
	}
	over := header.Index("in", "of", "range")
	if over < 1 {
		return nil, false
	}
	var names []string
	for _, leaf := range leavesOf([]syntax.Phrase{header[:over]}) {
		if leaf[0].Kind == syntax.Word && !leaf[0].Is("let") {
			names = append(names, leaf[0].Text)
		}
	}
	if r.u.file.language == syntax.Go && len(names) > 0 {
		names = names[1:]
	}
	return r.unroll(names, header[over+1:], p.Last().Items)
}

func (r *reshaper) unroll(names []string, table syntax.Phrase, body []syntax.Phrase) ([]syntax.Phrase, bool) {
	if len(table) == 1 && table[0].Kind == syntax.Word {
		table = r.onlyValue(table[0].Text)
	}
	rows := table.Last()
	if !r.u.file.tables[rows] || len(names) == 0 || len(rows.Items)*len(body) > r.budget || mentions(body, "break", "continue") {
		return nil, false
	}
	columns := r.u.file.columns[rows]
	var out []syntax.Phrase
	for _, row := range rows.Items {
		values := map[string]syntax.Phrase{}
		if len(names) == 1 {
			values[names[0]] = row
		}
		for i, cell := range row.Last().Items {
			switch {
			case isKeyed(cell) && len(names) == 1:
				values[names[0]+"."+cell[0].Text] = cell[2:]
			case isKeyed(cell) && slices.Contains(names, cell[0].Text):
				values[cell[0].Text] = cell[2:]
			case len(names) == 1 && i < len(columns):
				values[names[0]+"."+columns[i]] = cell
			case len(names) > 1 && i < len(names):
				values[names[i]] = cell
			}
		}
		out = append(out, substitute(body, values, false)...)
	}
	return out, true
}

// onlyValue returns a table's literal, if the file names it only to define it and to run over it.
func (r *reshaper) onlyValue(name string) syntax.Phrase {
	body := r.u.body
	if helper := r.helpers[name]; helper != nil {
		body = slices.Concat(helper.body, r.u.marks, body)
	}
	if uses := slices.DeleteFunc(slices.Collect(syntax.Words(body...)), func(w string) bool { return w != name }); len(uses) != 2 {
		return nil
	}
	for _, p := range body {
		if a, ok := assignmentOf(p, r.u.file.language); ok && len(a.names()) == 1 && a.names()[0].Text == name {
			return a.value
		}
	}
	return nil
}
