package goal

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestWhatIsAFinding(t *testing.T) {
	for message, want := range map[string][]string{
		"Done.\n**Warning:** it is slow.\nVery.\n\nBye.":      {"**Warning:** it is slow.\nVery."},
		"Bugs found:\n\n1. One\n\n2. Two\n\nBye.":             {"Bugs found:\n\n1. One\n\n2. Two"},
		"## Findings\n\nOne.\n\n```\na\n\nb\n```\n\nBye.":     {"## Findings\n\nOne.\n\n```\na\n\nb\n```"},
		"Bug: one.\nBug: two,\nwrapped.\n\nBye.":              {"Bug: one.", "Bug: two,\nwrapped."},
		"Findings:\n- Bug: one.\n- Bug: two.\n\nBye.":         {"Findings:\n- Bug: one.\n- Bug: two."},
		"Bug fixed: the total.\n\nWarnings are gone. Bye.":    nil,
		"Finding the cause took a while: it was hidden. Bye.": nil,
	} {
		rest, findings := SplitFindings(message)
		expect.Equal(t, findings, want)
		expect.Holds(t, rest, "Bye.")
	}
}

func TestOldSummariesMakeRoomAndKeepTheirFindings(t *testing.T) {
	var m machine
	for m.Iteration = 1; m.Iteration <= 40; m.Iteration++ {
		m.remark(strings.Repeat("word ", 1000)+"\nFinding: a bug.", false)
	}
	expect.Equal(t, m.Remarks[0], Remark{Iteration: 1, Text: "Finding: a bug.", Aside: true})
	expect.Equal(t, len(m.Remarks), 40)
	expect.Holds(t, m.Remarks[39].Text, "word")
}
