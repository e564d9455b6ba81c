package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// The model may have left a server running without saying so. So each of these waits is made once at most
// for a command, and the checks run after it.
const (
	// patience is for a command whose call gave no timeout.
	patience = time.Minute
	// idlePatience is for a turn that has made no call, and so can only be waiting.
	idlePatience = 10 * time.Minute
)

// awaitBackground is for a reply with no call. In a goal it waits, with no request, for the newest background
// command, and returns what the model is then to be told. With nothing to tell, the turn ends.
func (l *loop) awaitBackground(ctx context.Context, closing string) (news string) {
	if l.Mode != worker.Work || l.delegated || isExit(closing) {
		return ""
	}
	idle := !l.step.taken
	limit := func(c *tool.Background) time.Duration {
		if idle {
			return max(c.Timeout, idlePatience)
		}
		return cmp.Or(c.Timeout, patience)
	}
	commands := slices.DeleteFunc(l.Tools.Unfinished(), func(c *tool.Background) bool { return c.Outlasted(limit(c)) && !c.Ended() })
	if len(commands) == 0 {
		return ""
	}
	newest := commands[len(commands)-1]
	if !newest.Ended() {
		l.show(protocol.ItemNotice, "Waiting for the background command: "+plaintext.Line(newest.Script(), tool.MaxTitle))
	}
	interrupted := newest.Await(l.Halt, l.Host.Arrived(), limit(newest))
	if l.Halt.Err() != nil {
		return ""
	}
	l.step = step{taken: true, share: max(l.windowBytes()/8/len(commands), tool.LeastOutput)}
	for _, command := range commands {
		if command.Ended() || command == newest && (interrupted || idle) {
			output := plaintext.Tagged("output", "", l.runTool(ctx, command.Collect()).Text)
			news = plaintext.Paragraphs(news, "Your background command `"+plaintext.Line(command.Script(), tool.MaxTitle)+"`:\n"+output)
		}
	}
	return l.redact(news)
}

// isExit knows the lines by which a model hands the goal to the user.
var isExit = lazy.Match(`(?m)^[\s*_#]*(BLOCKED|CRITERIA PROBLEM)[*_]*:`)
