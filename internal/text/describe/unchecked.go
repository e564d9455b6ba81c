package describe

import (
	"slices"
	"strings"

	"goalpost/protocol"
)

// Unchecked returns the line that follows a goal's label wherever that is shown, or "" if nothing went unchecked.
func Unchecked(g *protocol.Goal) string {
	if len(g.Unchecked) == 0 {
		return ""
	}
	return "Not checked: " + oneLine(strings.Join(g.Unchecked, " "))
}

// Caveats returns the lines that follow a goal's label, so that it is not taken for more than it is.
func Caveats(g *protocol.Goal) []string {
	return slices.DeleteFunc([]string{oneLine(g.Outdated), Unchecked(g), g.Unreviewed}, func(line string) bool { return line == "" })
}

// uncheckedNotes follows a table of goals, whose rows have no room to say why one is no plain success.
func uncheckedNotes(goals ...protocol.Goal) (notes string) {
	for _, g := range goals {
		if Tone(&g) != g.Status {
			notes += "\n⚠ " + g.ID + ": " + strings.Join(Caveats(&g), " ")
		}
	}
	return notes
}

// Tone returns the status whose look a goal gets. One that is complete with something unchecked is no plain success.
func Tone(g *protocol.Goal) protocol.Status {
	if g.Status == protocol.StatusComplete && (len(g.Unchecked) > 0 || g.Outdated != "") {
		return protocol.StatusBlocked
	}
	return g.Status
}
