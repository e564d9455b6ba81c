package slash

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestAGoalTakesFlagsBeforeAndAfterItsObjective(t *testing.T) {
	got, err := Parse(`/goal --bg --check=make Mend  it's "end"` + "\n" + `--max-iterations 3 --max-minutes=90s --check 'go test ./...' ` +
		`--check "grep \"a b\" f" --measure “wc -l” --target '<= 5' --attach C:\a.png --verify Judge --allow-test-changes *_test.go --model a/b`)
	expect.OK(t, err)
	expect.Equal(t, got, Command{Kind: GoalStart, Text: `Mend  it's "end"`, Worker: protocol.Worker{Model: "a/b"}, Start: protocol.StartParams{
		Background: true, Checks: []string{"make", "go test ./...", `grep "a b" f`}, Verify: protocol.VerifyJudge,
		Measures: []protocol.Measure{{Measure: "wc -l", Target: "<= 5"}}, Attachments: []protocol.Upload{{Path: `C:\a.png`}},
		AllowTestChanges: []string{"*_test.go"}, Limits: protocol.LimitChanges{MaxIterations: new(3), MaxMinutes: new(1.5)},
	}})

	got, err = Parse("/goal resume ab23 --max-iterations 5 --effort low")
	expect.OK(t, err)
	expect.Equal(t, got, Command{
		Kind: GoalResume, ID: "ab23", Worker: protocol.Worker{Effort: "low"},
		Resume: protocol.ResumeParams{Limits: protocol.LimitChanges{MaxIterations: new(5)}},
	})
}

func TestAMentionOfAFlagStaysAsTyped(t *testing.T) {
	for _, objective := range []string{
		"Add a flag --verbose", "Print --json", "--force shouldn't ask", "Make cargo fmt --check pass again", "Add support for --verify",
		"Explain why `tool --max-iterations 3 ` hangs", "Make `cargo fmt --check` pass", "Keep this -- and that", "Fix the user's 5\" screen",
		"Run\n```\ntool --max-tokens 5\n```",
	} {
		got, err := Parse("/goal " + objective)
		expect.OK(t, err)
		expect.Equal(t, got, Command{Kind: GoalStart, Text: objective})
	}
}

func TestAFlagIsNeverQuietlyDropped(t *testing.T) {
	for text, want := range map[string]string{
		"Mend it --max-iterations many":       "use a whole number",
		"Mend it --max-cost-usd 5 and test":   `--max-cost-usd is followed by "and"`,
		"Mend it --check 'make x' --verbose":  `followed by "--verbose"`,
		"Mend it --model a/b --agent c":       "either --model or --agent",
		"Mend it --permissions full":          "holds for a whole process",
		"pause --max-iterations 3":            "/goal pause takes no flags",
		"resume --check make":                 "/goal resume takes",
		"edit Mend it all --max-iterations 3": "/goal edit takes no flags",
	} {
		_, err := Parse("/goal " + text)
		expect.Error(t, err, want)
	}
}
