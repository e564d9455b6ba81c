package server

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

func TestAReaderThatFallsBehindGetsNoTextAfterTheGap(t *testing.T) {
	l, chunks := &lender{}, make(chan string, 1)
	l.replies.Store(int64(1), chunks)
	s := &server{host: &action.Host{Host: &sessions.Host{}}}
	s.host.Client.Lender = l
	stream := func(text string) {
		_, err := s.lentText(t.Context(), protocol.ChatChunk{ID: 1, Text: text})
		expect.OK(t, err)
	}
	stream("kept")
	stream("dropped")
	expect.Equal(t, <-chunks, "kept")
	stream("later")
	expect.Equal(t, len(chunks), 0)
}
