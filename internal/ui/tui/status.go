package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// goalRows are the goal's objective, what went unchecked, its criteria as far as there is room, and its reason or next step.
func (m *model) goalRows() []string {
	g, p := m.mirror.Goal, m.palette
	if g == nil {
		return []string{""}
	}
	rows := []string{"", p.Status(describe.Tone(g), g.Label) + p.Dim(" · ") + plaintext.Line(g.Objective, m.width)}
	criteria, room := slices.Clone(g.Criteria), m.height/6
	explain := func(style func(string) string, line string) {
		if line != "" {
			explained := wrap(style(plaintext.Line(line, 2*m.width)), m.width, "  ", "  ")
			rows = append(rows, explained[:min(len(explained), max(room-1, 1))]...)
		}
	}
	for _, caveat := range describe.Caveats(g) {
		explain(p.Warn, caveat)
	}
	if len(criteria) > room {
		// What does not pass yet deserves the rows.
		criteria = slices.DeleteFunc(criteria, func(c protocol.Criterion) bool { return c.State == protocol.StatePass })
		criteria = criteria[:min(len(criteria), max(room-1, 0))]
	}
	for _, c := range criteria {
		rows = append(rows, "  "+p.Marks(describe.Mark(c.State))+" "+plaintext.Line(c.Title, m.width))
		if c.Measure != "" {
			rows = append(rows, "    "+p.Dim(plaintext.Line(describe.Trend(c), max(m.width-4, 1))))
		}
	}
	if hidden := len(g.Criteria) - len(criteria); hidden > 0 && len(criteria) > 0 {
		rows = append(rows, p.Dim(fmt.Sprintf("  and %d more: /goal status", hidden)))
	}
	line := g.NextStep
	if g.Reason != nil {
		line = g.Reason.Text
	}
	explain(p.Dim, line)
	return rows
}

// statusLine is "◎ goal 2/5 · iteration 3", what is going on and, if there is room, what has been spent.
func (m *model) statusLine() string {
	p, g := m.palette, m.mirror.Goal
	var parts []string
	unverified, activity := "", "working"
	if n := len(m.mirror.Session.UnverifiedFiles); n > 0 {
		unverified = describe.Count(n, "unverified file")
	}
	if g != nil {
		parts = append(parts, p.Status(describe.Tone(g), "◎ "+describe.Line(g)))
		unverified, activity = describe.Unverified(g), cmp.Or(string(g.Phase), activity)
		if g.Status != protocol.StatusActive {
			parts = append(parts, p.Status(describe.Tone(g), describe.State(g)))
		}
	}
	if wait := m.mirror.Wait(); wait != nil {
		activity = describe.Wait(wait)
	}
	if m.busy() {
		parts = append(parts, p.Accent(paint.Spinner(m.frame))+" "+activity)
	} else if m.asked != nil {
		parts = append(parts, p.Warn("waiting for you"))
	}
	if unverified != "" {
		parts = append(parts, p.Warn(unverified))
	}
	if g != nil && g.Background {
		parts = append(parts, "background")
	}
	left := strings.Join(parts, p.Dim(" · "))

	worker := m.worker
	if g != nil && g.Status != protocol.StatusComplete {
		worker = cmp.Or(g.Worker, worker)
	}
	chosen := m.mirror.Session.Worker
	worker = plaintext.Line(cmp.Or(chosen.Agent, chosen.Model, worker), 60)
	for _, right := range []string{strings.TrimPrefix(worker+m.spent(), " · "), worker} {
		if gap := m.width - ansi.StringWidth(left) - ansi.StringWidth(right); gap >= 2 {
			return left + strings.Repeat(" ", gap) + p.Dim(right)
		}
	}
	return left
}

func (m *model) spent() string {
	if m.mirror.Session.Usage.Requests == 0 {
		return ""
	}
	return " · " + describe.Usage(m.mirror.Session.Usage)
}

// keysLine is the goal control and the keys that matter now, as many as fit.
func (m *model) keysLine() string {
	line := ""
	for _, key := range m.keys() {
		next := line + m.palette.Accent(key[0]) + " " + m.palette.Dim(key[1])
		if line != "" && ansi.StringWidth(next) > m.width {
			break
		}
		line = next + "  "
	}
	return strings.TrimRight(line, " ")
}

func (m *model) keys() (keys [][2]string) {
	add := func(key, meaning string) { keys = append(keys, [2]string{key, meaning}) }
	switch c := m.card(); {
	case m.composer.attaching:
		return [][2]string{{"Enter", "Attach"}, {"Tab", "Complete"}, {"Esc", "Back"}}
	case m.composer.mode == editMode:
		return [][2]string{{"Enter", "Change goal"}, {"^J", "New line"}, {"Esc", "Back"}}
	case m.composer.mode == goalMode:
		return [][2]string{{"Enter", "Start goal"}, {"^J", "New line"}, {"^T", "Attach"}, {"Esc", "Back"}}
	case c != nil && len(c.options) > 0 && !m.composer.idle():
		add("Tab", "Choose")
		add("Enter", "Send")
	case c != nil && len(c.options) > 0:
		key := strings.TrimSuffix(fmt.Sprintf("1-%d", len(c.options)), "-1")
		if c.answer != nil {
			key += " Enter"
		}
		add(key, "Choose")
	}
	if g := m.mirror.Goal; g != nil {
		labels := map[protocol.Status]string{protocol.StatusActive: "Pause", protocol.StatusComplete: "Restart goal"}
		add("^P", cmp.Or(labels[g.Status], "Resume"))
	}
	if m.mirror.Working() && m.offered == nil {
		add("Esc", "Stop")
	}
	if g := m.mirror.Goal; g != nil {
		if g.Background {
			add("^D", "Detach")
		}
		add("^X", "Clear goal")
	}
	add("^G", "Set goal")
	add("^T", "Attach")
	add("F1", "Keys")
	return keys
}
