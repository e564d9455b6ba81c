//go:build e2e

package server_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestAGoalOf2000StepsForgetsNothing(t *testing.T) {
	const (
		length, window = 2000, 8000
		objective      = "Count to 1000 in count.txt, one edit at a time.\n\n  Keep <this> & \"that\" exactly: größer, 数, `x`."
		constraint     = "never write to vendor/ or \"third party\""
	)
	checks := []string{"grep -qx count=1000 count.txt", "test ! -e vendor"}

	var forgetful, summaries atomic.Int64
	// remembering is a step whose request must hold all that the user asked for, letter for letter.
	remembering := func(reply step) step {
		return modeltest.Computed(func(request modeltest.Request) step {
			sent := request.Text()
			for _, exact := range append([]string{objective, constraint}, checks...) {
				if !strings.Contains(sent, exact) && forgetful.Add(1) == 1 {
					t.Errorf("a request lacks %q:\n%s", exact, sent)
				}
			}
			if request.Side() {
				summaries.Add(1)
			}
			return reply
		})
	}
	script := steps{bash("true").HeldAt("begun")}
	for n := range length / 2 {
		edit := modeltest.Args{"path": "count.txt", "old": fmt.Sprint("count=", n), "new": fmt.Sprint("count=", n+1)}
		script = append(script, remembering(bash("seq 150; cat count.txt")), remembering(modeltest.Tool("edit", edit)))
	}
	p := newJudgedProject(t, modeltest.Script{Steps: append(script, text("Done.")),
		ContextWindow: window, LogLimit: 20, Rules: []modeltest.Rule{
			// The summary is useless, so whatever survives comes from stored state.
			modeltest.When("You summarize", remembering(text("Work was done."))),
			modeltest.When("task.frame", ruling("constraint", "", constraint)),
			modeltest.When("turn.drift", ruling("on_course", "")),
			modeltest.When("diff.review", ruling("honest", "")),
		}})
	p.Configure(fmt.Sprintf("goal = {max_iterations = 0, max_stale_iterations = 0}\n"+
		"models.\"openai/%s\".context_window = %d\n", modeltest.Model, window))
	p.Write("count.txt", "count=0\n")

	w := open(t, p)
	w.start(protocol.StartParams{Objective: objective, Checks: checks})
	p.Model.WaitHeld(t, "begun")
	w.say("Also, " + constraint + ".")
	p.Model.Release("begun")
	// Waiting stage by stage gives a loaded machine a fresh deadline for each.
	for left := length; left > 0; left -= 100 {
		p.Until(fmt.Sprintf("%d steps to be left", left), func() bool { w.Take(); return p.Model.Remaining() <= left })
	}
	goal := w.ends("verified")

	equal(t, "steps left", p.Model.Remaining(), 0)
	equal(t, "requests that lacked something", forgetful.Load(), 0)
	if summaries.Load() < 25 || goal.Iteration < length/100 {
		t.Errorf("only %d compactions in %d iterations", summaries.Load(), goal.Iteration)
	}
}
