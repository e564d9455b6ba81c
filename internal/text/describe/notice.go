package describe

import (
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Notice says that a goal has ended or needs the user, on one line. Its key changes when there is
// something new to say. Both are empty while the goal works, and after a stop that the user asked for.
// prompts are its session's.
func Notice(g *protocol.Goal, prompts []protocol.Prompt) (key, text string) {
	if g == nil {
		return "", ""
	}
	state := State(g)
	switch {
	case g.Status == protocol.StatusActive && len(prompts) > 0:
		key, state = prompts[0].ID, "Waiting for your answer"
	case g.Status == protocol.StatusActive && g.Pending != nil:
		key = g.Pending.ID
	case g.Status == protocol.StatusActive, g.Reason != nil && byTheUser[g.Reason.Code]:
		return "", ""
	default:
		key = string(g.Status)
	}
	return g.ID + " " + key, state + ": " + plaintext.Line(g.Objective, 100)
}

// byTheUser are the reasons that are no news. A restart is noticed only when the user is back.
var byTheUser = map[protocol.ReasonCode]bool{
	protocol.ReasonUser: true, protocol.ReasonStopped: true, protocol.ReasonInterrupted: true,
	protocol.ReasonMessage: true, protocol.ReasonRestart: true, protocol.ReasonQueued: true,
}
