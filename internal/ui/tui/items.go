package tui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/markdown"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// itemReply is the kind of a command's answer, which the server does not store.
const itemReply protocol.ItemKind = "reply"

// briefOutputLines bounds a failure's output or an edit's diff until the user asks for detail.
const briefOutputLines = 6

func (t *transcript) draw(e *entry) []string {
	p, text := t.palette, strings.Trim(plaintext.Clean(e.item.Text), "\n")
	if e.item.Kind == protocol.ItemTool && e.item.Tool != nil {
		return t.drawTool(e.item.Tool, e.ofUser)
	}
	if strings.TrimSpace(text) == "" && len(e.item.Attachments) == 0 {
		return nil
	}
	switch e.item.Kind {
	case protocol.ItemUser:
		rows := wrap(p.Bold(text), t.width, p.Accent("› "), "  ")
		for _, attachment := range e.item.Attachments {
			rows = append(rows, "  "+p.Dim("+ "+plaintext.Line(attachment.Name, 200)))
		}
		if e.item.Waiting {
			rows = append(rows, "  "+p.Warn("○ waiting for the worker"))
		}
		return rows
	case protocol.ItemAssistant:
		return wrap(p.Markdown(text), t.width, "● ", "  ")
	case protocol.ItemThinking:
		if !t.detailed {
			text = plaintext.Line(text, 200)
		}
		return wrap(p.Dim(text), t.width, p.Dim("∴ "), "  ")
	case protocol.ItemWarning:
		return wrap(text, t.width, p.Warn("⚠ "), "  ")
	case protocol.ItemNotice:
		return wrap(p.Dim(text), t.width, p.Accent("◎ "), "  ")
	case protocol.ItemReport:
		// The whole report would push the agent's last words off the screen.
		if opening, _, more := strings.Cut(text, "\n## "); more && !t.detailed {
			text = p.Report(opening) + "\n" + p.Dim("Ctrl-O shows the whole report.")
		} else {
			text = p.Report(plaintext.Paragraphs(markdown.Unfold(text)))
		}
		return wrap(p.Marks(text), t.width, p.Accent("▎ "), p.Accent("▎ "))
	}
	if strings.HasPrefix(text, "diff --git ") {
		return wrap(p.Diff(strings.ReplaceAll(text, "\t", "    ")), t.width, "  ", "  ")
	}
	if isTable(text) && !t.detailed {
		return strings.Split(describe.Indent(text, "  "), "\n") // The view cuts each row at the window's edge.
	}
	return wrap(p.Marks(text), t.width, "  ", "  ")
}

// isTable knows the tables of package describe by their row of headings.
func isTable(text string) bool {
	first, _, more := strings.Cut(text, "\n")
	return more && strings.Contains(first, "  ") && first == strings.ToUpper(first)
}

func (t *transcript) drawTool(step *protocol.ToolStep, ofUser bool) []string {
	p := t.palette
	rows := []string{"  " + p.Marks(describe.Tool(step))}
	if t.detailed {
		rows = wrap(p.Marks(describe.Tool(step)), t.width, "  ", "    ")
	}
	output := strings.Trim(plaintext.Clean(step.Output), "\n")
	isEdit := step.Name == "edit" && step.State == protocol.ToolDone
	switch {
	case output == "":
		return rows
	case t.detailed || ofUser:
	case isEdit || step.State != protocol.ToolDone:
		output = describe.Tail(output, briefOutputLines)
	default:
		return rows
	}
	if isEdit {
		output = p.Diff(output)
	} else if !ofUser {
		output = p.Dim(output)
	}
	return append(rows, wrap(output, t.width, p.Dim("    │ "), p.Dim("    │ "))...)
}

// wrap breaks text into rows that fit width, with first before the first row and rest before the
// others. A line that is broken keeps its indentation.
func wrap(text string, width int, first, rest string) []string {
	var rows []string
	room := max(width-ansi.StringWidth(rest), 4)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		if ansi.StringWidth(line) <= room {
			rows = append(rows, rest+line)
			continue
		}
		body := strings.TrimLeft(line, " ")
		indent := strings.Repeat(" ", min(len(line)-len(body), room/2))
		for row := range strings.SplitSeq(lipgloss.Wrap(body, room-len(indent), ""), "\n") {
			rows = append(rows, rest+indent+row)
		}
	}
	rows[0] = first + strings.TrimPrefix(rows[0], rest)
	return rows
}
