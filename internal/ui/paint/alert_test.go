package paint

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestATerminalIsAlertedOnceForEachPieceOfNews(t *testing.T) {
	env := map[string]string{}
	alerts := Alerts{Getenv: func(name string) string { return env[name] }}
	next := func(status protocol.Status, reason protocol.ReasonCode, prompts ...protocol.Prompt) string {
		goal := &protocol.Goal{ID: "g", Objective: "Mend\a\n\x1b\\it", Status: status, Label: string(status)}
		if reason != "" {
			goal.Reason = &protocol.Reason{Code: reason}
		}
		return alerts.Next(goal, prompts)
	}
	expect.Equal(t, next(protocol.StatusBlocked, protocol.ReasonNeedsUser), "") // as it was found
	expect.Equal(t, next(protocol.StatusActive, ""), "")
	expect.Equal(t, next(protocol.StatusActive, "", protocol.Prompt{ID: "p"}), "\x1b]9;Goalpost: Waiting for your answer: Mend it\a\a")
	expect.Equal(t, next(protocol.StatusActive, "", protocol.Prompt{ID: "p"}), "")
	expect.Equal(t, next(protocol.StatusPaused, protocol.ReasonInterrupted), "")
	env["TERM"] = "foot"
	expect.Equal(t, next(protocol.StatusPaused, protocol.ReasonBudget), "\x1b]777;notify;Goalpost;paused (budget): Mend it\a\a")
	env["TERM"], env["TMUX"] = "tmux", "1"
	expect.Equal(t, next(protocol.StatusComplete, ""), "\x1bPtmux;\x1b\x1b]9;Goalpost: complete: Mend it\a\x1b\\\a")
	expect.Equal(t, next(protocol.StatusComplete, ""), "")
}
