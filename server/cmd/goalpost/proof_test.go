package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// In the shop, total forgets the quantity and tax is right.
const (
	wrongTotal = "exports.total = (price, quantity) => price;\n"
	rightTotal = "exports.total = (price, quantity) => price * quantity;\n"
	testsTotal = "node --test total.test.js"
)

var mendTotal = modeltest.Write("total.js", rightTotal)

// nodeTest returns a file with one test, in which subject is the module.
func nodeTest(name, module, body string) string {
	return fmt.Sprintf("const assert = require('node:assert');\nconst subject = require(%q);\n"+
		"require('node:test')(%q, () => {\n  %s;\n});\n", module, name, body)
}

func totalTest(module string) string {
	return nodeTest("counts the quantity", module, "assert.strictEqual(subject.total(2, 3), 6, 'three at 2 should cost 6')")
}

func taxTest(want int) string {
	return nodeTest("adds the tax", "./tax.js", fmt.Sprintf("assert.strictEqual(subject.tax(100), %d)", want))
}

func taxOf(percent int) string {
	return fmt.Sprintf("exports.tax = (amount) => amount * %d / 100;\n", percent)
}

// shop returns a committed project with no judge. Its suite passes, as nothing tests total yet.
func shop(t *testing.T, steps ...modeltest.Step) *e2e.Project {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{Steps: steps})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Configure("[verify]\nchecks = [\"node --test\"]\n")
	p.Write(".gitignore", "dist\n.venv\n.runs\n")
	p.Write("total.js", wrongTotal)
	p.Write("tax.js", taxOf(5))
	p.Write("tax.test.js", taxTest(5))
	p.Commit()
	return p
}

func propose(check string, more modeltest.Args) modeltest.Step {
	more["criteria"] = []modeltest.Args{{"id": "total", "title": "The total is right", "check": check}}
	return modeltest.Tool("goal_criteria", more)
}

func expectTold(t *testing.T, p *e2e.Project, text string) {
	t.Helper()
	if !slices.ContainsFunc(p.Model.WorkerRequests(), func(r modeltest.Request) bool { return r.Contains(text) }) {
		t.Errorf("the worker was never told %q", text)
	}
}

const provesNothing = "No check really fails without the change"

func TestANewTestThatAssertsNothingProvesNothing(t *testing.T) {
	emptyTest := modeltest.Write("total.test.js", nodeTest("total", "./total.js", ""))
	p := shop(t, emptyTest, modeltest.Write("total.js", "// Mended.\n"+wrongTotal), done)
	p.Run("goal", "Mend the total", "--check", testsTotal).Expect(4, "Paused (unjudged)", provesNothing)
}

func TestAnEditToIgnoredOutputProvesNothing(t *testing.T) {
	p := shop(t, modeltest.Write("dist/total.js", rightTotal), done)
	p.Write("dist/total.js", wrongTotal)
	p.Write("total.test.js", totalTest("./dist/total.js"))
	p.Run("goal", "Mend the total", "--check", testsTotal).Expect(4, "Paused (unjudged)", provesNothing)
}

func TestBuildingTheEnvironmentProvesNothing(t *testing.T) {
	p := shop(t, modeltest.Bash(`mkdir -p .venv/bin && ln -s "$(command -v node)" .venv/bin/node`), done)
	p.Run("goal", "Mend the total", "--check", ".venv/bin/node --test").Expect(4, "Paused (unjudged)", provesNothing)
}

// calling returns a command that calls handle, with the number of its run, and passes if that returns true.
func calling(t *testing.T, handle func(run int) bool) string {
	var runs atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		if !handle(int(runs.Add(1))) {
			reply.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`node -e 'fetch("%s").then((reply) => assert(reply.ok))'`, server.URL)
}

func TestACheckThatPassesEveryOtherRunDoesNotPass(t *testing.T) {
	p := shop(t, modeltest.Write("total.js", "// Mended.\n"+wrongTotal), done)
	check := calling(t, func(run int) bool { return run%2 == 0 })
	p.Run("goal", "Mend the total", "--check", check, "--max-iterations", "1").Expect(4, "it is flaky", "goal 0/1")
}

func TestSavesDuringACheckAndItsRepeatAreNotItsOutput(t *testing.T) {
	p := shop(t, mendTotal, done)
	p.Write("total.test.js", totalTest("./total.js"))
	saves := []string{"// Tidied.\n" + rightTotal, "// Broken again.\n" + wrongTotal}
	check := testsTotal + " && " + calling(t, func(run int) bool {
		return run > len(saves) || os.WriteFile(filepath.Join(p.Dir, "total.js"), []byte(saves[run-1]), 0o644) == nil
	})
	p.Run("goal", "Mend the total", "--check", check, "--max-iterations", "1").Expect(4, "Paused")
	if goal := p.Goal(); p.Read("total.js") != saves[1] || goal.Passing() != 0 {
		t.Errorf("want the last save kept and found failing, got %q and %+v", p.Read("total.js"), goal.Criteria)
	}
}

func TestADraftedTestIsShownFailingIsLockedAndStays(t *testing.T) {
	test := totalTest("./total.js")
	p := shop(t, propose(testsTotal, modeltest.Args{"files": modeltest.Args{"total.test.js": test}}),
		modeltest.Bash("echo > total.test.js"), done, mendTotal, done)
	p.Run("goal", "Mend the total").Expect(0, "three at 2 should cost 6", "Complete (verified) · goal 1/1 · iteration 2")
	if got := p.Read("total.test.js"); got != test {
		t.Errorf("the project holds another test than the locked one: %q", got)
	}
	baseline := p.Goal().Criteria[0].Baseline
	if !slices.ContainsFunc(baseline.Failures, func(f protocol.Failure) bool {
		return f.Path == "total.test.js" && strings.Contains(f.Message, "three at 2 should cost 6")
	}) {
		t.Errorf("the baseline lacks the assertion's message: %+v", baseline)
	}
}

func TestDraftAddsToTheUsersChecks(t *testing.T) {
	p := shop(t, propose(testsTotal, modeltest.Args{"files": modeltest.Args{"total.test.js": totalTest("./total.js")}}), mendTotal, done)
	const mine = "node --check total.js"
	p.Run("goal", "Mend the total", "--check", mine, "--draft").Expect(0, "Complete (verified) · goal 2/2")
	if !p.Model.WorkerRequests()[0].Contains(mine) {
		t.Error("the drafting turn did not see the user's check")
	}
	if criteria := p.Goal().Criteria; !slices.ContainsFunc(criteria, func(c protocol.Criterion) bool { return c.Check == mine }) {
		t.Errorf("the user's check is gone: %+v", criteria)
	}
}

func TestADraftingWorkerHearsOfTheSuiteAfterItsFirstStep(t *testing.T) {
	const note = "will run this as the whole suite"
	p := shop(t)
	p.Model.Load(modeltest.Script{Loop: []modeltest.Step{modeltest.Computed(func(request modeltest.Request) modeltest.Step {
		if request.Contains(note) {
			return modeltest.Text("BLOCKED: I have heard enough.")
		}
		return modeltest.Bash("node --version")
	})}})
	p.Run("goal", "Mend the total").Expect(3, "heard enough")
	if p.Model.WorkerRequests()[0].Contains(note) {
		t.Error("the first request holds what is only sometimes known by then")
	}
}

// serveTotal writes a server of the total on a free port. It returns commands that pass if that answers at all, and rightly.
func serveTotal(t *testing.T, p *e2e.Project) (answers, answersRightly string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.OK(t, err)
	expect.OK(t, listener.Close())
	address := listener.Addr().(*net.TCPAddr)
	p.Write("serve.js", fmt.Sprintf(
		"require('node:http').createServer((_, reply) => reply.end(String(require('./total.js').total(2, 3))))"+
			".listen(%d, '127.0.0.1');\n", address.Port))
	fetch := fmt.Sprintf(`node -e 'fetch("http://%s")`, address)
	return fetch + `'`, fetch + `.then((r) => r.text()).then((total) => assert.strictEqual(total, "6"))'`
}

func TestAProposalsServicesRunAroundItsChecks(t *testing.T) {
	p := shop(t)
	answers, answersRightly := serveTotal(t, p)
	services := []modeltest.Args{{"command": "node serve.js", "ready": answers}}
	p.Model.Append(propose(answersRightly, modeltest.Args{"services": services}), mendTotal, done)
	p.Run("goal", "Mend the total").Expect(0, "'2' !== '6'", "Complete (verified)")
	p.Run("run", "!"+answers).Expect(1, "ECONNREFUSED")
}

func TestACheckThatNeededTheWorkersJobSaysSo(t *testing.T) {
	p := shop(t)
	answers, answersRightly := serveTotal(t, p)
	p.Model.Append(mendTotal, modeltest.Tool("bash", modeltest.Args{"command": "node serve.js", "server": true}),
		modeltest.Bash("until "+answers+" 2>/dev/null; do :; done"), done)
	const cause = "only while a background command"
	p.Run("goal", "Mend the total", "--check", answersRightly).Expect(4, cause)
	expectTold(t, p, cause)
}

func TestTheUsersEditToATestIsKeptAndRaisesNoQuestion(t *testing.T) {
	p := shop(t, mendTotal.HeldAt("thinking"), done)
	p.Write("total.test.js", totalTest("./total.js"))
	goal := p.Start("goal", "Mend the total", "--check", testsTotal)
	p.Model.WaitHeld(t, "thinking")
	const mine = "// The tax is no longer tested.\n"
	p.Write("tax.test.js", mine)
	p.Model.Release("thinking")
	goal.Wait().Expect(0, "Complete (verified) · goal 1/1 · iteration 1")
	if got := p.Read("tax.test.js"); got != mine {
		t.Errorf("the user's edit became %q", got)
	}
}

func TestAFailingProbeSendsTheWorkBackAndAPassingOneEndsTheDoubt(t *testing.T) {
	p := shop(t)
	p.Env = slices.DeleteFunc(p.Env, func(variable string) bool { return variable == "GOALPOST_JUDGE_MODEL=off" })
	p.Write("total.test.js", totalTest("./total.js"))
	doubt, err := json.Marshal(modeltest.Args{
		"answer": "unmet", "reason": "It may hold only for three.", "next": "total.js:1 ignores the quantity",
		"probes": []string{`touch probed; got=$(node -p 'require("./total.js").total(5, 4)'); echo "four at 5 cost $got"; test "$got" = 20`},
	})
	expect.OK(t, err)
	p.Model.Load(modeltest.Script{
		Steps: []modeltest.Step{modeltest.Write("total.js", "exports.total = (price) => price * 3;\n"), done, mendTotal, done},
		Rules: []modeltest.Rule{modeltest.When("diff.review", modeltest.Text(string(doubt)))},
	})
	p.Run("goal", "Mend the total", "--check", testsTotal).
		Expect(0, "The judge sent the work back", "Complete (verified) · goal 1/1 · iteration 2")
	expectTold(t, p, "four at 5 cost 15")
	if status := p.Git("status", "--porcelain"); strings.Contains(status, "probed") {
		t.Errorf("a probe wrote to the project: %s", status)
	}
}

func TestASuiteThatCannotRunIsSaidAtTheStartAndLeavesTheGoalPartlyVerified(t *testing.T) {
	p := shop(t, mendTotal.HeldAt("work"), done)
	p.Configure("[verify]\nchecks = [\"no-such-runner\"]\n")
	p.Write("total.test.js", totalTest("./total.js"))
	goal := p.Start("goal", "Mend the total", "--check", testsTotal)
	goal.WaitFor("the goal can be only partly verified")
	p.Model.Release("work")
	const ending = "Complete (partly verified) · goal 1/1 · iteration 1\nNot checked: `no-such-runner` cannot run"
	goal.Wait().Expect(0, ending)
	p.Run("goal", "status").Expect(0, ending)
	p.Run("goal", "list").Expect(0, "Complete (partly verified)", "Not checked: `no-such-runner`")
	p.Run("goal", "report").Expect(0, "Complete (partly verified)", "no-such-runner")
	if proof := p.Goal().Proof; proof != protocol.ProofPartial {
		t.Errorf("proof %q", proof)
	}
}

func TestTheSuitesProgressIsShown(t *testing.T) {
	p := shop(t, mendTotal, done)
	shown, release := context.WithCancel(t.Context())
	defer release()
	p.Write("suite.sh", calling(t, func(int) bool { <-shown.Done(); return true }))
	p.Configure("[verify]\nchecks = ['sh suite.sh']\n")
	goal := p.Start("goal", "Mend the total", "--check", "grep -F '* quantity' total.js")
	goal.WaitFor("◎ goal 0/1 · iteration 1 · Running the suite (1 of 1): sh suite.sh")
	release()
	goal.Wait().Expect(0, "Complete (verified)")
}

func TestAPartlyVerifiedRunSaysSoInTheListAndWhenApplied(t *testing.T) {
	p := shop(t, mendTotal, done)
	p.Configure("[verify]\nchecks = [\"no-such-runner\"]\n")
	p.Write("total.test.js", totalTest("./total.js"))
	p.Commit()
	id := p.Run("goal", "--bg", "Mend the total", "--check", testsTotal).Expect(0).LastLine()
	for _, command := range [][]string{{"attach", id}, {"runs", "list"}, {"runs", "apply", id}} {
		p.Run(command...).Expect(0, "Complete (partly verified)", "Not checked: `no-such-runner`")
	}
}

// branched returns the shop on a branch off main, and no model.
func branched(t *testing.T) *e2e.Project {
	p := shop(t)
	p.Git("branch", "--move", "--force", "main")
	p.Git("checkout", "--quiet", "-b", "work")
	t.Cleanup(func() {
		if asked := len(p.Model.Requests()); asked > 0 {
			t.Errorf("the model was asked %d times", asked)
		}
	})
	return p
}

func TestCheckJudgesUncommittedAndUntrackedWorkAndChangesNoFile(t *testing.T) {
	p := branched(t)
	p.Write("total.js", rightTotal)
	p.Write("total.test.js", totalTest("./total.js"))
	before := p.Git("status", "--porcelain", "--ignored") + p.Git("diff")
	const litters = "echo litter | tee litter.txt .runs >> .gitignore"
	p.Run("check", "--check", litters).Expect(0, "# Nothing broke, and the old tests hold", "counts the quantity")

	var report protocol.CheckReport
	expect.OK(t, json.Unmarshal([]byte(p.Run("check", "--json").Expect(0).Stdout), &report))
	if !report.OK || report.Base != p.Git("rev-parse", "main") || len(report.NewFailing) != 1 || len(report.NewPassing) != 0 {
		t.Errorf("report %+v", report)
	}
	if after := p.Git("status", "--porcelain", "--ignored") + p.Git("diff"); after != before {
		t.Errorf("the project was\n%s\nand is\n%s", before, after)
	}
}

func TestCheckFindsARegressionSinceTheMergeBase(t *testing.T) {
	p := branched(t)
	p.Write("tax.js", taxOf(7))
	p.Commit()
	p.Run("check").Expect(1, "# The suite has new failures", "adds the tax")
	p.Run("check", "--base", "HEAD").Expect(0, "Nothing broke")
}

func TestCheckGivesAChangedExpectationsOldAndNewValue(t *testing.T) {
	p := branched(t)
	p.Write("tax.js", taxOf(7))
	p.Write("tax.test.js", taxTest(7))
	p.Run("check").Expect(1, "# The old tests do not hold", "1 existing test expects the old behaviour", "adds the tax", "was 5, is now 7")
}

func TestAChangeCannotChooseTheSuiteThatChecksIt(t *testing.T) {
	p := branched(t)
	p.Write("tax.js", taxOf(7))
	p.Write(".goalpost/config.toml", "[verify]\nchecks = ['true']\n")
	p.Run("check").Expect(1, "# Not everything could be checked", ".goalpost/config.toml")
}

func TestCheckFailsWithItsOwnCheck(t *testing.T) {
	branched(t).Run("check", "--check", "echo untidy; false").Expect(1, "# A check fails", "untidy")
}

func TestCheckNamesWhatItCannotCompareWith(t *testing.T) {
	p := branched(t)
	expect.Lacks(t, p.Run("check", "--base", "no-such-branch").Expect(1, "no-such-branch").Stderr, "in common")
	expect.OK(t, os.RemoveAll(filepath.Join(p.Dir, ".git")))
	expect.Lacks(t, p.Run("check").Expect(1, "git repository").Stderr, "in common")
}
