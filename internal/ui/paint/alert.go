package paint

import (
	"strings"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// Alerts tell a terminal's user, who may be looking elsewhere, that a goal has ended or needs them.
type Alerts struct {
	Getenv func(string) string
	// goalID and key are of the last state seen.
	goalID, key string
}

// Next returns what to write to the terminal for a goal's latest state: a desktop notice and a bell, or nothing.
// The state in which a goal is first seen is no news, since the user has just asked for it.
func (a *Alerts) Next(goal *protocol.Goal, prompts []protocol.Prompt) string {
	if goal == nil {
		return ""
	}
	key, text := describe.Notice(goal, prompts)
	news := goal.ID == a.goalID && key != a.key && key != ""
	if a.goalID, a.key = goal.ID, key; !news || a.Getenv("TERM") == "dumb" {
		return ""
	}
	notice := "\x1b]9;Goalpost: " + text + "\a"
	if term := a.Getenv("TERM"); strings.HasPrefix(term, "rxvt") || strings.HasPrefix(term, "foot") || a.Getenv("VTE_VERSION") != "" {
		notice = "\x1b]777;notify;Goalpost;" + strings.ReplaceAll(text, ";", ",") + "\a"
	}
	if a.Getenv("TMUX") != "" {
		notice = "\x1bPtmux;\x1b" + notice + "\x1b\\"
	}
	return notice + "\a"
}
