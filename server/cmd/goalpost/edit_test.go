package main

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

func TestAGoalIsEditedClearedAndBroughtBackFromTheCommandLine(t *testing.T) {
	reported := modeltest.Report("complete", "Mended.")
	p := broken(t, reported, reported.HeldAt("elsewhere"), reported)
	p.Run("goal", "edit", "Mend it").Expect(1, "no goal")
	p.Run("goal", "Mend", "--verify", "report").Expect(0)
	first := p.Goal()
	p.Run("goal", "edit", "the", "whole", "README").Expect(2, "quote the objective")

	// A goal that the edit sets going is followed, and one that works elsewhere is only told.
	follower := p.Start("goal", "edit", first.ID[:4], "Mend it well")
	p.Model.WaitHeld(t, "elsewhere")
	p.Pipe("Mend it very well\n", "goal", "edit", "-").Expect(0, "Working", "Mend it very well")
	follower.Wait().Expect(0, "Complete")

	p.Run("goal", "clear").Expect(0, "goalpost goal undo --session "+first.SessionID)
	p.Run("goal", "undo").Expect(0, "Mend it very well")
	expect.Equal(t, p.Goal().ID, first.ID)
}
