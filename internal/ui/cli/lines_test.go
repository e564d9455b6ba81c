package cli

import (
	"io"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestAReplyThatIsTriedAgainIsPrintedOnce(t *testing.T) {
	var printed strings.Builder
	l := &lines{answers: &printed, steps: io.Discard, live: &liveLine{}}
	for _, attempt := range []string{"Cut sh", "One\nTwo"} {
		l.item(protocol.Item{ID: "1", Kind: protocol.ItemAssistant})
		l.chunk(protocol.TextChunk{ItemID: "1", Text: attempt})
	}
	l.item(protocol.Item{ID: "1", Kind: protocol.ItemAssistant, Text: "One\nTwo"})
	expect.Equal(t, printed.String(), "One\nTwo\n")
}
