package server_test

import (
	"testing"

	"goalpost/internal/modeltest"
	"goalpost/protocol"
)

func TestMendingNamesTheCriteriaItDrops(t *testing.T) {
	p := newJudgedProject(t, modeltest.Script{
		Steps: steps{write("a", "1"), text("CRITERIA PROBLEM: b is too hard."), propose(exists("a")), text("Mended."), text("Done.")},
		Rules: []modeltest.Rule{modeltest.When("Question criteria.review", ruling("covered", "")), modeltest.When("Question diff.review", text("junk"))},
	})
	w := open(t, p)
	w.startChecking("cat a", "cat b")
	w.ends("criteria_problem")
	w.resume()
	contains(t, w.inPhase(protocol.PhaseApproval).Pending.Text, "drops or changes: c2 (cat b).")
	contains(t, p.Model.SideRequests()[0].LastUser(), "c2 (cat b)")
	call(w, protocol.GoalApprove, protocol.ApproveParams{Target: w.target()})
	w.ends("verified")
	contains(t, w.report(), "no longer have to hold", "c2 (cat b)", "gave no usable answer on `diff.review`")
}
