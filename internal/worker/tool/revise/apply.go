package revise

import "strings"

// Apply makes changes, which are in order, whatever the text's line ends are. A line that a change
// repeats keeps its own, and a new line gets that of the line before it.
func Apply(text string, changes []Change) string {
	var out strings.Builder
	at, plainAt := 0, 0 // one place, as an offset in text and as a change would give it
	advanceTo := func(offset int) (passed string) {
		from := at
		for ; plainAt < offset; plainAt++ {
			if strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			at++
		}
		return text[from:at]
	}
	mixed := strings.Contains(text, "\r\n")
	for _, c := range changes {
		out.WriteString(advanceTo(c.Start))
		start := at
		if old := advanceTo(c.End); mixed && strings.Contains(c.Text, "\n") {
			c.Text = endLinesLike(old, c.Text, endsInCRLF(text, start))
		}
		out.WriteString(c.Text)
	}
	return out.String() + text[at:]
}

func endLinesLike(old, text string, crlf bool) string {
	oldLines, lines := strings.Split(old, "\n"), strings.Split(ToLF(text), "\n")
	// What follows the last line end is no whole line.
	oldLines, lines, rest := oldLines[:len(oldLines)-1], lines[:len(lines)-1], lines[len(lines)-1]
	var out strings.Builder
	for i, kept := range pairs(oldLines, lines, func(line string) string { return strings.TrimSuffix(line, "\r") }) {
		if kept < 0 && len(oldLines) == len(lines) {
			kept = i
		}
		if kept >= 0 {
			crlf = strings.HasSuffix(oldLines[kept], "\r")
		}
		if out.WriteString(lines[i]); crlf {
			out.WriteByte('\r')
		}
		out.WriteByte('\n')
	}
	return out.String() + rest
}

// ToLF returns a text as a model is shown it, with one kind of line end.
func ToLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// endsInCRLF reports how the line at an offset ends or, if it is an open last line, the one before.
func endsInCRLF(text string, offset int) bool {
	end := strings.IndexByte(text[offset:], '\n')
	if end >= 0 {
		end += offset
	} else {
		end = strings.LastIndexByte(text, '\n')
	}
	return end > 0 && text[end-1] == '\r'
}
