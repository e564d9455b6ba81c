package tui

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// approvalCard asks about proposed criteria. The user's words and edit go with whatever is decided.
func (m *model) approvalCard(q *client.Question) *card {
	m.edits.Use(q.Proposal)
	c := &card{id: q.ID, title: q.Text, invitation: "Or type what should change"}
	proposed := describe.Approval(m.mirror.Goal)
	draw := func() {
		criteria := proposed
		if edited, err := m.edits.Read(); !m.failed(err) && edited != nil {
			criteria = describe.Edited(edited)
		}
		c.body = plaintext.Paragraphs(plaintext.Clean(q.Detail), m.palette.Marks(criteria))
	}
	draw()

	c.answer = func(d draft) tea.Cmd { return m.decide(q, protocol.DecisionRewrite, d) }
	c.options = []option{
		{"Approve", func() tea.Cmd { return m.decide(q, protocol.DecisionApprove, m.composer.takeWords()) }},
		{"Edit in your editor", func() tea.Cmd {
			return m.editCriteria(func() { c.selected = 0; draw() })
		}},
		{"Ask for a rewrite", func() tea.Cmd {
			if d := m.composer.takeWords(); d.text != "" {
				return c.answer(d)
			}
			c.selected, c.invitation = noOption, "What should change?"
			return nil
		}},
		{"Cancel", func() tea.Cmd { return m.decide(q, protocol.DecisionCancel, m.composer.takeWords()) }},
	}
	return c
}

func (m *model) decide(q *client.Question, decision protocol.Decision, d draft) tea.Cmd {
	m.problem = ""
	params := protocol.ApproveParams{Target: q.Target, PromptID: q.ID, Decision: decision, Feedback: d.text}
	if decision != protocol.DecisionCancel {
		var err error
		if params.Edited, err = m.edits.Read(); err != nil {
			return m.answered(d, err)
		}
	}
	return attempt(m, protocol.GoalApprove, params, func(_ *protocol.Goal, err error) tea.Cmd { return m.answered(d, err) })
}

func (m *model) editCriteria(then func()) tea.Cmd {
	m.problem = ""
	editor, err := m.edits.Editor(m.options.Getenv)
	if m.failed(err) {
		return nil
	}
	return tea.ExecProcess(editor, func(err error) tea.Msg {
		return step(func() tea.Cmd {
			if then(); err != nil {
				m.failed(fmt.Errorf("the editor: %w", err))
			}
			return nil
		})
	})
}
