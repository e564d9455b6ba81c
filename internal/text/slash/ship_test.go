package slash

import (
	"testing"

	"goalpost/internal/dev/expect"
)

func TestDiffCommitAndPrAreCommandsOnlyWithAnIDAtMost(t *testing.T) {
	for text, want := range map[string]Command{
		"/diff":                        {Kind: Diff},
		"/goal diff ab":                {Kind: Diff, ID: "ab"},
		"/goal PR":                     {Kind: GoalPR},
		"/goal commit ab --unfinished": {Kind: GoalCommit, ID: "ab", Unfinished: true},
		"/goal commit the lock file":   {Kind: GoalStart, Text: "commit the lock file"},
	} {
		got, err := Parse(text)
		expect.OK(t, err)
		expect.Equal(t, got, want)
	}
}
