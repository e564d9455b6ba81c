package brief

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	md "goalpost/internal/text/markdown"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// evidenceTable has a row for each criterion, the new tests, the old tests and each command of the suite.
func evidenceTable(state *goal.State) string {
	rows := [][]string{{"Check", "Before", "After"}}
	for _, c := range state.Criteria() {
		rows = append(rows, criterionRow(state, c))
	}
	if c := state.Evidence.Control; c != nil && len(c.NewFailing)+len(c.NewPassing) > 0 {
		failed, all := total(c.NewFailing), total(c.NewFailing)+total(c.NewPassing)
		rows = append(rows, []string{"New tests", fmt.Sprintf("%d of %d fail", failed, all), fmt.Sprintf("✓ %d of %[1]d pass", all)})
	}
	if cell := oldTestsCell(state); cell != "" {
		rows = append(rows, []string{"Existing tests", "", cell})
	}
	for _, check := range state.Evidence.Project {
		rows = append(rows, suiteRow(check))
	}
	if state.Evidence.Control != nil && len(state.Evidence.Project) == 0 {
		rows = append(rows, []string{"Suite", "", "none was run"})
	}
	if len(rows) == 1 {
		return ""
	}
	return md.Table(rows)
}

func criterionRow(state *goal.State, c protocol.Criterion) []string {
	switch {
	case c.Command() == "" && c.State == protocol.StatePass:
		return []string{criterionName(c), "", "✓ no check: a model judged it met"}
	case c.Command() == "":
		return []string{criterionName(c), "", "○ no check: a model decides"}
	case state.Evidence.Results == nil: // its result is still the baseline
		c.Result = nil
	}
	before := resultCell(c.Baseline)
	if c.Result != nil && c.Result.Measurement != nil && c.Result.Measurement.Runs > 0 && c.Baseline != nil {
		before = describe.Mark(c.Baseline.State) + " " + describe.Number(c.Result.Measurement.Old, c.Result.Measurement.Unit)
	}
	if control := state.Evidence.Control; control != nil && slices.Contains(control.Failing, c.ID) &&
		c.Baseline != nil && c.Baseline.State == protocol.StatePass {
		before = "✗ fails with the new tests"
	}
	return []string{criterionName(c), before, resultCell(c.Result)}
}

// isUntitled reports whether a title only repeats the command, as that of a check that the user gave does.
func isUntitled(title, command, target string) bool {
	return title == strings.TrimSpace(plaintext.Line(command, 100)+" "+target)
}

func criterionName(c protocol.Criterion) string {
	if isUntitled(c.Title, c.Command(), c.Target) {
		return md.Code(c.Title)
	}
	return md.Text(plaintext.Line(c.Title, 200))
}

// resultCell says in a few words how a check ended.
func resultCell(result *protocol.CheckResult) string {
	if result == nil {
		return "not run"
	}
	mark, tests := describe.Mark(result.State)+" ", result.PassedTests+result.FailedTests
	switch m := result.Measurement; {
	case m != nil && result.Cause == "":
		return mark + describe.Number(m.Value, m.Unit)
	case result.State == protocol.StatePass && result.PassedTests == 0:
		return mark + "passes"
	case result.State == protocol.StatePass:
		return mark + "passes " + describe.Count(result.PassedTests, "test")
	case result.Cause != "" || result.State == protocol.StateCantRun:
		return mark + md.Text(plaintext.Line(outcome(*result), 200))
	case result.BuildErrors > 0:
		return mark + describe.Count(result.BuildErrors, "build error")
	case result.FailedTests > 0:
		return fmt.Sprintf("%sfails %d of %s", mark, result.FailedTests, describe.Count(tests, "test"))
	case result.Diagnostics > 0:
		return mark + describe.Count(result.Diagnostics, "diagnostic")
	}
	return mark + "fails"
}

// oldTestsCell is empty until the work has come far enough for the old tests to be tried.
func oldTestsCell(state *goal.State) string {
	changes := state.TestChanges()
	broken := len(slices.DeleteFunc(slices.Clone(changes), func(c protocol.TestChange) bool { return !c.Weakens }))
	switch refused := len(state.Weakenings()); {
	case refused > 0:
		return fmt.Sprintf("✗ %d broken or weakened", refused)
	case broken > 0:
		return fmt.Sprintf("⚠ %d changed on purpose, as the user allowed", broken)
	case state.Evidence.Control == nil:
		return ""
	case len(changes) == 0:
		return "✓ none was edited"
	case len(state.Evidence.Unchecked) > 0:
		return "⚠ edited, and not all could be checked"
	case slices.ContainsFunc(changes, func(c protocol.TestChange) bool { return c.Allowed }):
		return "⚠ edited, as the user allowed"
	case len(slices.DeleteFunc(changes, onlyAdds)) == 0:
		return "✓ only added to, and they still hold"
	}
	return "✓ edited, and they still hold"
}

func suiteRow(check goal.ProjectCheck) []string {
	var before string
	if old := total(check.OldFailures); old > 0 {
		before = describe.Count(old, "failure")
	}
	after := resultCell(&check.Result)
	switch {
	case check.Skipped != "":
		after = "not run: " + md.Text(check.Skipped)
	case len(check.Regressions) > 0:
		after = "✗ " + describe.Count(total(check.Regressions), "new failure")
	case check.Unknown != "":
		after = "⚠ could hide a new failure"
	case check.Result.State != protocol.StatePass:
		after = "⚠" + strings.TrimLeft(after, "✗⚠") + "; no failure is new"
	}
	return []string{"Suite: " + md.Code(check.Command), before, after}
}

// evidenceNotes give the measures' trends, and name the tests that the table counts.
func evidenceNotes(state *goal.State) string {
	return bullets("", append(measureNotes(state), testNames(state.Evidence, 5)...))
}

func testNames(evidence goal.Evidence, limit int) []string {
	var lines, old, flaky []string
	if c := evidence.Control; c != nil {
		lines = slices.Concat(
			named("New tests that fail on the old code", c.NewFailing, limit), named("New tests that pass on the old code too", c.NewPassing, limit))
	}
	for _, check := range evidence.Project {
		old, flaky = append(old, check.OldFailures...), append(flaky, check.Flaky...)
	}
	return slices.Concat(lines,
		named("New failures", evidence.Regressions(), limit), named("Failed before the work too", old, limit), named("Flaky", flaky, limit))
}

// details are what it takes to reproduce the evidence.
func details(state *goal.State) string {
	var checks []string
	for _, c := range state.Criteria() {
		if c.Command() == "" {
			continue
		}
		checks = append(checks, fmt.Sprintf("### %s %s: %s", describe.Mark(c.State), md.Text(c.ID), criterionName(c)),
			md.Fence("sh", c.Command()))
		if r := c.Result; r != nil {
			line := fmt.Sprintf("Result: %s (%s), on tree %s.", r.State, md.Text(outcome(*r)), md.Code(r.Tree))
			if r.Runner == "" && c.Measure == "" && r.State != protocol.StateCantRun {
				line += " No known test runner was seen, so only the exit code counted."
			}
			checks = append(checks, line, md.Fence("text", plaintext.Clip(r.Output, 2000)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(state.Proposal.Files)) {
		checks = append(checks, "### Locked file "+md.Code(name), md.Fence("", plaintext.Clip(state.Proposal.Files[name], 4000)))
	}
	var tests, changes string
	if all := bullets("", testNames(state.Evidence, maxListed)); all != bullets("", testNames(state.Evidence, 5)) {
		tests = all
	}
	if all := state.TestChanges(); len(all) > maxShown {
		changes = listed(all, len(all), testChange)
	}
	return plaintext.Paragraphs(section("Checks", checks...), section("Tests", tests), section("Changes to existing tests", changes))
}

func testChange(change protocol.TestChange) string {
	var where []string
	for _, name := range []string{change.Test, change.Path} {
		if name != "" {
			where = append(where, md.Code(name))
		}
	}
	line := "Existing test " + strings.Join(where, " in ") + ": " + md.Text(change.Detail)
	switch {
	case change.Allowed:
		line += " (**allowed by the user**)"
	case change.Weakens:
		line += " (**no longer holds**)"
	}
	return line
}
