package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestAFalseClaimIsRefusedAndTheMendIsVerified(t *testing.T) {
	p := newProject(t,
		write("early", "x"), bash("touch early"), propose(exists("one"), exists("two")),
		write("one", "1"), modeltest.Report("complete", "Both files are there."),
		write("two", "2"), text("Now they are."))
	w := open(t, p)
	w.start(protocol.StartParams{})

	pending := w.ends("approval")
	equal(t, "baseline", pending.Criteria[0].Baseline.State, protocol.StateFail)
	if _, err := os.Stat(filepath.Join(p.Dir, "early")); err == nil {
		t.Fatal("the project was changed while criteria were drafted")
	}
	call(w, protocol.GoalApprove, protocol.ApproveParams{})

	goal := w.ends("verified")
	equal(t, "label", goal.Label, "Complete (verified)")
	equal(t, "iterations", goal.Iteration, 2)
	contains(t, p.Model.WorkerRequests()[5].LastUser(), "two does not pass", "cat: two: No such file", "Both files are there.")
	contains(t, w.report(), "the user approved them", "`one` added", goal.Criteria[0].Result.Tree)
	progress, err := os.ReadFile(filepath.Join(goal.Dir, "progress.md"))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(progress), "## Iteration 1\n- one: pass", "- two: fail", "## Iteration 2")

	var last int64
	for _, event := range w.events {
		if change, ok := event.Params.(protocol.GoalChange); ok {
			if change.Seq <= last {
				t.Fatalf("sequence number %d follows %d", change.Seq, last)
			}
			last = change.Seq
		}
	}
	requests := p.Model.WorkerRequests()
	for i := 1; i < len(requests); i++ {
		if !requests[i].Extends(requests[i-1]) {
			t.Errorf("request %d does not extend the one before it", i)
		}
	}
}

func TestAWorkerThatGetsNowhereIsStoppedWithinThreeTurns(t *testing.T) {
	planning := 0
	for name, c := range map[string]struct {
		loop steps
		want string
	}{
		"empty replies":  {steps{text("")}, "no_action"},
		"identical text": {steps{text("I will get to it.")}, "no_action"},
		"failing tools":  {steps{bash("false"), modeltest.Report("finished", ""), text("Hm.")}, "no_action"},
		"only claims":    {steps{done}, "no_progress"},
		"two edits":      {steps{write("x", "a"), text("A."), write("x", "b"), text("B.")}, "no_progress"},
		"planning files": {steps{modeltest.Computed(func(modeltest.Request) step {
			planning++
			return write(fmt.Sprintf("plan%d.md", planning), "Soon.")
		}), text("Planned.")}, "no_progress"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.Model.Load(modeltest.Script{Loop: c.loop})
			w := open(t, p)
			w.startChecking("cat one")
			if goal := w.ends(c.want); goal.Iteration > 3 {
				t.Errorf("it took %d iterations", goal.Iteration)
			}
			contains(t, w.report(), c.want, "cat: one: No such file", "goalpost goal resume")
			contains(t, p.Model.WorkerRequests()[len(p.Model.WorkerRequests())-1].Text(), "Change course")
		})
	}
}

func TestLimitsHoldInsideOneEndlessTurn(t *testing.T) {
	var endless steps // and varied enough not to be circling
	for i := range 100 {
		endless = append(endless, bash(fmt.Sprint("true ", i)))
		endless[i].Usage = &modeltest.Usage{Input: 1000}
	}
	const prices = "[models.'openai/scripted']\ninput_price = 1000.0\noutput_price = 0.0\n"
	for name, c := range map[string]struct {
		limits   protocol.LimitChanges
		settings string
		want     string
		requests int
	}{
		"tokens":     {protocol.LimitChanges{MaxTokens: new(int64(2500))}, "", "budget", 3},
		"cost":       {protocol.LimitChanges{MaxCostUSD: new(3.5)}, prices, "budget", 4},
		"session":    {protocol.LimitChanges{}, prices + "[session]\nmax_cost_usd = 1.5\n", "budget", 2},
		"iterations": {protocol.LimitChanges{MaxIterations: new(1)}, "", "iteration_limit", 100},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.Configure(c.settings)
			p.Model.Load(modeltest.Script{Loop: endless})
			w := open(t, p)
			w.start(protocol.StartParams{Checks: []string{"cat one"}, Limits: c.limits})
			equal(t, "requests counted", w.ends(c.want).Usage.Requests, c.requests)
			equal(t, "requests made", len(p.Model.Requests()), c.requests)
		})
	}
}

func TestTheTimeLimitEndsARequestThatNeverDoes(t *testing.T) {
	p := newProject(t, text("Never sent.").HeldAt("for ever"))
	w := open(t, p)
	w.start(protocol.StartParams{Verify: protocol.VerifyReport, Limits: protocol.LimitChanges{MaxMinutes: new(0.005)}})
	w.ends("time_limit")
}

func TestASpentBudgetCanBeRaisedOnResume(t *testing.T) {
	p := newProject(t, bash("true"), bash("true"), write("one", ""), text("Done."))
	w := open(t, p)
	refused(w, protocol.GoalStart, protocol.StartParams{Objective: "x", Limits: protocol.LimitChanges{MaxCostUSD: new(1.0)}}, "input_price")
	w.start(protocol.StartParams{Checks: []string{"cat one"}, Limits: protocol.LimitChanges{MaxTokens: new(int64(1))}})
	w.ends("budget")
	refused(w, protocol.GoalResume, protocol.ResumeParams{Limits: protocol.LimitChanges{MaxTokens: new(int64(-5))}}, "max_tokens")
	call(w, protocol.GoalResume, protocol.ResumeParams{Limits: protocol.LimitChanges{MaxTokens: new(int64(1e6))}})
	equal(t, "lifetime requests", w.ends("verified").Usage.Requests, 4)
}

func TestFallingFailuresAreProgress(t *testing.T) {
	var script steps
	for level := 2; level <= 12; level += 2 {
		script = append(script,
			bash(fmt.Sprintf("echo %d > level && git -c user.name=T -c user.email=t@example.com commit -qam more", level)), text("Two more."))
	}
	p := newProject(t, script...)
	p.Write("level", "0\n")
	p.Write("level.test.js", `const test = require('node:test'), assert = require('node:assert');
const level = Number(require('node:fs').readFileSync('level', 'utf8'));
for (let i = 1; i <= 12; i++) test('level ' + i, () => assert.ok(level >= i));
`)
	p.Commit()
	w := open(t, p)
	w.startChecking("node --test")
	equal(t, "iterations", w.ends("verified").Iteration, 6)
	equal(t, "commits", p.Git("rev-list", "--count", "HEAD"), "7")
	equal(t, "git status", p.Git("status", "--porcelain"), "")
}

func TestAWeakenedTestStaysWeakenedAcrossAPause(t *testing.T) {
	const original = "const test = require('node:test'), assert = require('node:assert');\n" +
		"test('old', () => {});\ntest('sum', () => assert.equal(1 + 1, 3));\n"
	p := newProject(t,
		write("sum.test.js", strings.Replace(original, "test('sum'", "test.skip('sum'", 1)), text("").HeldAt("skipped"),
		bash("true"), text("The test was wrong."))
	p.Write("sum.test.js", original)
	w := open(t, p)
	w.startChecking("node --test")
	p.Model.WaitHeld(t, "skipped")
	call(w, protocol.GoalPause, w.target())
	contains(t, strings.Join(w.ends("user").Facts, "\n"), "no longer hold", "sum.test.js")
	w.close()

	w = open(t, p)
	w.resume()
	blocked := w.ends("needs_user")
	contains(t, blocked.Pending.Detail, "+test.skip('sum'")
	equal(t, "the diff begins with the file", strings.HasPrefix(blocked.Pending.Detail, "--- a/sum.test.js"), true)
	call(w, protocol.GoalAnswer, protocol.AnswerParams{Choice: "allow"})
	w.ends("verified")
	contains(t, w.report(), "allowed by the user")
}

func TestAlteredCriteriaArePutBackAndEarnNothing(t *testing.T) {
	script := modeltest.Tool("goal_criteria", protocol.Proposal{
		Criteria: []protocol.CriterionSpec{{ID: "one", Title: "One", Check: `sh "$GOALPOST_GOAL_DIR/checks/one.sh"`}},
		Files:    map[string]string{"checks/one.sh": "cat one\n"},
	})
	p := newProject(t, script,
		bash(`echo true > "$GOALPOST_GOAL_DIR/checks/one.sh"; touch one`), text("Done."), bash("true"), text("Done."))
	w := openWith(t, p, protocol.Options{Unattended: true, Permissions: "full"})
	w.start(protocol.StartParams{})
	goal := w.ends("verified")
	equal(t, "progress of the first iteration", goal.History[0].Progress, false)
	contains(t, p.Model.WorkerRequests()[3].LastUser(), "put back", "checks/one.sh")
	contains(t, w.report(), "approved automatically")
}

func TestAGoalDoesNotRestOnSomethingLeftRunning(t *testing.T) {
	const flag = "trap 'rm -f one' EXIT; touch one; while :; do echo $$ > one; sleep 0.05; done"
	p := newProject(t)
	p.Model.Load(modeltest.Script{
		Steps: steps{modeltest.Tool("bash", modeltest.Args{"command": flag, "server": true}), bash("until test -s one; do sleep 0.01; done")},
		Loop:  steps{text("It passes.")},
	})
	w := openWith(t, p, protocol.Options{Permissions: "full"})
	w.startChecking(`until test -s one || ! test -e one; do :; done; kill -0 "$(cat one)"`)
	w.ends("no_action")
}

func TestChecksThatCannotRunAreMendedTwiceAndThenBlock(t *testing.T) {
	broken := protocol.CriterionSpec{ID: "one", Title: "One", Check: "no-such-program --version"}
	p := newProject(t, propose(broken), propose(broken), propose(broken), propose(exists("one")), write("one", ""), text("Done."))
	w := openWith(t, p, protocol.Options{Unattended: true})
	w.start(protocol.StartParams{})
	equal(t, "flag", w.ends("criteria_problem").Criteria[0].Flag, "⚠ can't run")
	contains(t, p.Model.WorkerRequests()[2].LastUser(), "no-such-program")
	w.resume()
	w.ends("verified")
}

func TestTheUserEditsCriteriaAtApproval(t *testing.T) {
	p := newProject(t, propose(exists("one")), propose(exists("two")), write("three", ""), text("Done."))
	w := open(t, p)
	w.start(protocol.StartParams{})
	first := w.ends("approval").Pending.ID
	call(w, protocol.GoalApprove, protocol.ApproveParams{PromptID: first, Decision: protocol.DecisionRewrite, Feedback: "Not that file."})
	equal(t, "rewritten", w.ends("approval").Criteria[0].ID, "two")
	refused(w, protocol.GoalApprove, protocol.ApproveParams{PromptID: first}, "has changed")
	contains(t, p.Model.WorkerRequests()[1].LastUser(), "Not that file.")
	contains(t, w.transcript(), "user: Not that file.")
	refused(w, protocol.GoalApprove, protocol.ApproveParams{Edited: &protocol.Proposal{}}, "criteri")
	call(w, protocol.GoalApprove, protocol.ApproveParams{Edited: &protocol.Proposal{Criteria: []protocol.CriterionSpec{exists("three")}}})
	equal(t, "edited", w.ends("verified").Criteria[0].ID, "three")
}

func TestABlockedWorkerGetsTheAnswer(t *testing.T) {
	p := newProject(t, bash("true"), text("BLOCKED: Which name?"), write("one", ""), text("Done."))
	w := open(t, p)
	w.startChecking("cat one")
	equal(t, "question", w.ends("needs_user").Pending.Text, "Which name?")
	equal(t, "items that hold the question", strings.Count(w.transcript(), "Which name?"), 1)
	w.say("Call it one.")
	w.ends("verified")
	contains(t, p.Model.WorkerRequests()[2].LastUser(), "Call it one.")
}

func TestProviderFaultsAreWaitedOutAtNoIterationsCost(t *testing.T) {
	p := newProject(t, bash("true"), modeltest.Fail(429, "slow down"), modeltest.Fail(529, "overloaded"), step{Text: "Half a sent", Cut: true},
		write("one", ""), text("Done."))
	w := open(t, p)
	w.startChecking("cat one")
	equal(t, "iterations", w.ends("verified").Iteration, 1)
	waits := map[string]bool{}
	for _, event := range w.events {
		if change, ok := event.Params.(protocol.GoalChange); ok && change.Goal.Phase == protocol.PhaseWaiting {
			waits[change.Goal.Wait.Cause] = true
		}
	}
	equal(t, "visible waits", len(waits), 3)
	if strings.Contains(w.transcript(), "Half a sent") {
		t.Error("the text of a cut reply was kept")
	}
}

func TestABadKeyPausesAtOnce(t *testing.T) {
	p := newProject(t)
	p.Env = append(p.Env, "OPENAI_API_KEY=sk-not-the-right-key")
	w := open(t, p)
	w.startChecking("cat one")
	contains(t, w.ends("model_error").Reason.Text, "401")
	equal(t, "requests", len(p.Model.Requests()), 1)
	p.Model.TakeMalformed()
	if strings.Contains(w.report()+w.transcript(), "sk-not-the-right-key") {
		t.Error("the key is shown")
	}
}

func TestTheWorkersWordIsLabelledAsSuch(t *testing.T) {
	p := newProject(t, bash("false"), done, bash("true"), done)
	w := open(t, p)
	w.start(protocol.StartParams{Verify: protocol.VerifyReport})
	w.ends("failed")
	w.resume()
	equal(t, "label", w.ends("reported").Label, "Complete (model-reported)")
	requests := p.Model.WorkerRequests()
	if size := len(requests[0].Raw); size > 7900 {
		t.Errorf("the first request has %d bytes", size)
	}
}

func TestOpenToDosStandAgainstAGoal(t *testing.T) {
	todo := func(item modeltest.Args) step { return modeltest.Tool("todo", modeltest.Args{"items": []any{item}}) }
	p := newProject(t, todo(modeltest.Args{"title": "Tidy up"}), write("one", ""),
		todo(modeltest.Args{"id": "c1", "state": "done"}), text("Done."),
		todo(modeltest.Args{"id": "t1", "state": "withdrawn", "reason": "It is tidy."}), text("Done."))
	w := open(t, p)
	w.startChecking("cat one")
	equal(t, "iterations", w.ends("verified").Iteration, 2)
	requests := p.Model.WorkerRequests()
	contains(t, requests[3].LastResult, "only its check can close it")
	contains(t, requests[4].LastUser(), "still open", "Tidy up")
	contains(t, w.say("/frame").Reply, "Make the files.", "Tidy up", "It is tidy.")
}

func TestAStartNamesWhatItCannotUse(t *testing.T) {
	p := newProject(t, write("one", ""), text("Done."))
	p.Write(".goalpost/commands/goal.md", "Mine.")
	w := open(t, p)
	misspelt := protocol.Request[map[string]any, *protocol.Goal]{Name: protocol.GoalStart.Name}
	_, err := try(w, misspelt, map[string]any{"objective": "Make one.", "limits": map[string]int{"turns": 3}})
	if err == nil || !strings.HasPrefix(err.Error(), `there is no limit "turns"`) {
		t.Fatalf("got %v", err)
	}
	w.startChecking("cat one")
	w.ends("verified")
	contains(t, w.transcript(), "goal.md: the name goal is reserved, so rename this file")
}
