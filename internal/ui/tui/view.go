package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
)

const menuRows = 8

// View implements tea.Model. From the top: the transcript, the goal or a card's options, the
// composer, then its menu or the status line and the keys.
func (m *model) View() tea.View {
	m.composer.area.Placeholder = m.placeholder()
	above := slices.Concat(m.panel(), m.problemRows(), []string{m.rule()}, m.attachmentRows())
	box := strings.Split(m.composer.area.View(), "\n")
	below := slices.Concat([]string{m.palette.Dim(strings.Repeat("─", m.width))}, m.footer())

	room := max(m.height-len(above)-len(box)-len(below), 0)
	window := m.transcript.window(m.width, room, m.welcome(), m.cardRows())
	if hidden := m.transcript.below(); hidden > 0 && room > 1 {
		window[room-1] = m.palette.Accent("↓ " + describe.Count(hidden+1, "more line") + " · PgDn")
	}
	rows := slices.Concat(window, above, box, below)
	// A window too low for everything gives up its top first.
	lost := min(max(len(rows)-m.height, 0), room+len(above))
	rows = rows[lost:min(len(rows), lost+m.height)]
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, m.width, "…")
	}

	view := tea.NewView(strings.Join(rows, "\n"))
	view.AltScreen, view.MouseMode, view.WindowTitle = true, tea.MouseModeCellMotion, "goalpost"
	if goal := m.mirror.Goal; goal != nil {
		view.WindowTitle = describe.Line(goal) + " · " + describe.State(goal)
	}
	if view.Cursor = m.composer.area.Cursor(); view.Cursor != nil {
		view.Cursor.Y += room + len(above) - lost
	}
	return view
}

func (m *model) welcome() []string {
	p := m.palette
	if m.transcript.before > 0 {
		return []string{p.Dim("Scroll up for earlier messages.")}
	}
	rows := []string{p.Accent("◎ ") + p.Bold("Goalpost") + " " + p.Dim(m.options.Version)}
	if len(m.transcript.byID) > 0 {
		return rows
	}
	return append(rows, wrap("\nAsk anything, or set a goal with "+p.Accent("/goal <objective>")+
		". The agent then keeps working until checks show that the objective holds.\n\n"+
		p.Dim("Type / for commands, @ for a file and ! for a shell command. F1 lists the keys."), m.width, "  ", "  ")...)
}

func (m *model) cardRows() []string {
	c := m.card()
	if c == nil {
		return nil
	}
	text := m.palette.Bold(plaintext.Clean(c.title))
	if c.body != "" {
		text += "\n" + strings.TrimRight(c.body, "\n")
	}
	bar := m.palette.Warn("┃ ")
	return append([]string{""}, wrap(text, m.width, bar, bar)...)
}

// panel is a card's options or, with no card, the goal's criteria and its reason or next step.
func (m *model) panel() []string {
	c := m.card()
	if c == nil {
		return m.goalRows()
	}
	rows, selected := []string{""}, c.picked(strings.TrimSpace(m.composer.area.Value()))
	for i, option := range c.options {
		label := fmt.Sprintf("%d. %s", i+1, plaintext.Line(option.label, 200))
		if i == selected {
			rows = append(rows, wrap(m.palette.Accent(label), m.width, m.palette.Accent("❯ "), "  ")...)
		} else {
			rows = append(rows, wrap(label, m.width, "  ", "  ")...)
		}
	}
	return rows
}

func (m *model) problemRows() []string {
	problem := cmp.Or(m.composer.complaint, m.problem)
	if problem == "" {
		return nil
	}
	rows := wrap(m.palette.Bad(plaintext.Clean(problem)), m.width, m.palette.Bad("✗ "), "  ")
	return rows[:min(len(rows), max(m.height/3, 1))]
}

// rule is the line over the composer, which names its mode.
func (m *model) rule() string {
	title := ""
	switch {
	case m.composer.attaching:
		title = "Attach a file"
	case m.composer.mode == goalMode:
		title = "Set goal"
	case m.composer.mode == editMode:
		title = "Edit goal"
	case strings.HasPrefix(m.composer.area.Value(), "!"):
		title = "Shell command"
	default:
		return m.palette.Dim(strings.Repeat("─", m.width))
	}
	return m.palette.Accent("── " + title + " " + strings.Repeat("─", max(m.width-len(title)-4, 0)))
}

func (m *model) placeholder() string {
	switch c := m.card(); {
	case m.composer.attaching:
		return "The path of an image or a text file"
	case m.composer.mode != messageMode:
		return "What should be true when the work is done?"
	case c != nil && c.invitation != "":
		return c.invitation
	case c != nil:
		return "Choose an answer above"
	}
	return "A message, /goal <objective> or !command"
}

func (m *model) attachmentRows() []string {
	if len(m.composer.attachments) == 0 {
		return nil
	}
	names := make([]string, len(m.composer.attachments))
	for i, path := range m.composer.attachments {
		names[i] = "+ " + plaintext.Line(filepath.Base(path), 40)
	}
	return wrap(m.palette.Accent(strings.Join(names, "  ")), m.width, "  ", "  ")
}

func (m *model) footer() []string {
	rows := m.composer.completions()
	if len(rows) == 0 {
		return []string{m.statusLine(), m.keysLine()}
	}
	count := min(menuRows, max(m.height/3, 1), len(rows))
	selected := min(m.composer.selected, len(rows)-1)
	first := max(selected-count+1, 0)
	labelWidth := 0
	for _, row := range rows {
		labelWidth = max(labelWidth, len(row.label))
	}
	menu := make([]string, count)
	for i, row := range rows[first : first+count] {
		label := fmt.Sprintf("%-*s", min(labelWidth, m.width/2), plaintext.Line(row.label, 200))
		if menu[i] = "  " + label; first+i == selected {
			menu[i] = m.palette.Accent("❯ " + label)
		}
		menu[i] += "  " + m.palette.Dim(plaintext.Line(row.detail, 200))
	}
	return menu
}
