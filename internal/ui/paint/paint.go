// Package paint colours plain text for a terminal. It uses the terminal's own sixteen colours, so
// it suits any theme and never has to ask the terminal anything.
package paint

import (
	"strings"

	"goalpost/internal/text/markdown"
	"goalpost/protocol"
)

// Palette colours text if it is true, and returns it as it is otherwise.
type Palette bool

// For returns the palette for a terminal with the given environment.
func For(getenv func(string) string) Palette {
	return getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
}

// style ends the style at each line's end, so that any line can be shown without the others.
func (p Palette) style(code, text string) string {
	if !p || text == "" {
		return text
	}
	on, off := "\x1b["+code+"m", "\x1b[m"
	return on + strings.ReplaceAll(text, "\n", off+"\n"+on) + off
}

// Bold is for headings.
func (p Palette) Bold(text string) string { return p.style("1", text) }

// Dim is for detail and hints.
func (p Palette) Dim(text string) string { return p.style("2", text) }

// Bad is for failures.
func (p Palette) Bad(text string) string { return p.style("31", text) }

// Good is for successes.
func (p Palette) Good(text string) string { return p.style("32", text) }

// Warn is for what needs the user.
func (p Palette) Warn(text string) string { return p.style("33", text) }

// Accent is for what is active or can be pressed.
func (p Palette) Accent(text string) string { return p.style("36", text) }

// Status colours text by where a goal stands.
func (p Palette) Status(status protocol.Status, text string) string {
	switch status {
	case protocol.StatusComplete:
		return p.Good(text)
	case protocol.StatusActive:
		return p.Accent(text)
	}
	return p.Warn(text)
}

// Marks colours the marks that package describe puts in its text, and dims quoted output.
func (p Palette) Marks(text string) string {
	if !p {
		return text
	}
	marks := strings.NewReplacer("✓", p.Good("✓"), "✗", p.Bad("✗"), "⚠", p.Warn("⚠"))
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "│") {
			lines[i] = p.Dim(line)
		} else {
			lines[i] = marks.Replace(line)
		}
	}
	return strings.Join(lines, "\n")
}

// Diff colours the added and removed lines of a diff, and dims the rest.
func (p Palette) Diff(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "+"):
			lines[i] = p.Good(line)
		case strings.HasPrefix(line, "-"):
			lines[i] = p.Bad(line)
		default:
			lines[i] = p.Dim(line)
		}
	}
	return strings.Join(lines, "\n")
}

// Markdown sets off headings, bold text and code. Everything else stays as it was written.
func (p Palette) Markdown(text string) string {
	if !p {
		return text
	}
	lines, fenced := strings.Split(text, "\n"), false
	for i, line := range lines {
		switch title := strings.TrimLeft(line, "#"); {
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			lines[i], fenced = p.Dim(line), !fenced
		case fenced:
			lines[i] = p.Accent(line)
		case title != line && strings.HasPrefix(title, " "):
			lines[i] = p.Bold(title[1:])
		default:
			lines[i] = between(line, "`", p.Accent, func(prose string) string {
				return between(prose, "**", p.Bold, func(rest string) string { return rest })
			})
		}
	}
	return strings.Join(lines, "\n")
}

// Report shows a report's Markdown as text.
func (p Palette) Report(text string) string {
	return markdown.Plain(text, markdown.Style{Strong: p.Bold, Code: p.Accent})
}

// between applies inside to what pairs of marks enclose and outside to the rest. A line with an
// unpaired mark is all outside.
func between(line, mark string, inside, outside func(string) string) string {
	parts := strings.Split(line, mark)
	if len(parts)%2 == 0 {
		return outside(line)
	}
	for i, part := range parts {
		if i%2 == 1 {
			parts[i] = inside(part)
		} else {
			parts[i] = outside(part)
		}
	}
	return strings.Join(parts, "")
}

// Spinner returns the given frame of a spinner.
func Spinner(frame int) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[frame%len(frames)])
}
