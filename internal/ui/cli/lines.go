package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// toolOutputLines bounds the output shown under a tool call that did not succeed.
const toolOutputLines = 8

// lines is the display for people. It only ever adds lines, so it reads the same in a log.
type lines struct {
	// answers gets what the agent says, and steps everything else.
	answers, steps io.Writer
	palette        paint.Palette
	// live is nil unless steps is a terminal.
	live *liveLine

	// goalID is empty while no goal has been shown.
	goalID, heading string
	// results holds the result last shown for each criterion.
	results map[string]string
	facts   string
	// streamed is the text that has come for the item streamID, and printed the length of its whole lines.
	streamID string
	streamed strings.Builder
	printed  int
	// waiting says, of each message that has been seen, whether it is shown as waiting.
	waiting map[string]bool
	// userCommand says that the tool call under way is the user's own !command.
	userCommand bool
}

func (a *app) newLines(steps *stream) *lines {
	l := &lines{answers: a.out, steps: steps, results: map[string]string{}, waiting: map[string]bool{}}
	if fd, onTerminal := terminalOf(steps.to); onTerminal && isTerminal(a.Stdout) && a.Getenv("TERM") != "dumb" {
		l.palette = paint.For(a.Getenv)
		l.live = &liveLine{out: steps, fd: fd, palette: l.palette, began: time.Now()}
	}
	return l
}

func (l *lines) print(to io.Writer, text string) {
	l.live.erase()
	fmt.Fprintln(to, text)
}

func (l *lines) step(text string) { l.print(l.steps, l.palette.Marks(text)) }

func (l *lines) goal(g *protocol.Goal) {
	if g == nil {
		return
	}
	if g.ID != l.goalID {
		l.goalID = g.ID
		l.step(l.palette.Bold("Goal "+g.ID+": ") + plaintext.Line(g.Objective, 200))
	}
	// Until they are approved, criteria are the approval's to show.
	if g.Phase != protocol.PhaseDrafting && g.Phase != protocol.PhaseApproval {
		for _, c := range l.newResults(g) {
			if c.State == protocol.StatePass {
				c.Check = "" // Only a failure needs the line that reproduces it.
			}
			l.step(describe.Indent(describe.Criterion(c), "  "))
		}
	}
	if facts := strings.Join(g.Facts, "\n"); facts != l.facts {
		l.facts = facts
		for _, fact := range g.Facts {
			l.step("  ⚠ " + plaintext.Line(fact, 400))
		}
	}
	heading := fmt.Sprint(g.Iteration, g.Phase, checking(g))
	if g.Status == protocol.StatusActive && heading != l.heading {
		l.step(l.palette.Accent("◎ " + describe.Line(g) + " · " + activity(g)))
	}
	l.heading = heading
}

func activity(g *protocol.Goal) string {
	if g.Wait != nil {
		return describe.Wait(g.Wait)
	}
	return cmp.Or(checking(g), string(g.Phase))
}

// checking says how far the checks have come, or returns "" in any other phase.
func checking(g *protocol.Goal) string {
	if g.Phase != protocol.PhaseChecking {
		return ""
	}
	return plaintext.Line(g.NextStep, 200)
}

// newResults returns the criteria whose latest result has not been shown, and takes them as shown.
func (l *lines) newResults(g *protocol.Goal) []protocol.Criterion {
	var fresh []protocol.Criterion
	for _, c := range g.Criteria {
		result := cmp.Or(c.Result, c.Baseline, &protocol.CheckResult{})
		key := fmt.Sprint(cmp.Or(result.State, c.State), result.Tree, result.Seconds)
		if awaitsBaseline := c.Command() != "" && result.State == ""; !awaitsBaseline && l.results[c.ID] != key {
			l.results[c.ID] = key
			c.State = cmp.Or(result.State, c.State)
			fresh = append(fresh, c)
		}
	}
	return fresh
}

// chunk prints each line as it is finished, on a terminal. In a pipe, text waits for its item,
// because a reply that is cut short is discarded.
func (l *lines) chunk(chunk protocol.TextChunk) {
	if l.live == nil {
		return
	}
	if chunk.ItemID != l.streamID {
		l.streamID, l.printed = chunk.ItemID, 0
		l.streamed.Reset()
	}
	l.streamed.WriteString(chunk.Text)
	if last := strings.LastIndexByte(chunk.Text, '\n'); last >= 0 {
		end := l.streamed.Len() - len(chunk.Text) + last
		l.print(l.answers, plaintext.Clean(l.streamed.String()[l.printed:end]))
		l.printed = end + 1
	}
}

func (l *lines) item(item protocol.Item) {
	text := strings.TrimRight(plaintext.Clean(item.Text), "\n")
	switch item.Kind {
	case protocol.ItemUser:
		l.message(item)
	case protocol.ItemAssistant:
		if item.ID == l.streamID {
			text = strings.TrimRight(plaintext.Clean(strings.TrimPrefix(item.Text, l.streamed.String()[:l.printed])), "\n")
			l.streamID = "" // Any further chunk is of a new attempt.
		}
		if text != "" {
			l.print(l.answers, text)
		}
	case protocol.ItemTool:
		l.tool(item.Tool)
	case protocol.ItemThinking:
		l.step(l.palette.Dim("∴ " + plaintext.Line(text, 200)))
	case protocol.ItemNotice:
		l.step(l.palette.Dim(text))
	case protocol.ItemWarning:
		l.step("⚠ " + text)
	}
}

// message shows words that wait for a goal's worker, whichever window they came from, and then their delivery.
func (l *lines) message(item protocol.Item) {
	waited, seen := l.waiting[item.ID]
	l.waiting[item.ID] = item.Waiting && l.goalID != ""
	if !seen {
		l.userCommand = strings.HasPrefix(item.Text, "!")
	}
	switch waits := l.waiting[item.ID]; {
	case waits && !waited:
		l.step("› " + plaintext.Line(item.Text, 400) + l.palette.Dim(" (waiting for the worker)"))
	case waited && !waits:
		l.step(l.palette.Dim("  The worker has your message."))
	}
}

func (l *lines) tool(step *protocol.ToolStep) {
	if step == nil {
		return
	}
	l.live.running(step)
	if step.State == protocol.ToolRunning {
		return
	}
	l.step("  " + describe.Tool(step))
	switch {
	case strings.TrimSpace(step.Output) == "":
	case l.userCommand:
		l.print(l.answers, describe.Indent(step.Output, ""))
	case step.State != protocol.ToolDone:
		l.step(describe.Indent(describe.Tail(step.Output, toolOutputLines), "      │ "))
	}
	l.userCommand = false
}

func (l *lines) end(m client.Mirror, _ exitCode) {
	g := m.Goal
	if l.goalID == "" {
		return
	}
	if g == nil {
		l.step("The goal was cleared.")
		return
	}
	l.goal(g)
	l.step("\n" + l.palette.Status(describe.Tone(g), l.palette.Bold(describe.State(g))) + describe.Score(g))
	for _, caveat := range describe.Caveats(g) {
		l.step(l.palette.Warn(caveat))
	}
	field := func(name, value string) {
		if value != "" {
			l.step(name + ": " + strings.TrimLeft(describe.Indent(value, "  "), " "))
		}
	}
	if g.Reason != nil {
		field("Reason", g.Reason.Text)
	}
	if g.Usage.Requests > 0 {
		field("Usage", describe.Usage(g.Usage))
	}
	if g.Status == protocol.StatusActive {
		if q := m.Question(); q != nil {
			field("Waiting for you", q.Text)
		}
		field("Next", "It goes on. In a terminal, `goalpost attach "+g.ID+"` shows it and takes your answers.")
		return
	}
	field("Next", g.NextStep)
	if g.Status == protocol.StatusBlocked {
		field("Answer", describe.AnswerCommand(g.SessionID))
	}
	if g.Status != protocol.StatusComplete {
		field("Resume", "goalpost goal resume "+g.ID)
	}
	if g.Status == protocol.StatusComplete {
		field("Commit", "goalpost goal commit "+g.ID+" (or diff, or pr)")
	}
	field("Report", filepath.Join(g.Dir, "report.md"))
}
