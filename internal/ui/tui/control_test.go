package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/dev/expect"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

func TestWordsGoWithWhicheverChoiceIsMade(t *testing.T) {
	m := showing(t, nil)
	var got []string
	taking := func(label string) option {
		return option{label, func() tea.Cmd { got = append(got, label+": "+m.composer.takeWords().text); return nil }}
	}
	m.offer(&card{
		answer: func(d draft) tea.Cmd { got = append(got, d.text); return nil }, options: []option{taking("Allow"), taking("Stop")},
	})
	m.typeText("alone")
	m.key(tea.KeyEnter)
	m.typeText("and why")
	m.key(tea.KeyTab)
	m.key(tea.KeyTab)
	m.expect(t, "❯ 2. Stop")
	m.key(tea.KeyEnter)
	m.key(tea.KeyUp)
	m.typeText("picked first")
	m.key(tea.KeyEnter)
	m.typeText("2")
	m.key(tea.KeyEnter)
	expect.Equal(t, got, []string{"alone", "Stop: and why", "Allow: picked first", "Stop: "})
}

func TestADraftThatWouldDropAGoalWaitsForConsent(t *testing.T) {
	m := showing(t, activeGoal())
	asked := protocol.SendResult{Confirm: "Replace the goal?"}
	m.ctrl('g')
	m.typeText("Another")
	m.key(tea.KeyEnter)
	m.sent(asked, nil)
	m.expect(t, "Replace the goal?", "1. Replace goal")
	m.typeText("2")
	m.expect(t, "Set goal ─", "› Another")

	m.key(tea.KeyEnter)
	m.sent(asked, nil)
	m.typeText("1")
	if d := m.outbox[0]; !d.confirmed || d.command() != "/goal -- Another" || !m.composer.idle() {
		t.Errorf("sent %+v", d)
	}
}

func TestABareEditOffersTheObjective(t *testing.T) {
	m := showing(t, activeGoal())
	m.typeText("/goal edit")
	m.key(tea.KeyEnter)
	m.sent(protocol.SendResult{EditObjective: "Mend"}, nil)
	m.expect(t, "Edit goal ─", "› Mend")
	m.typeText(" --bg")
	m.key(tea.KeyEnter)
	expect.Equal(t, m.outbox[0].command(), "/goal edit -- Mend --bg")
}

func TestAMentionCompletesOnTabAndEnterStillSends(t *testing.T) {
	m := showing(t, nil)
	m.composer.mentions = mentions{root: "/p", files: []string{"test/other.go", "src/Test.go", "main.go"}}
	m.typeText("See  now")
	for range " now" {
		m.key(tea.KeyLeft)
	}
	m.typeText("@test")
	m.expect(t, "❯ src/Test.go", "test/other.go")
	m.key(tea.KeyTab)
	m.expect(t, "› See @src/Test.go  now", "+ Test.go")
	m.typeText("@test")
	m.key(tea.KeyEnter)
	expect.Equal(t, m.outbox[0].text, "See @src/Test.go @test now")
	expect.Equal(t, m.outbox[0].attachments, []string{filepath.Join("/p", "src/Test.go")})
}

func TestWhatWaitsWasInterruptedOrIsOutdatedIsMarked(t *testing.T) {
	g := activeGoal()
	g.Status, g.Phase, g.Label, g.Outdated = protocol.StatusComplete, "", "Complete (verified)", "2 tests fail now."
	message := protocol.Item{ID: "1", Kind: protocol.ItemUser, Text: "a hint", Waiting: true}
	m := showing(t, g, message,
		protocol.Item{ID: "2", Kind: protocol.ItemTool, Tool: &protocol.ToolStep{Name: "bash", Title: "make", State: protocol.ToolInterrupted}})
	m.expect(t, "waiting for the worker", "⚠ bash make (interrupted)", g.Outdated)

	message.Waiting = false
	m.apply([]client.Event{{Params: protocol.ItemChange{SessionID: "s", Item: message}}})
	if screen := m.screen(); strings.Count(screen, "a hint") != 1 || strings.Contains(screen, "waiting") {
		t.Errorf("the screen is:\n%s", screen)
	}
	if m.palette = true; !strings.Contains(m.goalRows()[1], m.palette.Warn(g.Label)) {
		t.Errorf("want the label drawn as a warning: %q", m.goalRows()[1])
	}
}

func TestAnEditOfTheCriteriaOutlivesAPause(t *testing.T) {
	g := activeGoal()
	proposal := &protocol.Proposal{Criteria: []protocol.CriterionSpec{{ID: "a", Title: "Theirs"}}}
	g.Pending = &protocol.Prompt{ID: "p", Kind: protocol.PromptApproval, Proposal: proposal}
	m := showing(t, g)
	defer m.edits.Remove()
	editor, err := m.edits.Editor(m.options.Getenv)
	expect.OK(t, err)
	expect.OK(t, os.WriteFile(editor.Args[len(editor.Args)-1], []byte("[[criterion]]\nid = 'a'\ntitle = 'Mine'\n"), 0o600))
	for _, g.Status = range []protocol.Status{protocol.StatusPaused, protocol.StatusActive} {
		m.Update(nil)
	}
	m.expect(t, "With your edit", "a: Mine")
}

func TestAQuestionAboutAGoalGoesWithThatGoal(t *testing.T) {
	g := activeGoal()
	g.ID = "first"
	m := showing(t, g)
	m.ctrl('x')
	m.expect(t, "1. Clear goal")
	m.mirror.Goal = &protocol.Goal{ID: "another"}
	if m.Update(nil); strings.Contains(m.screen(), "1. Clear goal") {
		t.Errorf("the card would clear a goal that it does not name:\n%s", m.screen())
	}
}
