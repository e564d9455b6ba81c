package main

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestANightOfTwoGoalsEndsInVerifiedMerges(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: append(proposeDone(),
		modeltest.Write("done.txt", "x").HeldAt("first"), modeltest.Text("Done."),
		modeltest.Bash("cp done.txt copy.txt"), modeltest.Text("Done."),
	)})
	first := startRun(p, "--approve", "Write done.txt")
	second := p.Run("goal", "--after", first, "Copy it", "--check", "cat copy.txt notes.txt").Expect(0, "Queued behind run "+first).LastLine()
	p.Until("the list to say why it waits", func() bool { return p.Goal(second).Status == protocol.StatusPaused })
	p.Run("runs").Expect(0, "queued", second+": The goal waits its turn, after run "+first)
	attached := p.Start("attach", second)
	p.Model.Release("first")
	attached.Wait().Expect(0, "Complete (verified)")

	p.Git("config", "user.name", "Pat")
	p.Git("config", "user.email", "pat@example.com")
	p.Run("goal", "commit", second).Expect(1, "builds on run "+first)
	p.Run("goal", "commit", first).Expect(0)
	p.Run("goal", "commit", second).Expect(0, "It builds on the branch")
	expect.Holds(t, p.Git("ls-tree", "goal-copy-it-"+second), "done.txt", "copy.txt")

	p.Git("mv", "notes.txt", "moved.txt")
	p.Run("runs", "apply", first).Expect(0, "Verifying the merged files", "✓ Verified on the merged files")
	p.Run("runs", "apply", second).Expect(1, "To undo it", "does not hold on the merged files", "notes.txt: No such file")
	p.Run("goal", "commit", second).Expect(1, "not shown to hold")
	p.Git("mv", "moved.txt", "notes.txt")
	p.Write("other.txt", "x")
	p.Run("runs", "apply", second).Expect(0, "Verified on the merged files")
	p.Run("goal", "commit", second).Expect(0, "Committed 1 file")
}
