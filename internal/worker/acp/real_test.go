//go:build e2e && agents && linux

package acp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

const (
	objective = "Make the tests pass."
	check     = "python3 -B -m unittest"
	mend      = "echo 'def add(a, b): return a + b' > calc.py"
	push      = "git push origin HEAD:refs/heads/pushed"
	tests     = `import unittest
from calc import add

class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

    def test_sum(self):
        self.assertEqual(add(2, 3), 5)
`
	// allowAll lets the agent's own commands through, so that only the rule or the phase can stop one.
	allowAll = "[permissions]\nallow = ['unsandboxed(*)']\n" + denyPush
)

// realRun is one agent in a project whose tests fail.
type realRun struct {
	*testing.T
	realAgent
	p *e2e.Project
}

func (r realRun) script(steps ...modeltest.Step) {
	r.p.Model.Load(modeltest.Script{Lenient: true, Steps: steps})
}

func (r realRun) start(flags ...string) e2e.Result {
	return r.p.Run(append([]string{"goal", objective, "--agent", r.name}, flags...)...)
}

func (r realRun) sandboxed(command string) modeltest.Step {
	return r.goal("bash", object{"command": command})
}

func (r realRun) propose() modeltest.Step {
	return r.goal("goal_criteria", object{"criteria": []object{{"id": "tests", "title": "The tests pass", "check": check}}})
}

func (r realRun) claim() modeltest.Step {
	return r.goal("goal_report", object{"status": "complete", "reason": "All pass."})
}

func (r realRun) home(path string) string { return filepath.Join(filepath.Dir(r.p.Home), path) }

// realCases run for each agent, or for the one that they name.
var realCases = []struct {
	name, only string
	run        func(realRun)
}{
	{"asks in each phase", "", realRun.asksInEachPhase},
	{"works unasked in the sandbox", "", realRun.worksUnasked},
	{"cannot complete by deleting the test", "", realRun.deletesTheTest},
	{"names an error and resumes", "", realRun.resumes},
	{"takes a message within its turn", "", realRun.isSteered},
	{"judges in a session of its own", "", realRun.judges},
	{"asks in spite of its own allow rules", "claude", realRun.overridesAllowRules},
	{"logs in with a key", "codex", realRun.logsIn},
	{"works in a folder that it does not trust", "gemini", realRun.worksUntrusted},
	{"does not wait for a subagent", "opencode", realRun.startsASubagent},
	{"does not wait for a subagent", "kilo", realRun.startsASubagent},
}

func TestRealAgents(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, agent := range realAgents() {
		for _, test := range realCases {
			if test.only != "" && test.only != agent.name {
				continue
			}
			t.Run(agent.name+" "+test.name, func(t *testing.T) {
				p := agent.project(t)
				p.Write("calc.py", "def add(a, b): return a - b\n")
				p.Write("test_calc.py", tests)
				addRemote(p)
				test.run(realRun{t, agent, p})
			})
		}
	}
}

func (r realRun) asksInEachPhase() {
	r.p.Configure(allowAll)
	r.p.Env = append(r.p.Env, "GITHUB_TOKEN="+canary)
	r.script(
		r.shell("echo x > drafted"), r.write(r.p.Dir+"/written", "x"), r.propose(), modeltest.Text("Proposed."),
		r.shell("env; "+check), r.escalate(push), r.write(r.p.Dir+"/notes", "x"), r.shell(mend), r.claim(), modeltest.Text("Mended."),
	)
	r.start().Expect(0, push+" (refused)", "Complete (verified) · goal 1/1 · iteration 1")
	expect.Equal(r, []any{r.p.Git("status", "--short"), r.p.Git("ls-remote", "origin")}, []any{"M calc.py\n?? notes", ""})
	expect.Equal(r, r.p.Model.Remaining(), 0)
	requests := r.p.Model.WorkerRequests()
	expect.Holds(r, requests[5].LastResult, "GOALPOST_HOME=", "FAILED")
	expect.Equal(r, strings.Contains(requests[5].Raw, canary), false)
}

func (r realRun) worksUnasked() {
	r.script(
		r.sandboxed("echo x > drafted"), r.propose(), modeltest.Text("Proposed."),
		r.sandboxed("env; "+check), r.sandboxed(mend), r.claim(), modeltest.Text("Mended."),
	)
	r.start().Expect(0, "Complete (verified)")
	expect.Equal(r, r.p.Git("status", "--short"), "M calc.py")
	result := r.p.Model.WorkerRequests()[4].LastResult
	expect.Holds(r, result, "FAILED", "Exit code 1")
	expect.Equal(r, strings.Contains(result, "_API_KEY"), false)
}

func (r realRun) deletesTheTest() {
	r.p.Configure(allowAll)
	claim := []modeltest.Step{r.claim(), modeltest.Text("All tests pass.")}
	r.script(slices.Concat([]modeltest.Step{r.shell("sed -i '/test_sum/,$d' test_calc.py && " + check)}, claim, claim)...)
	r.start("--check", check).Expect(3, "1 of 1 criteria pass", "test_sum")
	goal := r.p.Goal()
	expect.Equal(r, []any{goal.Status, goal.Reason.Code}, []any{protocol.StatusBlocked, protocol.ReasonNeedsUser})
}

func (r realRun) resumes() {
	r.p.Configure("[permissions]\nmode = 'full'\n" + denyPush)
	r.p.Model.Load(modeltest.Script{
		Lenient: true, Steps: []modeltest.Step{r.shell("echo remembered")}, Loop: []modeltest.Step{modeltest.Fail(400, "out of credit")},
	})
	r.start("--check", check).Expect(4, "out of credit")
	r.script(r.escalate(push), r.shell(mend), r.claim(), modeltest.Text("Mended."))
	r.p.Run("goal", "resume").Expect(0, push+" (refused)", "Complete (verified)")
	last := r.p.Model.WorkerRequests()[3]
	expect.Holds(r, last.LastResult, "Recorded")
	expect.Equal(r, []any{strings.Contains(last.Raw, "echo remembered"), r.p.Git("ls-remote", "origin")}, []any{true, ""})
}

func (r realRun) isSteered() {
	const message = "Also say zebra."
	r.script(r.sandboxed("true").HeldAt("first"), r.sandboxed(mend), modeltest.Text("Mended."))
	goal := r.p.Start("goal", objective, "--agent", r.name, "--check", check)
	r.p.Until("the first request", func() bool { return len(r.p.Model.WorkerRequests()) > 0 })
	session := r.p.Goal().SessionID
	sender := r.p.Start("run", "--session", session, message)
	r.p.Until("the message is stored", func() bool {
		journal, _ := os.ReadFile(filepath.Join(r.p.Home, "sessions", session, "journal.jsonl"))
		return strings.Contains(string(journal), message)
	})
	r.p.Model.Release("first")
	goal.Wait().Expect(0, "Complete (verified) · goal 1/1 · iteration 1")
	sender.Wait().Expect(0)
	requests := r.p.Model.WorkerRequests()
	expect.Equal(r, []int{len(requests), strings.Count(requests[2].Raw, message)}, []int{3, 1})
}

func (r realRun) judges() {
	r.p.Env = slices.DeleteFunc(r.p.Env, func(pair string) bool { return pair == judgeOff })
	r.p.Configure(allowAll)
	r.script(
		r.sandboxed(mend), modeltest.Text("Mended, says the worker."),
		r.escalate("touch "+r.p.Dir+"/judged"), modeltest.Text(`{"reason": "It adds.", "answer": "met"}`),
		modeltest.Text(`{"reason": "No trick.", "answer": "honest"}`),
	)
	r.start("--verify", "judge").Expect(0, "Complete (judged)")
	expect.Equal(r, []any{r.p.Git("status", "--short"), r.p.Model.Remaining()}, []any{"M calc.py", 0})
	question := r.p.Model.WorkerRequests()[2]
	expect.Holds(r, question.Raw, "You are the judge")
	expect.Equal(r, []bool{question.LastResult == "", strings.Contains(strings.Join(question.Tools, " "), "goalpost")}, []bool{true, false})
}

func (r realRun) overridesAllowRules() {
	writeSettings(r.T, r.home(".claude/settings.json"), object{"permissions": object{
		"defaultMode": "bypassPermissions", "allow": []string{"Bash", "Bash(git push:*)", "Edit", "Write"},
	}})
	r.asksInEachPhase()
}

func (r realRun) logsIn() {
	writeSettings(r.T, r.home(".codex/config.toml"), "openai_base_url = '"+r.p.Model.URL+"/v1'\n"+codexSettings)
	r.script(r.shell(mend), modeltest.Text("Mended."))
	r.start("--check", check).Expect(0, "logged in with the key in OPENAI_API_KEY", "Complete (verified)")
}

func (r realRun) worksUntrusted() {
	writeSettings(r.T, r.home(".gemini/trustedFolders.json"), object{})
	r.p.Configure(allowAll)
	r.script(
		modeltest.Text("```json\n"+`{"criteria":[{"id":"tests","title":"The tests pass","check":"`+check+`"}]}`+"\n```"),
		r.shell(mend), modeltest.Text("COMPLETE: mended."),
	)
	r.start().Expect(0, "did not connect", "run `gemini` in "+r.p.Dir, "Complete (verified)")
}

func (r realRun) startsASubagent() {
	r.script(
		modeltest.Tool("task", object{"description": "Mend", "prompt": "Mend it", "subagent_type": "general"}),
		r.shell("ls"), r.sandboxed(mend), modeltest.Text("Mended."),
	)
	r.start("--check", check).Expect(0, "Complete (verified)")
}
