package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

const wheelLines = 3

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	if m.composer.pressInMenu(key.String()) {
		return nil
	}
	if card := m.card(); card != nil && !m.composer.attaching && (m.composer.mode == messageMode || m.composer.idle()) {
		typed := strings.TrimSpace(m.composer.area.Value())
		if key.String() == "enter" && card.numbered(typed) != noOption {
			m.composer.area.Reset() // The number is no word for the worker.
		}
		if cmd, taken := card.press(key.String(), typed); taken {
			return cmd
		}
	}
	if m.composer.press(key.String()) {
		return nil
	}
	switch key.String() {
	case "enter":
		return m.enter()
	case "esc":
		return m.escape()
	case "ctrl+c":
		return m.cancel()
	case "ctrl+d":
		if m.composer.idle() {
			return tea.Quit
		}
		return m.composer.edit(key)
	case "ctrl+p":
		return m.toggleGoal()
	case "ctrl+x":
		if m.mirror.Goal != nil {
			m.offer(m.clearCard())
		}
	case "ctrl+n":
		return m.newConversation()
	case "ctrl+o":
		m.transcript.toggleDetail()
	case "ctrl+l":
		return tea.ClearScreen
	case "pgup":
		return m.scroll(-max(m.transcript.height-2, 1))
	case "pgdown":
		return m.scroll(max(m.transcript.height-2, 1))
	case "f1":
		m.transcript.addLocal(itemReply, keyHelp)
		m.transcript.toEnd()
	default:
		return m.composer.edit(key)
	}
	return nil
}

const keyHelp = `Enter        send
Ctrl-J       new line (also Alt-Enter and Shift-Enter)
Ctrl-G       goal mode: the next text is an objective
Ctrl-T       attach a file; Backspace removes the last one
Ctrl-P       pause, resume or restart the goal
Ctrl-X       clear the goal
Esc          stop what runs now
/  !         slash commands; a shell command
@            a file of the project; Tab completes and attaches it
Tab          on a card, pick the answer that your words go with
Up, Down     earlier messages
PgUp, PgDn   scroll
Ctrl-O       show or hide tool output, whole reports and wide tables
Ctrl-N       new conversation
Ctrl-C       empty the composer, else stop, else leave
Ctrl-D       leave`

func (m *model) enter() tea.Cmd {
	d, ok := m.composer.take()
	if !ok {
		return nil
	}
	card := m.card()
	if card == nil || card.answer == nil || d.mode != messageMode || len(d.attachments) > 0 || forTheServer(d.text) {
		return m.submit(d)
	}
	return card.answer(d)
}

func (m *model) escape() tea.Cmd {
	switch {
	case m.offered != nil:
		return m.dismiss()
	case m.mirror.Working():
		return m.interrupt()
	default:
		m.problem = ""
	}
	return nil
}

// cancel is Ctrl-C: each press undoes the nearest thing, and the last one leaves.
func (m *model) cancel() tea.Cmd {
	switch {
	case !m.composer.idle():
		m.composer.discard()
		m.problem = ""
	case m.offered != nil:
		return m.dismiss()
	case m.ownsWork() && !m.stopping:
		m.stopping = true
		return m.interrupt()
	default:
		return tea.Quit
	}
	return nil
}

func (m *model) wheel(event tea.MouseWheelMsg) tea.Cmd {
	switch event.Button {
	case tea.MouseWheelUp:
		return m.scroll(-wheelLines)
	case tea.MouseWheelDown:
		return m.scroll(wheelLines)
	}
	return nil
}

func (m *model) scroll(lines int) tea.Cmd {
	if atStart := m.transcript.scroll(lines); atStart {
		return m.loadEarlier()
	}
	return nil
}
