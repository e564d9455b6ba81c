package brief

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/goal"
	"goalpost/internal/text/markdown"
	"goalpost/protocol"
)

func verifiedGoal() *goal.State {
	passes := protocol.CheckResult{State: protocol.StatePass, PassedTests: 14, Runner: "go", Tree: "4b825dc6", Output: "ok shop"}
	return &goal.State{
		ID: "g1", Objective: "Round totals to cents", Verify: protocol.VerifyCriteria,
		Status: protocol.StatusComplete, Proof: protocol.ProofVerified, Approval: goal.ApprovalUser,
		Proposal: protocol.Proposal{Criteria: []protocol.CriterionSpec{{ID: "c1", Title: "Totals are rounded", Check: "go test ./cart"}}},
		Attempt: goal.Attempt{
			Baselines: map[string]protocol.CheckResult{"c1": {State: protocol.StateFail, PassedTests: 10, FailedTests: 1}},
			Evidence: goal.Evidence{
				Tree: passes.Tree, Results: map[string]protocol.CheckResult{"c1": passes},
				Project: []goal.ProjectCheck{{Command: "go test ./...", Result: passes}},
				Control: &goal.Control{Failing: []string{"c1"}, NewFailing: []string{"TestUp", "and 2 more"}, NewPassing: []string{"TestZero"}},
			},
		},
	}
}

func TestTheOpenPartOfAReport(t *testing.T) {
	shown, folded := markdown.Unfold(Report(verifiedGoal(), Files{NewModes: []string{"cart/cart.go"}, Changed: []protocol.FileChange{
		{Path: "cart/cart.go", Kind: protocol.ChangeModified}, {Path: "go.mod", Kind: protocol.ChangeModified},
		{Path: "old.go", Kind: protocol.ChangeDeleted},
	}}))
	expect.Holds(t, shown, "# Complete (verified)\n\nGoalpost ran the checks itself.", "> Round totals to cents", "3 files changed:",
		"| Check | Before | After |\n|---|---|---|\n"+
			"| Totals are rounded | ✗ fails 1 of 11 tests | ✓ passes 14 tests |\n"+
			"| New tests | 3 of 4 fail | ✓ 4 of 4 pass |\n"+
			"| Existing tests |  | ✓ none was edited |\n"+
			"| Suite: `go test ./...` |  | ✓ passes 14 tests |\n",
		"- New tests that fail on the old code: `TestUp`, and 2 more\n",
		"## Read first\n\n- Dependencies and build settings: `go.mod`\n- File permissions changed: `cart/cart.go`\n- Deleted: `old.go`")
	expect.Lacks(t, shown, "4b825dc6")
	expect.Holds(t, folded, "go test ./cart", "4b825dc6", "ok shop")
}

func TestAReportAfterAFailedVerifyClaimsNoPass(t *testing.T) {
	state := verifiedGoal()
	state.Evidence = goal.Evidence{Results: map[string]protocol.CheckResult{"c1": {State: protocol.StateFail, Output: "was 5, is now 7"}}}
	shown, _ := markdown.Unfold(Report(state, Files{}))
	expect.Holds(t, shown, "it failed when Goalpost last ran its checks", "## What still fails", "was 5, is now 7")
	expect.Lacks(t, shown, "All pass")
	expect.Lacks(t, shown, "✓")
}

func TestWhichFilesAreToBeReadFirst(t *testing.T) {
	for path, want := range map[string]string{
		"web/package-lock.json": "Dependencies", "requirements/dev.txt": "Dependencies", "Cargo.lock": "Dependencies",
		".github/workflows/ci.yml": "CI", "Dockerfile": "CI", "app/migrations/0002.py": "Migrations",
		".github/CODEOWNERS": "Permissions", "src/auth/login.ts": "Permissions", "iam-policy.json": "Permissions",
		"AUTHORS": "", "src/oracle.go": "", "docs/circle.md": "", "clock.go": "",
	} {
		got := readFirst(&goal.State{}, Files{Changed: []protocol.FileChange{{Path: path}}})
		if want == "" {
			expect.Equal(t, got, "")
		} else {
			expect.Holds(t, got, "- "+want, path)
		}
	}
}

func TestWhatTheUserSaidFollowsTheObjective(t *testing.T) {
	state := verifiedGoal()
	state.Messages = []string{"Keep <b> as it is"}
	expect.Holds(t, Report(state, Files{}), "> Round totals to cents\n\nThe user also said:\n\n- Keep \\<b> as it is\n")
}

func TestFindingsAreAListInTheReportAndTheCommit(t *testing.T) {
	state := verifiedGoal()
	state.Iteration, state.Remarks = 2, []goal.Remark{
		{Iteration: 1, Text: "Began.\nFinding: again.\nFinding: once &#65;."},
		{Iteration: 2, Text: "- " + strings.Repeat("word ", 15) + "end\n\nFinding: again.\nFinding: see #5\n```\n<b>\n```"},
	}
	report := Report(state, Files{})
	expect.Holds(t, report, "warnings\n\n> - Finding: again.\n> - Finding: see `#5`\n>     ```\n>     <b>\n>     ```\n\n"+
		"From iteration 1:\n\n> - Finding: once ")
	expect.Equal(t, strings.Count(report, ownWords), 1)
	expect.Holds(t, CommitMessage(state), "word\n>   word word end\n", "> - Finding: again.\n> - Finding: see # 5\n", "once &#65;.")
}

func TestACommitGivesTheMeasuredValues(t *testing.T) {
	state := verifiedGoal()
	measured := func(m protocol.Measurement) protocol.CheckResult {
		return protocol.CheckResult{State: protocol.StatePass, Measurement: &m}
	}
	state.Baselines["c1"], state.Evidence.Results["c1"] = measured(protocol.Measurement{Value: 90}), measured(protocol.Measurement{Value: 98})
	expect.Holds(t, CommitMessage(state), "✓ Totals are rounded: 90 → 98\n")
	state.Evidence.Results["c1"] = measured(protocol.Measurement{Value: 50, Old: 200, Runs: 6})
	expect.Holds(t, CommitMessage(state), "✓ Totals are rounded: 50, 25% of the old code's 200\n")
}

func TestALongTitleEndsWithAClause(t *testing.T) {
	const start = "Raise the test coverage of the slugify package to at least 97%"
	for rest, want := range map[string]string{
		", and list the bugs that you find.": "", " without changing the package": "", " (lines; branches too, if possible)": "",
		" in cart, shop, till and basket": " in…", ", and stop": ", and stop",
	} {
		expect.Equal(t, Title(&goal.State{Objective: start + rest}), start+want)
	}
}

func TestATestFileThatOnlyGainedTestsIsNotToBeReadFirst(t *testing.T) {
	state := verifiedGoal()
	state.Evidence.TestChanges = []protocol.TestChange{{Path: "a_test.go", OnlyAdds: true}}
	expect.Holds(t, Report(state, Files{}), "✓ only added to")
	state.Evidence.TestChanges = append(state.Evidence.TestChanges, protocol.TestChange{Path: "b_test.go", Detail: "was edited"})
	expect.Equal(t, readFirst(state, Files{}), "- Existing test `b_test.go`: was edited")
}
