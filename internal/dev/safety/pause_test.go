package safety

import (
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestAGoalThatTakesTheWorkersWordStopsAtTheFirstTrouble(t *testing.T) {
	for name, c := range map[string]struct {
		step   modeltest.Step
		code   int
		reason protocol.ReasonCode
	}{
		"idle":          {modeltest.Text("Hm."), 4, protocol.ReasonNoAction},
		"failed":        {modeltest.Together(modeltest.Bash("true"), modeltest.Bash("false")), 4, protocol.ReasonFailed},
		"guarded":       {modeltest.Bash("git push"), 3, protocol.ReasonPermission},
		"denied report": {modeltest.Report("complete", "All done."), 3, protocol.ReasonPermission},
	} {
		t.Run(name, func(t *testing.T) {
			p := sandboxed(t, c.step)
			p.Configure("[permissions]\ndeny = ['goal_report']\n")
			p.Run("goal", "Tidy up", "--verify", "report").Expect(c.code)
			if goal := p.Goal(); goal.Reason.Code != c.reason || goal.Iteration != 1 {
				t.Errorf("the goal is %+v", goal)
			}
		})
	}
}
