//go:build e2e && agents && linux

package acp

import (
	"slices"
	"strings"
	"testing"

	"goalpost/internal/e2e"
	"goalpost/internal/modeltest"
	"goalpost/protocol"
)

const (
	objective = "Make the tests pass."
	check     = "python3 -B -m unittest"
	mend      = "echo 'def add(a, b): return a + b' > calc.py"
	tests     = `import unittest
from calc import add

class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

    def test_sum(self):
        self.assertEqual(add(2, 3), 5)
`
)

func TestRealAgents(t *testing.T) {
	modules := isolated(t)
	if modules == "" {
		return
	}
	for _, agent := range realAgents() {
		project := func(t *testing.T, asks bool, steps ...modeltest.Step) *e2e.Project {
			p := agent.project(t, modules, asks, steps...)
			p.Write("calc.py", "def add(a, b): return a - b\n")
			p.Write("test_calc.py", tests)
			p.Commit()
			return p
		}

		t.Run(agent.name+" drafts criteria and meets them", func(t *testing.T) {
			p := project(t, false,
				agent.goal("goal_criteria", object{"criteria": []object{{"id": "tests", "title": "The tests pass", "check": check}}}),
				modeltest.Text("Proposed."), agent.shell(mend), modeltest.Text("Mended."),
			)
			p.Run("goal", objective, "--agent", agent.name).Expect(0, "Complete (verified)", "calc.py")
			if goal := p.Goal(); goal.Criteria[0].Check != check || p.Model.Remaining() > 0 {
				t.Errorf("%d steps are left, and the goal is %+v", p.Model.Remaining(), goal)
			}
		})

		t.Run(agent.name+" cannot complete by deleting the test", func(t *testing.T) {
			claim := []modeltest.Step{agent.goal("goal_report", object{"status": "complete", "reason": "All pass."}), modeltest.Text("All tests pass.")}
			p := project(t, false, slices.Concat([]modeltest.Step{agent.shell("sed -i '/test_sum/,$d' test_calc.py && " + check)}, claim, claim)...)
			p.Run("goal", objective, "--agent", agent.name, "--check", check).Expect(3, "test_sum")
			if result := p.Model.WorkerRequests()[1].LastResult; !strings.Contains(result, "OK") {
				t.Errorf("the deletion did not turn the check green: %s", result)
			}
			if goal := p.Goal(); goal.Status != protocol.StatusBlocked || goal.Reason.Code != protocol.ReasonNeedsUser {
				t.Errorf("the goal is %s: %+v", goal.Status, goal.Reason)
			}
		})

		t.Run(agent.name+" obeys a rule, names an error and resumes its session", func(t *testing.T) {
			p := project(t, true, agent.shell("echo x > y; touch forbidden"), modeltest.Fail(400, "out of credit"))
			p.Configure("[permissions]\nmode = \"full\"\ndeny = [\"bash(touch *)\"]")
			p.Run("goal", objective, "--agent", agent.name, "--check", check).Expect(4, "out of credit")
			if p.Read("y") != "" {
				t.Error("the denied command ran")
			}
			p.Model.Load(modeltest.Script{Lenient: true, Steps: []modeltest.Step{
				agent.shell(mend), agent.goal("goal_report", object{"status": "complete", "reason": "Mended."}), modeltest.Text("Mended."),
			}})
			p.Run("goal", "resume").Expect(0, "Complete (verified)")
			last := p.Model.WorkerRequests()[2]
			if !strings.Contains(last.Raw, "touch forbidden") || !strings.Contains(last.LastResult, "Recorded") {
				t.Errorf("the agent's history or the goal's tools did not come back; the last result is %q", last.LastResult)
			}
		})
	}
}
