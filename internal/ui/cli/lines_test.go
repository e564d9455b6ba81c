package cli

import (
	"io"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/rpc/client"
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

func TestAWaitingMessageIsPrintedOnce(t *testing.T) {
	var printed strings.Builder
	l := &lines{steps: &printed, goalID: "g", waiting: map[string]bool{}}
	for _, waiting := range []bool{true, true, false, false} {
		l.item(protocol.Item{ID: "1", Kind: protocol.ItemUser, Text: "a hint", Waiting: waiting})
	}
	expect.Equal(t, printed.String(), "› a hint (waiting for the worker)\n  The worker has your message.\n")
}

func TestFollowingAGoalThatNoLongerHoldsIsNoSuccess(t *testing.T) {
	for outdated, want := range map[string]exitCode{"": exitOK, "A check fails.": exitError} {
		goal := &protocol.Goal{Status: protocol.StatusComplete, Outdated: outdated}
		expect.Equal(t, (&follower{mirror: client.Mirror{Goal: goal}, ofGoal: true, detaches: true}).exitCode(false), want)
	}
}
