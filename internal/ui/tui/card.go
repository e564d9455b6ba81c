package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

// card is a question with its answers. Its text ends the transcript, where it can be scrolled,
// and its options stay above the composer.
type card struct {
	// id is the prompt's, for a card that the server asked for.
	id string
	// goalID names the goal that the card would drop. The card goes when another takes that one's place.
	goalID  string
	title   string
	body    string
	options []option
	// selected is noOption until the user moves, wherever a stray Enter could do harm.
	selected int
	// moved says that the user has picked the selected option, so that it holds for typed words too.
	moved bool
	// answer takes the user's own words. It is nil if only the options will do.
	answer func(draft) tea.Cmd
	// invitation is the composer's placeholder.
	invitation string
	// held are the drafts that wait for the answer.
	held []draft
}

type option struct {
	label string
	// choose may take the composer's words. If it does not, they stay there.
	choose func() tea.Cmd
}

const noOption = -1

// press takes a key, given what is in the composer. Typing never answers a card by accident: with
// words there, only Tab picks an option. Where words are an answer, a digit may begin them ("10
// retries"), so it waits in the composer for Enter.
func (c *card) press(key, typed string) (cmd tea.Cmd, taken bool) {
	first := 0
	if typed != "" {
		first = noOption // The words can also go alone.
	}
	switch last := len(c.options) - 1; {
	case last < 0:
		return nil, false
	case key == "tab" || key == "down" && typed == "":
		if c.selected, c.moved = c.picked(typed)+1, true; c.selected > last {
			c.selected = first
		}
	case key == "shift+tab" || key == "up" && typed == "":
		if c.selected, c.moved = c.picked(typed)-1, true; c.selected < first {
			c.selected = last
		}
	case key == "enter" && c.picked(typed) != noOption:
		cmd = c.choose(c.picked(typed))
	case typed == "" && c.answer == nil && c.numbered(key) != noOption:
		cmd = c.choose(c.numbered(key))
	default:
		return nil, false
	}
	return cmd, true
}

// picked returns the option that Enter would choose, or noOption.
func (c *card) picked(typed string) int {
	switch {
	case c.numbered(typed) != noOption:
		return c.numbered(typed)
	case typed == "" || c.moved && !forTheServer(typed):
		return c.selected
	}
	return noOption
}

// forTheServer reports whether a text is a slash command or a shell command, and so no answer.
func forTheServer(text string) bool {
	command, err := slash.Parse(text)
	return err != nil || command.Kind != slash.Message
}

// numbered returns the index of the option whose number is text, or noOption.
func (c *card) numbered(text string) int {
	if number, err := strconv.Atoi(text); err == nil && number >= 1 && number <= len(c.options) {
		return number - 1
	}
	return noOption
}

// choose leaves the option selected for an empty composer only, so that later words do not choose it again.
func (c *card) choose(index int) tea.Cmd {
	c.selected, c.moved = index, false
	return c.options[index].choose()
}

func (m *model) card() *card {
	if m.offered != nil {
		return m.offered
	}
	return m.asked
}

func (m *model) offer(c *card) {
	m.dismiss()
	m.offered = c
	m.transcript.toCard()
}

// followQuestion keeps the card in step with the server.
func (m *model) followQuestion() {
	if m.offered != nil && m.offered.goalID != "" && m.offered.goalID != m.goalID() {
		m.dismiss()
	}
	q := m.mirror.Question()
	if m.asked != nil && (q == nil || q.ID != m.asked.id) {
		m.asked = nil
		m.transcript.toEnd()
	}
	if q == nil || m.asked != nil {
		return
	}
	if q.Kind == protocol.PromptApproval {
		m.asked = m.approvalCard(q)
	} else {
		m.asked = m.questionCard(q)
	}
	m.transcript.toCard()
}

func (m *model) questionCard(q *client.Question) *card {
	c := &card{id: q.ID, title: q.Text, body: plaintext.Clean(q.Detail), selected: noOption}
	if q.Kind == protocol.PromptTestChange {
		c.body = m.palette.Diff(c.body)
	}
	settle := func(choice string, d draft) tea.Cmd {
		m.problem = ""
		return func() tea.Msg {
			err := m.client.Answer(m.ctx, q, choice, d.text)
			return step(func() tea.Cmd { return m.answered(d, err) })
		}
	}
	for _, choice := range q.Choices {
		c.options = append(c.options, option{choice.Label, func() tea.Cmd { return settle(choice.ID, m.composer.takeWords()) }})
	}
	if q.AcceptsText {
		c.answer, c.invitation = func(d draft) tea.Cmd { return settle("", d) }, "Type your answer"
	}
	return c
}

func (m *model) answered(d draft, err error) tea.Cmd {
	if m.failed(err) && d.text != "" {
		m.composer.restore(d)
	}
	return nil
}

// dismiss closes the interface's own card. A draft that waited for it goes back to the composer.
func (m *model) dismiss() tea.Cmd {
	if m.offered != nil {
		m.composer.restore(m.offered.held...)
	}
	m.offered = nil
	m.transcript.toEnd()
	return nil
}

func (m *model) goalID() string { return cmp.Or(m.mirror.Goal, &protocol.Goal{}).ID }

// confirmCard asks before a goal is dropped.
func (m *model) confirmCard(question, label string, agreed func() tea.Cmd) *card {
	return &card{goalID: m.goalID(), title: question, selected: noOption, options: []option{
		{label, func() tea.Cmd { m.offered = nil; return agreed() }},
		{"Keep the goal", m.dismiss},
	}}
}

func (m *model) clearCard() *card {
	target := m.mirror.Target()
	return m.confirmCard(describe.Dropping("Clear", m.mirror.Goal), "Clear goal", func() tea.Cmd {
		return call(m, protocol.GoalClear, target, nil)
	})
}

func (m *model) rewindCard(preview protocol.RewindPreview) *card {
	checkpoint := protocol.CheckpointParams{Target: m.mirror.Target(), Number: preview.Number, Undo: preview.Number == 0}
	rewind := func(label string, params protocol.RewindParams) option {
		params.CheckpointParams, params.Plan = checkpoint, preview.Plan
		return option{label, func() tea.Cmd {
			return tea.Batch(m.dismiss(), call(m, protocol.CheckpointRewind, params, func(done protocol.RewindPreview) tea.Cmd {
				if done.Outdated {
					m.offer(m.rewindCard(done))
				}
				return nil
			}))
		}}
	}
	title, files, _ := strings.Cut(describe.Rewind(preview), "\n")
	c := &card{title: title + "?", body: files, selected: noOption, options: []option{
		rewind("Files and conversation", protocol.RewindParams{}),
		rewind("Files only", protocol.RewindParams{Files: true}),
		rewind("Conversation only", protocol.RewindParams{Conversation: true}),
	}}
	if n := len(preview.UserFiles); n > 0 {
		label := fmt.Sprintf("Files and conversation, with the %s that you changed", describe.Count(n, "file"))
		c.options = append(c.options, rewind(label, protocol.RewindParams{Include: preview.UserFiles}))
	}
	if n := len(preview.UnsureFiles); n > 0 {
		label := fmt.Sprintf("Files and conversation, keeping the %s that you may have changed", describe.Count(n, "file"))
		c.options = append(c.options, rewind(label, protocol.RewindParams{Exclude: preview.UnsureFiles}))
	}
	c.options = append(c.options, option{"Cancel", m.dismiss})
	return c
}
