//go:build e2e

package main

import (
	"strings"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestARunGoesFromStartToApplyInTerminals(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: append(proposeDone(),
		modeltest.Write("first.txt", "x"), modeltest.Text("Lost.").HeldAt("killed"),
		modeltest.Report("blocked", "Which word goes in the file?"),
	)})
	before := checkoutState(p)

	// The terminal that starts the run is closed under it.
	first := p.Terminal()
	first.WaitFor("Goalpost")
	first.Send("/goal --bg Write done.txt")
	first.WaitFor("Running in the background")
	first.HangUp()
	id := listRuns(t, p)[0].ID
	waitForRun(t, p, id, protocol.RunNeedsInput)

	second := p.Terminal("attach", id)
	second.WaitFor("done.txt exists", "1. Approve")
	second.Send("1")
	p.Model.WaitHeld(t, "killed")
	second.WaitFor("◎ goal 0/1 · iteration 1", "background")
	second.Press("C-d")
	second.WaitExit(0)
	waitForRun(t, p, id, protocol.RunRunning)

	third := p.Terminal()
	third.WaitFor("Goalpost")
	third.Send("/runs")
	third.WaitFor(id, "running")
	third.Send("/runs attach " + id[:5])
	third.WaitFor("◎ goal 0/1 · iteration 1")
	third.Send("/goal Something else")
	third.WaitFor("cannot be replaced")
	if err := runProcess(t, p, id).Kill(); err != nil {
		t.Fatal(err)
	}
	third.WaitFor("Paused (restart)")
	third.HangUp()

	p.Terminal("runs", "resume", id).WaitExit(0)
	p.Until("the question", func() bool { return p.Goal(id).Status == protocol.StatusBlocked })
	waitForRun(t, p, id, protocol.RunNeedsInput)
	waitForNoProcess(p)
	p.Model.Append(modeltest.Write("done.txt", "walrus").HeldAt("answered"), modeltest.Text("Done."))
	fourth := p.Terminal("attach")
	fourth.WaitFor("Which word goes in the file?")
	fourth.Send("walrus")
	if !p.Model.WaitHeld(t, "answered").Contains("walrus") {
		t.Error("the worker did not get the answer")
	}
	fourth.HangUp()
	p.Model.Release("answered")
	waitForRun(t, p, id, protocol.RunComplete)
	if checkoutState(p) != before {
		t.Error("the run changed the checkout, its index or its branch")
	}

	last := p.Terminal("runs", "apply", id)
	last.WaitExit(0)
	if screen := last.Screen(); !strings.Contains(screen, "2 files changed") || p.Read("done.txt") != "walrus" || p.Read("first.txt") != "x" {
		t.Errorf("the work was not applied:\n%s", screen)
	}
}

func TestStartingARunOffersToStayForItsApproval(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: append(proposeDone(),
		modeltest.Write("done.txt", "x").HeldAt("work"), modeltest.Text("Done."))})
	terminal := p.Terminal("goal", "--bg", "Write done.txt")
	terminal.WaitFor("Stay for that? [Y/n]")
	terminal.Press("Enter")
	terminal.WaitFor("done.txt exists", "[a]pprove")
	terminal.Send("a")
	terminal.WaitExit(0)
	id := listRuns(t, p)[0].ID
	terminal.WaitFor("Follow it with `goalpost attach " + id)
	p.Model.Release("work")
	waitForRun(t, p, id, protocol.RunComplete)
}

func TestLeavingTheApprovalLeavesTheRunWaiting(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: proposeDone()})
	terminal := p.Terminal("goal", "--bg", "Write done.txt")
	terminal.WaitFor("Stay for that?")
	terminal.Send("y")
	terminal.WaitFor("[a]pprove")
	terminal.Press("C-d")
	terminal.WaitExit(0)
	waitForRun(t, p, listRuns(t, p)[0].ID, protocol.RunNeedsInput)
}
