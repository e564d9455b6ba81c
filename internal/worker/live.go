package worker

import (
	"strings"

	"goalpost/protocol"
)

// LiveMessage shows a reply while it is written. A reply with no text makes no item.
type LiveMessage struct {
	Display Display
	Redact  func(string) string
	id      string
	text    strings.Builder
}

// Len returns the bytes written so far.
func (m *LiveMessage) Len() int { return m.text.Len() }

// Extend adds text, and begins an item if none is open.
func (m *LiveMessage) Extend(text string) {
	if m.id == "" {
		m.id = m.Display.NewItemID()
		m.show()
	}
	m.text.WriteString(text)
	m.Display.Stream(m.id, m.Redact(text))
}

// Restart takes back the text of an attempt that failed.
func (m *LiveMessage) Restart() {
	m.text.Reset()
	m.show()
}

// End shows and returns the whole text, which is what the host stores.
func (m *LiveMessage) End() string {
	defer func() { *m = LiveMessage{Display: m.Display, Redact: m.Redact} }()
	return m.show()
}

func (m *LiveMessage) show() (text string) {
	if m.id != "" {
		text = m.Redact(m.text.String())
		m.Display.Show(protocol.Item{ID: m.id, Kind: protocol.ItemAssistant, Text: text})
	}
	return text
}
