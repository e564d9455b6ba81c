package agent

import (
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// liveMessage shows a reply while it is written. A reply with no text makes no item.
type liveMessage struct {
	host   worker.Display
	redact func(string) string
	id     string
	text   strings.Builder
}

func (m *liveMessage) extend(text string) {
	if m.id == "" {
		m.id = m.host.NewItemID()
		m.finish()
	}
	m.text.WriteString(text)
	m.host.Stream(m.id, m.redact(text))
}

// restart takes back the text of an attempt that failed.
func (m *liveMessage) restart() {
	m.text.Reset()
	m.finish()
}

// finish shows the whole text so far, which is what the host stores.
func (m *liveMessage) finish() {
	if m.id != "" {
		m.host.Show(protocol.Item{ID: m.id, Kind: protocol.ItemAssistant, Text: m.redact(m.text.String())})
	}
}

// maxThought bounds what is shown and stored of one piece of thinking.
const maxThought = 8000

func (l *loop) showThought(text string) {
	l.show(protocol.ItemThinking, plaintext.Clip(l.redact(text), maxThought))
}
