package main

import (
	"os"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// proposeDone is a drafting turn whose criterion is that done.txt exists.
func proposeDone() []modeltest.Step {
	criteria := []modeltest.Args{{"id": "c1", "title": "done.txt exists", "check": "test -f done.txt"}}
	return []modeltest.Step{
		modeltest.Tool("goal_criteria", modeltest.Args{"criteria": criteria}),
	}
}

const everySecond = "[[job]]\nname = 'tidy'\nkind = 'goal'\nobjective = 'Write done.txt'\nschedule = '1s'\n"

func TestTwoSchedulersNeverOverlapAJobAndItsRunOutlivesThem(t *testing.T) {
	work := modeltest.Write("done.txt", "x").HeldAt("working")
	p := repository(t, modeltest.Script{Steps: append(proposeDone(), work, modeltest.Text("Done."))})
	p.Configure(everySecond + "approve = true\n")
	servers := []*e2e.Process{p.Start("jobs", "serve"), p.Start("jobs", "serve")}
	p.Model.WaitHeld(t, "working")
	for _, server := range servers {
		server.WaitFor("Job tidy is due, and waits for run")
	}
	for _, server := range servers {
		server.Signal(os.Interrupt)
		server.Wait().Expect(0)
	}
	runs := listRuns(t, p)
	if len(runs) != 1 || runs[0].Job != "tidy" {
		t.Fatalf("the runs are %+v", runs)
	}
	p.Model.Release("working")
	waitForRun(t, p, runs[0].ID, protocol.RunComplete)
	p.Run("jobs", "list").Expect(0, "tidy", runs[0].ID)
}

func TestAProjectsJobNeedsTrustAndThenApproval(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: proposeDone()})
	p.Run("jobs", "serve").Expect(1, "no jobs")
	p.Configure("[[job]]\nname = 'bad'\nobjective = 'x'\nschedule = 'at noon'\n")
	p.Run("jobs", "serve").Expect(2, `job "bad"`, "at noon")
	p.Configure("")
	p.Write(".goalpost/config.toml", everySecond)
	p.Run("jobs", "serve").Expect(1, "goalpost trust")
	p.Run("trust").Expect(0)

	server := p.Start("jobs", "serve")
	server.WaitFor("Job tidy started run")
	server.Signal(os.Interrupt)
	server.Wait().Expect(0)
	id := listRuns(t, p)[0].ID
	waitForRun(t, p, id, protocol.RunNeedsInput)
	p.Run("attach", id).Expect(3)
}

func TestAJobRemovesOldRunsUnlessTheyHaveWork(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{
		modeltest.Report("blocked", "Nothing to do."), modeltest.Write("done.txt", "x"), modeltest.Text("Done."),
	}})
	p.Configure(everySecond + "checks = ['test -f done.txt']\nkeep = 1\n")
	server := p.Start("jobs", "serve")
	server.WaitFor("Job tidy removed its old run")
	server.WaitFor("has work that was not applied")
	server.Signal(os.Interrupt)
	server.Wait().Expect(0)
	if runs := listRuns(t, p); len(runs) != 1 {
		t.Fatalf("the runs are %+v", runs)
	}
	p.Run("runs", "apply").Expect(0, "added done.txt")
}
