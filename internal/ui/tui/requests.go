package tui

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// attempt makes a request off the interface's goroutine, and hands its outcome to then on it.
func attempt[P, R any](m *model, method protocol.Request[P, R], params P, then func(R, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := client.Call(m.ctx, m.client, method, params)
		return step(func() tea.Cmd { return then(result, err) })
	}
}

// call is attempt for a request whose failure only needs showing. Then may be nil.
func call[P, R any](m *model, method protocol.Request[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	return attempt(m, method, params, func(result R, err error) tea.Cmd {
		if m.failed(err) || then == nil {
			return nil
		}
		return then(result)
	})
}

func (m *model) failed(err error) bool {
	if err != nil {
		m.problem = err.Error()
	}
	return err != nil
}

// loaded is a session with the latest page of its conversation.
type loaded struct {
	session *protocol.Session
	page    protocol.HistoryPage
}

func fetch(ctx context.Context, c *client.Client, target protocol.Target) (l loaded, err error) {
	if l.session, err = client.Call(ctx, c, protocol.SessionOpen, target); l.session == nil {
		return l, err
	}
	l.page, err = client.Call(ctx, c, protocol.SessionHistory, protocol.HistoryParams{Target: protocol.Target{SessionID: l.session.ID}})
	return l, err
}

// show replaces what is on the screen with a session, or with none.
func (m *model) show(l loaded) {
	m.mirror = client.MirrorOf(l.session)
	m.branch = m.mirror.Session.Branch
	m.transcript.reset(l.page)
	for _, item := range l.page.Items {
		if item.Kind == protocol.ItemUser {
			m.composer.history.remember(m.composer.pastes.shorten(item.Text))
		}
	}
}

// open fetches and shows a session, and then calls then, which may be nil.
func (m *model) open(sessionID string, then func() tea.Cmd) tea.Cmd {
	m.loads++
	return func() tea.Msg {
		l, err := fetch(m.ctx, m.client, protocol.Target{SessionID: sessionID})
		return step(func() tea.Cmd {
			m.loads--
			var cmds []tea.Cmd
			if m.failed(err) {
				m.branch = m.mirror.Session.Branch // Do not try again with every event.
			} else {
				cmds = append(cmds, m.closeOther(sessionID))
				m.show(l)
				cmds = append(cmds, m.apply(m.recent))
			}
			if then != nil {
				cmds = append(cmds, then())
			}
			return tea.Batch(cmds...)
		})
	}
}

// closeOther stops the notifications of the session on the screen, unless it is the given one.
func (m *model) closeOther(sessionID string) tea.Cmd {
	if m.mirror.Session.ID == "" || m.mirror.Session.ID == sessionID {
		return nil
	}
	return call(m, protocol.SessionClose, m.mirror.Target(), nil)
}

// newConversation leaves the session on the screen. The next message begins another.
func (m *model) newConversation() tea.Cmd {
	if m.ownsWork() || len(m.outbox) > 0 {
		m.problem = "Something is still running here. Stop it with Esc first."
		return nil
	}
	closing := m.closeOther("")
	m.show(loaded{})
	m.problem = ""
	return tea.Batch(closing, m.dismiss())
}

// loadEarlier fetches the page of the conversation before those that are shown.
func (m *model) loadEarlier() tea.Cmd {
	before, sessionID, branch := m.transcript.before, m.mirror.Session.ID, m.branch
	if before == 0 {
		return nil
	}
	params := protocol.HistoryParams{Target: m.mirror.Target(), Before: before}
	return call(m, protocol.SessionHistory, params, func(page protocol.HistoryPage) tea.Cmd {
		if m.transcript.before == before && m.mirror.Session.ID == sessionID && m.branch == branch {
			m.transcript.prepend(page)
		}
		return nil
	})
}

// submit sends a draft, once those before it have been accepted.
func (m *model) submit(d draft) tea.Cmd {
	m.problem = ""
	m.transcript.toEnd()
	if m.outbox = append(m.outbox, d); len(m.outbox) > 1 {
		return nil
	}
	return m.sendFirst()
}

func (m *model) sendFirst() tea.Cmd {
	if len(m.outbox) == 0 {
		return nil
	}
	d := m.outbox[0]
	params := protocol.SendParams{SessionID: m.mirror.Session.ID, Text: d.command(), Attachments: d.uploads(), Confirmed: d.confirmed}
	return attempt(m, protocol.SessionSend, params, m.sent)
}

// confirm holds the outbox back until the user agrees to what its first draft would do.
func (m *model) confirm(question string) {
	held := m.outbox
	verb, _, _ := strings.Cut(question, " ")
	c := m.confirmCard(question, verb+" goal", func() tea.Cmd {
		held[0].confirmed = true
		var cmds []tea.Cmd
		for _, d := range held {
			cmds = append(cmds, m.submit(d))
		}
		return tea.Batch(cmds...)
	})
	c.held, m.outbox = held, nil
	m.offer(c)
}

// sent takes the outcome of the outbox's first draft. After an error, all of them go back to the composer.
func (m *model) sent(result protocol.SendResult, err error) tea.Cmd {
	if m.failed(err) {
		m.composer.restore(m.outbox...)
		m.outbox = nil
		return nil
	}
	if result.Confirm != "" {
		m.confirm(result.Confirm)
		return nil
	}
	finish := func() tea.Cmd {
		if result.Reply != "" {
			m.transcript.addLocal(protocol.ItemUser, m.outbox[0].text)
			m.transcript.addLocal(itemReply, result.Reply)
		}
		if result.GoalMode {
			m.composer.restore(draft{mode: goalMode, attachments: m.outbox[0].attachments})
		}
		if result.EditObjective != "" {
			m.composer.restore(draft{mode: editMode, typed: plaintext.Clean(result.EditObjective)})
		}
		if result.Rewind != nil {
			m.offer(m.rewindCard(*result.Rewind))
		}
		m.outbox = m.outbox[1:]
		return m.sendFirst()
	}
	if result.SessionID == "" || result.SessionID == m.mirror.Session.ID {
		return finish()
	}
	return m.open(result.SessionID, finish)
}

// toggleGoal is the goal control: it pauses an active goal, and resumes or restarts any other.
func (m *model) toggleGoal() tea.Cmd {
	m.problem = ""
	switch goal := m.mirror.Goal; {
	case goal == nil:
		return nil
	case goal.Status == protocol.StatusActive:
		return call(m, protocol.GoalPause, m.mirror.Target(), nil)
	}
	return call(m, protocol.GoalResume, protocol.ResumeParams{Target: m.mirror.Target()}, nil)
}

func (m *model) interrupt() tea.Cmd {
	return call(m, protocol.SessionInterrupt, m.mirror.Target(), nil)
}
