package brief

import (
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
