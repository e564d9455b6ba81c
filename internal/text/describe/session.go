package describe

import (
	"cmp"
	"fmt"
	"strings"

	"goalpost/protocol"
)

// Frame returns the record of what the user wants.
func Frame(f protocol.Frame) string {
	var p page
	p.field("Goal", f.Goal)
	p.field("Subgoal", f.Subgoal)
	if len(f.Constraints) > 0 {
		p.line("Constraints:")
	}
	for _, constraint := range f.Constraints {
		p.line("%s", Indent("“"+constraint.Quote+"” (message "+constraint.MessageID+")", "  "))
	}
	if len(f.Items) > 0 {
		p.line("Items:")
	}
	for _, item := range f.Items {
		p.line("  %s", frameItem(item))
	}
	if p.Len() == 0 {
		return "Nothing has been asked for yet."
	}
	return p.text()
}

func frameItem(item protocol.FrameItem) string {
	title := oneLine(item.ID + ": " + item.Title)
	if item.Criterion {
		title += " (criterion)"
	}
	switch item.State {
	case protocol.FrameItemDone:
		return "✓ " + title
	case protocol.FrameItemWithdrawn:
		return "- " + title + " (withdrawn: " + oneLine(item.Reason) + ")"
	}
	return "○ " + title
}

// Checkpoints returns a table of checkpoints in the order given.
func Checkpoints(checkpoints []protocol.Checkpoint) string {
	const none = "No checkpoints yet. One is taken before each turn's first change."
	return table(checkpoints, none, "N\tTURN\tTIME\tDIFFERS NOW\tBEFORE", func(c protocol.Checkpoint) []string {
		differs, title := Count(c.ChangedFiles, "file"), cell(c.Title)
		if c.Pruned {
			differs = "pruned"
		}
		if len(c.LeftOut) > 0 {
			title += " (too large to hold: " + cell(strings.Join(c.LeftOut, ", ")) + ")"
		}
		return []string{fmt.Sprint(c.Number), fmt.Sprint(c.Turn), when(c.Time), differs, title}
	})
}

// RewindTarget names what a rewind returns to.
func RewindTarget(r protocol.RewindPreview) string {
	if r.Number == 0 {
		return "the state before the last rewind"
	}
	return fmt.Sprintf("checkpoint %d", r.Number)
}

// Rewind returns what a rewind would do to the files.
func Rewind(r protocol.RewindPreview) string {
	var p page
	p.line("Rewind to %s", RewindTarget(r))
	if r.Outdated {
		p.line("Nothing was rewound, since the files changed after the preview. This is what a rewind would do now.")
	}
	if r.Interrupted {
		p.line("This rewind was cut short. Rewinding finishes it; undo reverses it.")
	}
	if len(r.Revert)+len(r.Remove)+len(r.Restore) == 0 {
		p.line("No file would change.")
	}
	unsure := make(map[string]bool, len(r.UnsureFiles))
	for _, path := range r.UnsureFiles {
		unsure[path] = true
	}
	var apart []string
	for _, group := range []struct {
		title string
		paths []string
	}{{"Revert", r.Revert}, {"Remove", r.Remove}, {"Bring back", r.Restore}} {
		var known []string
		for _, path := range group.paths {
			if unsure[path] {
				apart = append(apart, path+" ("+strings.ToLower(group.title)+")")
			} else {
				known = append(known, path)
			}
		}
		p.list(group.title, known)
	}
	p.list("Changed while the agent ran, by it or by you; rewound unless you keep them", apart)
	p.keptFiles(r)
	return p.text()
}

// Rewound returns what a rewind did.
func Rewound(r protocol.RewindPreview) string {
	what := "files"
	switch {
	case r.MovedFiles && r.MovedConversation:
		what = "files and the conversation"
	case r.MovedConversation:
		return "Rewound the conversation to " + RewindTarget(r) + "."
	case !r.MovedFiles:
		return "The last rewind left the conversation where it was, so there is nothing to undo in it."
	}
	var p page
	end := "."
	if lost := skipped(r, true); len(lost) > 0 {
		end = fmt.Sprintf(", %d could not be.", len(lost))
	}
	p.line("Rewound %s to %s: %d reverted, %d removed, %d brought back%s",
		what, RewindTarget(r), len(r.Revert), len(r.Remove), len(r.Restore), end)
	p.list("Among them, changed while the agent ran, by it or by you (undo returns them)", r.UnsureFiles)
	p.keptFiles(r)
	return p.text()
}

func (p *page) keptFiles(r protocol.RewindPreview) {
	p.list("Changed by you, kept unless chosen", r.UserFiles)
	p.list("Left alone", skipped(r, false))
	p.list("Cannot be brought back", skipped(r, true))
}

func skipped(r protocol.RewindPreview, lost bool) (lines []string) {
	for _, file := range r.Skipped {
		if file.Lost == lost {
			lines = append(lines, file.Path+": "+file.Cause)
		}
	}
	return lines
}

var toolMarks = map[protocol.ToolState]string{
	protocol.ToolRunning: "○", protocol.ToolFailed: "✗", protocol.ToolRefused: "⚠", protocol.ToolInterrupted: "⚠",
}

// Tool returns a tool call on one line, after a mark for how far it has come.
func Tool(step *protocol.ToolStep) string {
	mark, suffix := cmp.Or(toolMarks[step.State], "✓"), ""
	if mark == "⚠" {
		suffix = " (" + string(step.State) + ")"
	}
	if step.Delegated {
		mark += " ↳"
	}
	return oneLine(mark+" "+step.Name+" "+step.Title) + suffix
}

// Sessions returns a table of sessions.
func Sessions(sessions []protocol.SessionSummary) string {
	return table(sessions, "No sessions in this project.", "SESSION\tGOAL\tUPDATED\tTITLE", func(s protocol.SessionSummary) []string {
		return []string{s.ID, cmp.Or(s.GoalID, "-"), when(s.UpdatedAt), cell(s.Title)}
	})
}
