package agent

import (
	"context"
	"slices"
	"time"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// How long the end of a turn waits for a background command depends on how sure it is that the model
// does. The command may be a server that was not known for one, so each wait is made once at most.
const (
	saidPatience = 30 * time.Minute
	idlePatience = 5 * time.Minute
	// gracePatience lets a command that is nearly done end before the checks run.
	gracePatience = 5 * time.Second
)

var saysItWaits = lazy.Match(`(?i)\ba?wait(ing)?\b|\b(once|when|until) .{0,40}\b(finishes|completes|ends|is done|has finished)\b`)

// awaitBackground is for a reply with no call. In a goal it waits, with no request, for the newest background
// command, and returns what the model is then to be told. With nothing to tell, the turn ends.
func (l *loop) awaitBackground(ctx context.Context, closing string) (news string) {
	if l.Mode != worker.Work || l.delegated {
		return ""
	}
	commands, patience := l.Tools.Unfinished(), gracePatience
	switch {
	case len(commands) == 0 || isExit(closing):
		return ""
	case saysItWaits(closing):
		patience = saidPatience
	case !l.step.taken:
		patience = idlePatience
	default:
		commands = slices.DeleteFunc(commands, (*tool.Background).Ended)
	}
	commands = slices.DeleteFunc(commands, func(c *tool.Background) bool { return c.Outlasted(patience) && !c.Ended() })
	if len(commands) == 0 {
		return ""
	}
	newest := commands[len(commands)-1]
	if patience > gracePatience && !newest.Ended() {
		l.show(protocol.ItemNotice, "Waiting for the background command: "+plaintext.Line(newest.Script(), tool.MaxTitle))
	}
	interrupted := newest.Await(l.Halt, l.Host.Arrived(), patience)
	if l.Halt.Err() != nil {
		return ""
	}
	l.step = step{taken: true, share: max(l.windowBytes()/8/len(commands), tool.LeastOutput)}
	for _, command := range commands {
		if command.Ended() || command == newest && (interrupted || patience == saidPatience) {
			output := plaintext.Tagged("output", "", l.runTool(ctx, command.Collect()).Text)
			news = plaintext.Paragraphs(news, "Your background command `"+plaintext.Line(command.Script(), tool.MaxTitle)+"`:\n"+output)
		}
	}
	return l.redact(news)
}

// isExit knows the lines by which a model hands the goal to the user.
var isExit = lazy.Match(`(?m)^[\s*_#]*(BLOCKED|CRITERIA PROBLEM)[*_]*:`)
