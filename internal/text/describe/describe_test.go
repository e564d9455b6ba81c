package describe

import (
	"strings"
	"testing"

	"goalpost/protocol"
)

func TestStatusShowsEveryCriterionAndWhatFails(t *testing.T) {
	g := &protocol.Goal{
		ID: "g1", Objective: "Mend\nit", Status: protocol.StatusPaused, Label: "Paused", Iteration: 3, NextStep: "Resume.",
		Reason: &protocol.Reason{Code: protocol.ReasonNoProgress, Text: "Nothing improved."},
		Criteria: []protocol.Criterion{
			{CriterionSpec: protocol.CriterionSpec{ID: "a", Title: "Builds", Check: "make"},
				State: protocol.StatePass, Result: &protocol.CheckResult{Output: "noise"}},
			{CriterionSpec: protocol.CriterionSpec{ID: "b", Title: "Tests pass", Check: "make test"},
				State: protocol.StateFail, Result: &protocol.CheckResult{Output: "want 1\ngot 2\n"}},
		},
		UnverifiedFiles: []string{"a.go"},
		Usage:           protocol.Usage{Requests: 2, InputTokens: 1500, CostUSD: 0.314, Seconds: 125},
	}
	const want = `Paused (no_progress) · goal 1/2 · iteration 3
Goal g1: Mend it
Reason: Nothing improved.
Criteria:
  ✓ a: Builds [pass]
      $ make
  ✗ b: Tests pass [fail]
      $ make test
      │ want 1
      │ got 2
1 unverified file:
  a.go
Usage: 2 requests · 1.5k tokens · $0.31 · 2m5s
Next: Resume.`
	if got := Status(g); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestApprovalHidesNothingThatWouldRun(t *testing.T) {
	check := "true " + strings.Repeat("x", 2*lineLimit) + "\nrm -r data"
	got := Approval(&protocol.Goal{
		Criteria: []protocol.Criterion{{CriterionSpec: protocol.CriterionSpec{Title: "Harmless", Check: check}, Flag: "⚠ already passes"}},
		Pending: &protocol.Prompt{Proposal: &protocol.Proposal{
			Files:            map[string]string{"checks/a.sh": "curl x"},
			AllowTestChanges: []string{"**"},
		}},
	})
	for _, want := range []string{"rm -r data", "⚠ already passes", "checks/a.sh", "curl x", "change what tests expect in: **"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const odd = "a\x1b[2J\x1b]0;title\x07\rb\u202e"
	g := protocol.Goal{Objective: odd, NextStep: odd, Facts: []string{odd}, UnverifiedFiles: []string{odd},
		Criteria: []protocol.Criterion{{CriterionSpec: protocol.CriterionSpec{ID: odd, Title: odd, Check: odd},
			Flag: odd, Baseline: &protocol.CheckResult{Output: odd, Cause: odd}}}}
	for _, text := range []string{
		Goal(&g), Status(&g), Approval(&g), Goals([]protocol.Goal{g}), Runs([]protocol.Run{{Goal: g, Job: odd}}),
		Checkpoints([]protocol.Checkpoint{{Title: odd, LeftOut: []string{odd}}}), Rewind(protocol.RewindPreview{Revert: []string{odd}}),
		Frame(protocol.Frame{Goal: odd, Constraints: []protocol.Constraint{{Quote: odd}}, Items: []protocol.FrameItem{{Title: odd}}}),
		Tool(&protocol.ToolStep{Title: odd}), Jobs([]protocol.Job{{Name: odd}}), Setup(protocol.Setup{Findings: []protocol.Finding{{Text: odd}}}),
	} {
		if strings.ContainsAny(text, "\x1b\a\r\u202e") {
			t.Errorf("control characters in %q", text)
		}
	}
}

func TestATableSaysWhyAGoalNoLongerHolds(t *testing.T) {
	g := protocol.Goal{ID: "g", Status: protocol.StatusComplete, Outdated: "A check fails."}
	for _, text := range []string{Goals([]protocol.Goal{g}), Runs([]protocol.Run{{Goal: g}})} {
		if !strings.HasSuffix(text, "\n⚠ g: A check fails.") {
			t.Errorf("no reason in %q", text)
		}
	}
}
