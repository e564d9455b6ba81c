package tui

import (
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/criteriafile"
	"goalpost/protocol"
)

// card is a question with its answers. Its text ends the transcript, where it can be scrolled,
// and its options stay above the composer.
type card struct {
	// id is the prompt's, for a card that the server asked for.
	id      string
	title   string
	body    string
	options []option
	// selected is noOption until the user moves, wherever a stray Enter could do harm.
	selected int
	// answer takes the user's own words. It is nil if only the options will do.
	answer func(draft) tea.Cmd
	// invitation is the composer's placeholder.
	invitation string
	edits      *criteriafile.File
}

type option struct {
	label  string
	choose func() tea.Cmd
}

const noOption = -1

// press takes a key from an empty composer. Where words are an answer, a digit may begin them ("10
// retries"), so it waits in the composer for Enter.
func (c *card) press(key string) (cmd tea.Cmd, taken bool) {
	switch count := len(c.options); {
	case count == 0:
		return nil, false
	case key == "down" || key == "tab":
		c.selected = (c.selected + 1) % count
	case key == "up" || key == "shift+tab":
		c.selected = (max(c.selected, 0) + count - 1) % count
	case key == "enter" && c.selected != noOption:
		cmd = c.choose(c.selected)
	case c.answer == nil && c.numbered(key) != noOption:
		cmd = c.choose(c.numbered(key))
	default:
		return nil, false
	}
	return cmd, true
}

// numbered returns the index of the option whose number is text, or noOption.
func (c *card) numbered(text string) int {
	if number, err := strconv.Atoi(text); err == nil && number >= 1 && number <= len(c.options) {
		return number - 1
	}
	return noOption
}

func (c *card) choose(index int) tea.Cmd {
	c.selected = index
	return c.options[index].choose()
}

func (c *card) discard() {
	if c != nil {
		c.edits.Remove()
	}
}

func (m *model) card() *card {
	if m.offered != nil {
		return m.offered
	}
	return m.asked
}

func (m *model) offer(c *card) {
	m.offered = c
	m.transcript.toCard()
}

// followQuestion keeps the card in step with the server. A paused goal asks again when it is resumed.
func (m *model) followQuestion() {
	q := m.mirror.Question()
	if q != nil && q.OfGoal && m.mirror.Goal.Status == protocol.StatusPaused {
		q = nil
	}
	if m.asked != nil && (q == nil || q.ID != m.asked.id) {
		m.asked.discard()
		m.asked = nil
		m.transcript.toEnd()
	}
	if q == nil || m.asked != nil {
		return
	}
	m.asked = m.questionCard(q)
	if q.Kind == protocol.PromptApproval {
		m.asked = m.approvalCard(q)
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
		c.options = append(c.options, option{choice.Label, func() tea.Cmd { return settle(choice.ID, draft{}) }})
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

func (m *model) approvalCard(q *client.Question) *card {
	decideWith := func(params protocol.ApproveParams, d draft) tea.Cmd {
		m.problem = ""
		params.Target, params.PromptID = q.Target, q.ID
		return attempt(m, protocol.GoalApprove, params, func(_ *protocol.Goal, err error) tea.Cmd { return m.answered(d, err) })
	}
	decide := func(params protocol.ApproveParams) tea.Cmd { return decideWith(params, draft{}) }
	c := &card{id: q.ID, title: q.Text, body: m.palette.Marks(describe.Approval(m.mirror.Goal)), invitation: "Or type what should change"}
	if q.Detail != "" {
		c.body = plaintext.Clean(q.Detail) + "\n" + c.body
	}
	c.answer = func(d draft) tea.Cmd {
		return decideWith(protocol.ApproveParams{Decision: protocol.DecisionRewrite, Feedback: d.text}, d)
	}
	c.options = []option{
		{"Approve", func() tea.Cmd { return decide(protocol.ApproveParams{Decision: protocol.DecisionApprove}) }},
		{"Edit in your editor", func() tea.Cmd { return m.editCriteria(c, q.Proposal, decide) }},
		{"Ask for a rewrite", func() tea.Cmd {
			c.selected, c.invitation = noOption, "What should change?"
			return nil
		}},
		{"Cancel", func() tea.Cmd { return decide(protocol.ApproveParams{Decision: protocol.DecisionCancel}) }},
	}
	return c
}

func (m *model) editCriteria(c *card, proposal *protocol.Proposal, decide func(protocol.ApproveParams) tea.Cmd) tea.Cmd {
	if c.edits == nil {
		edits, err := criteriafile.Create(proposal)
		if m.failed(err) {
			return nil
		}
		c.edits = edits
	}
	editor, err := c.edits.Editor(m.options.Getenv)
	if m.failed(err) {
		return nil
	}
	return tea.ExecProcess(editor, func(err error) tea.Msg {
		return step(func() tea.Cmd {
			if err != nil {
				m.problem = "the editor: " + err.Error()
				return nil
			}
			edited, err := c.edits.Read()
			if m.failed(err) {
				return nil
			}
			return decide(protocol.ApproveParams{Decision: protocol.DecisionApprove, Edited: edited})
		})
	})
}

func (m *model) dismiss() tea.Cmd {
	m.offered = nil
	m.transcript.toEnd()
	return nil
}

func (m *model) clearCard() *card {
	target := m.mirror.Target()
	return &card{title: "Clear this goal? Its objective and report are forgotten; your files stay as they are.", selected: noOption, options: []option{
		{"Clear goal", func() tea.Cmd { return tea.Batch(m.dismiss(), call(m, protocol.GoalClear, target, nil)) }},
		{"Keep it", m.dismiss},
	}}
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
