package tui

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// showing returns an interface with no server. The commands that it returns are never run.
func showing(t *testing.T, goal *protocol.Goal, items ...protocol.Item) *model {
	m := newModel(t.Context(), nil, Options{Getenv: func(string) string { return "" }})
	m.composer.commands = []protocol.SlashCommand{{Name: "goal", Arguments: "<objective>"}, {Name: "goal clear"}, {Name: "goal status"}}
	m.show(loaded{&protocol.Session{ID: "s", Metadata: protocol.SessionMetadata{Goal: goal}}, protocol.HistoryPage{Items: items}})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return m
}

func (m *model) screen() string { return ansi.Strip(m.View().Content) }

func (m *model) typeText(text string) {
	for _, r := range text {
		m.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func (m *model) key(code rune)  { m.Update(tea.KeyPressMsg{Code: code}) }
func (m *model) ctrl(code rune) { m.Update(tea.KeyPressMsg{Code: code, Mod: tea.ModCtrl}) }

func (m *model) expect(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if screen := m.screen(); !strings.Contains(screen, text) {
			t.Fatalf("want %q on the screen:\n%s", text, screen)
		}
	}
}

func activeGoal() *protocol.Goal {
	g := &protocol.Goal{Objective: "修复 the parser", Status: protocol.StatusActive, Phase: protocol.PhaseWorking, Label: "Active", Iteration: 3}
	for _, state := range []protocol.CheckState{
		protocol.StatePass, protocol.StatePass, protocol.StateFail, protocol.StateFail, protocol.StateOpen,
	} {
		g.Criteria = append(g.Criteria, protocol.Criterion{CriterionSpec: protocol.CriterionSpec{Title: "A criterion with rather a long title"},
			State: state})
	}
	return g
}

func TestTheScreenFitsEveryWindow(t *testing.T) {
	long := strings.Repeat("字 word\t\x1b[2J", 40)
	approval := activeGoal()
	approval.Pending = &protocol.Prompt{ID: "p", Kind: protocol.PromptApproval, Text: long}
	for _, goal := range []*protocol.Goal{nil, activeGoal(), approval} {
		m := showing(t, goal, protocol.Item{ID: "1", Kind: protocol.ItemAssistant, Text: long},
			protocol.Item{ID: "2", Kind: protocol.ItemTool, Tool: &protocol.ToolStep{Title: long, State: protocol.ToolFailed, Output: long}})
		m.typeText("draft")
		for _, width := range []int{1, 5, 20, 43, 200} {
			for _, height := range []int{1, 3, 8, 24, 60} {
				m.Update(tea.WindowSizeMsg{Width: width, Height: height})
				content := m.View().Content
				rows := strings.Split(content, "\n")
				for _, row := range rows {
					if ansi.StringWidth(row) > width || len(rows) != height || strings.Contains(row, "\x1b[2J") {
						t.Fatalf("at %d by %d there are %d rows, with %q", width, height, len(rows), row)
					}
				}
				if width >= 20 {
					m.expect(t, "› draft")
				}
			}
		}
	}
}

func TestTheStatusLineAndTheGoalControl(t *testing.T) {
	g := activeGoal()
	m := showing(t, g)
	m.expect(t, "◎ goal 2/5 · iteration 3", "^P Pause", "^X Clear goal")
	g.Status, g.Phase, g.Label, g.UnverifiedFiles = protocol.StatusComplete, "", "Complete (verified)", []string{"a", "b"}
	m.expect(t, "Complete (verified) · 2 files changed since", "^P Restart goal")
}

func TestTheSuitesProgressAndWhatWentUncheckedAreShown(t *testing.T) {
	g := activeGoal()
	g.Phase, g.NextStep = protocol.PhaseChecking, "Running the suite (2 of 3): npm test"
	m := showing(t, g)
	m.expect(t, g.NextStep)

	g.Status, g.Phase, g.Label, g.Unchecked = protocol.StatusComplete, "", "Complete (partly verified)", []string{"`npm test` cannot run."}
	rows := strings.Split(m.screen(), "\n")
	label := slices.IndexFunc(rows, func(row string) bool { return strings.HasPrefix(row, g.Label) })
	if !strings.Contains(rows[label+1], "Not checked: `npm test` cannot run.") {
		t.Errorf("want what was not checked under the label:\n%s", m.screen())
	}
	m.palette = true
	if drawn := m.goalRows()[1] + m.statusLine(); strings.Count(drawn, m.palette.Warn(g.Label)) != 2 {
		t.Errorf("want the label drawn as a warning: %q", drawn)
	}
}

func TestAFailedSendGivesBackTheDraftWithItsModeAndAttachment(t *testing.T) {
	image := filepath.Join(t.TempDir(), "my shot.PNG")
	if err := os.WriteFile(image, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	m := showing(t, nil)
	m.ctrl('g')
	m.Update(tea.PasteMsg{Content: "one\r\ntwo"})
	m.Update(tea.PasteMsg{Content: "'" + image + "' "})
	m.key(tea.KeyEnter)
	m.typeText("later")
	m.sent(protocol.SendResult{}, errors.New("no model"))
	m.expect(t, "✗ no model", "Set goal ─", "+ my shot.PNG")
	if text := m.composer.area.Value(); text != "one\ntwo\nlater" {
		t.Errorf("the draft is %q", text)
	}
}

func TestEnterNeverSendsAHalfTypedCommand(t *testing.T) {
	m := showing(t, nil)
	m.typeText("/goal c")
	m.key(tea.KeyEnter)
	if len(m.outbox) != 0 || m.composer.area.Value() != "/goal clear" {
		t.Fatalf("sent %v, with %q in the composer", m.outbox, m.composer.area.Value())
	}
	m.key(tea.KeyEnter)
	m.typeText("unsent")
	m.key(tea.KeyUp)
	m.expect(t, "› /goal clear")
	m.key(tea.KeyDown)
	m.expect(t, "› unsent")
	if len(m.outbox) != 1 {
		t.Errorf("sent %v", m.outbox)
	}
}

func TestTypingAndAStrayEnterDoNotAnswerACard(t *testing.T) {
	m := showing(t, nil)
	chosen := 0
	m.offer(&card{selected: noOption, options: []option{{"Allow", func() tea.Cmd { chosen++; return nil }}}})
	m.key(tea.KeyEnter)
	m.typeText("step 1")
	m.ctrl('c')
	if chosen != 0 {
		t.Fatal("the card was answered by accident")
	}
	if m.typeText("1"); chosen != 1 {
		t.Error("its number did not choose the option")
	}
}

func TestAnAnswerMayBeginWithAnOptionsNumber(t *testing.T) {
	m := showing(t, nil)
	var got []string
	m.offer(&card{
		selected: noOption, answer: func(d draft) tea.Cmd { got = append(got, d.text); return nil },
		options: []option{{"Stop", func() tea.Cmd { got = append(got, "the option"); return nil }}},
	})
	m.typeText("1")
	m.expect(t, "❯ 1. Stop")
	m.typeText("0 retries")
	m.key(tea.KeyEnter)
	m.typeText("1")
	m.key(tea.KeyEnter)
	if !slices.Equal(got, []string{"10 retries", "the option"}) {
		t.Errorf("the answers were %q", got)
	}
}

func TestAPasteIsSentWholeWithItsTabs(t *testing.T) {
	for _, pasted := range []string{"all:\n\tmake", strings.Repeat("line\n", 2*maxDraftRows) + "end"} {
		m := showing(t, nil)
		m.typeText("See ")
		m.Update(tea.PasteMsg{Content: pasted})
		m.key(tea.KeyEnter)
		m.sent(protocol.SendResult{}, errors.New("refused"))
		m.expect(t, "› See [paste 1: ")
		if m.key(tea.KeyEnter); m.outbox[0].text != "See "+pasted {
			t.Errorf("sent %.40q, of %d bytes", m.outbox[0].text, len(m.outbox[0].text))
		}
	}
}

func TestStreamedTextIsReplacedByItsItem(t *testing.T) {
	m := showing(t, nil)
	chunk := func(id, text string) client.Event {
		return client.Event{Params: protocol.TextChunk{SessionID: "s", ItemID: id, Text: text}}
	}
	item := func(id, text string) client.Event {
		return client.Event{Params: protocol.ItemChange{SessionID: "s", Item: protocol.Item{ID: id, Kind: protocol.ItemAssistant, Text: text}}}
	}
	m.apply([]client.Event{item("1", ""), chunk("1", "Cut sh"), chunk("1", "ort")})
	m.expect(t, "● Cut short")
	m.apply([]client.Event{item("1", ""), chunk("2", "Who"), item("2", "Whole."), chunk("2", "le.")})
	if screen := m.screen(); strings.Contains(screen, "Cut") || !strings.Contains(screen, "● Whole.\n") {
		t.Errorf("the screen is:\n%s", screen)
	}
}

func TestScrollingHoldsItsPlaceAsRowsAreAdded(t *testing.T) {
	page := func(from, to int) (items []protocol.Item) {
		for i := from; i < to; i++ {
			items = append(items, protocol.Item{ID: fmt.Sprint(i), Kind: protocol.ItemAssistant, Text: fmt.Sprint("message ", i)})
		}
		return items
	}
	m := showing(t, nil, page(100, 200)...)
	m.expect(t, "message 199")
	m.key(tea.KeyPgUp)
	m.expect(t, "message 190", "more lines")
	m.transcript.put(page(200, 201)[0])
	m.transcript.prepend(protocol.HistoryPage{Items: page(0, 100)})
	m.expect(t, "message 190")
}
