package markdown

import (
	"strings"
	"text/tabwriter"

	"goalpost/internal/text/plaintext"
)

// Style sets off parts of a document on a terminal.
type Style struct{ Strong, Code func(string) string }

// Plain returns a document that this package helped to write as text for a terminal, with its tables
// aligned and without its escapes, fences and marks.
func Plain(document string, style Style) string {
	var out strings.Builder
	var fence string // that opened the code block under way
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for line := range strings.SplitSeq(plaintext.Clean(document), "\n") {
		if cells, isRow := strings.CutPrefix(line, "|"); isRow && fence == "" {
			if !strings.HasPrefix(cells, "---") {
				row := strings.ReplaceAll(strings.TrimSuffix(cells, " |"), " | ", "\t")
				_, _ = table.Write([]byte(" " + Style{}.inline(strings.ReplaceAll(row, `\|`, "|")) + "\n")) // a Builder takes every write
			}
			continue
		}
		_ = table.Flush()
		if rest, quoted := strings.CutPrefix(line, ">"); quoted {
			line = "│" + rest
		}
		switch bare, title := strings.TrimLeft(line, "│ "), strings.TrimLeft(line, "#"); {
		case fence == "" && strings.HasPrefix(bare, "```") && !strings.Contains(strings.TrimLeft(bare, "`"), "`"):
			fence = bare[:strings.LastIndexByte(bare, '`')+1]
		case fence != "" && bare == fence:
			fence = ""
		case fence != "":
			out.WriteString(line + "\n")
		case title != line:
			out.WriteString(apply(style.Strong, Style{}.inline(strings.TrimSpace(title))) + "\n")
		default:
			out.WriteString(style.inline(line) + "\n")
		}
	}
	_ = table.Flush()
	return strings.TrimRight(out.String(), "\n")
}

func (s Style) inline(line string) string {
	var out strings.Builder
	for line != "" {
		mark := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		if strings.HasPrefix(line, "**") {
			mark = "**"
		}
		inside, rest, closed := strings.Cut(line[len(mark):], mark)
		switch {
		case line[0] == '\\' && len(line) > 1:
			out.WriteByte(line[1])
			rest = line[2:]
		case mark == "" || !closed:
			out.WriteByte(line[0])
			rest = line[1:]
		case mark == "**":
			out.WriteString(apply(s.Strong, inside))
		default:
			out.WriteString(apply(s.Code, strings.TrimSpace(inside)))
		}
		line = rest
	}
	return out.String()
}

func apply(style func(string) string, text string) string {
	if style == nil {
		return text
	}
	return style(text)
}
