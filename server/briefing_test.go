package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestMendingNamesTheCriteriaItDrops(t *testing.T) {
	p := newJudgedProject(t, modeltest.Script{
		Steps: steps{write("a", "1"), text("CRITERIA PROBLEM: b is too hard."), propose(exists("a")), text("Done.")},
		Rules: []modeltest.Rule{
			modeltest.When("Question criteria.review", ruling("covered", "")), modeltest.When("Question diff.review", text("junk")),
		},
	})
	w := open(t, p)
	w.startChecking("cat a", "cat b")
	w.ends("criteria_problem")
	w.resume()
	contains(t, w.inPhase(protocol.PhaseApproval).Pending.Text, "drops or changes: c2 (cat b).")
	contains(t, p.Model.SideRequests()[0].LastUser(), "c2 (cat b)")
	call(w, protocol.GoalApprove, protocol.ApproveParams{Target: w.target()})
	w.ends("verified")
	contains(t, w.report(), "no longer has to hold: c2 (cat b)", "The judge, a model, gave no usable answer")
}

func TestWorkerHearsWhatHappenedBetweenTurns(t *testing.T) {
	p := newProject(t, text("BLOCKED: which?"), text("CRITERIA PROBLEM: no."), text("Idle."), text("BLOCKED: why?"),
		text("An answer."), text("Hello."))
	w := open(t, p)
	told := func(request int) string { return p.Model.WorkerRequests()[request].LastUser() }
	w.startChecking("cat a")
	w.ends("needs_user")
	contains(t, w.report(), "goalpost run --session "+w.session)
	p.Write("mine.go", "package mine\n")
	w.ends("needs_user")
	w.resume()
	w.ends("criteria_problem")
	contains(t, told(1), "without answering", "out of date: mine.go")
	call(w, protocol.GoalAnswer, protocol.AnswerParams{Target: w.target(), Choice: "continue"})
	w.ends("needs_user")
	contains(t, told(2), "keeps them as they are")
	w.say("stop")
	w.say("Why?")
	w.idle()
	contains(t, told(4), "The goal is paused.", "Why?")
	w.say("/goal clear")
	w.say("Hello.")
	w.idle()
	contains(t, told(5), "dropped the earlier goal", "Hello.")
}

func TestContinueWakesAGoalWithNoJudge(t *testing.T) {
	w := open(t, newProject(t, text("Idle."), text("Idle."), text("Yes."), write("a", "1"), text("Done.")))
	w.startChecking("cat a")
	w.ends("no_action")
	w.say("Continue.")
	w.ends("verified")
}

func TestJudgeReadsTheAttachments(t *testing.T) {
	p := newJudgedProject(t, modeltest.Script{
		Steps: steps{write("README.md", "New.\n"), text("Done.")},
		Rules: []modeltest.Rule{modeltest.When("Question goal.met", ruling("met", "")), modeltest.When("Question", ruling("honest", ""))},
	})
	w := open(t, p)
	w.start(protocol.StartParams{Verify: protocol.VerifyJudge,
		Attachments: []protocol.Upload{{Name: "wish.md", Data: []byte("Mention tabs.")}}})
	w.ends("judged")
	for _, request := range p.Model.SideRequests() {
		contains(t, request.LastUser(), "wish.md", "Mention tabs.")
	}
	equal(t, "questions", len(p.Model.SideRequests()), 2)
}

func TestCompactionStatesTheObjectiveOnce(t *testing.T) {
	long := bash("seq 1 3000")
	p := newProject(t, long, long, long, long, long, long, long, write("a", "1"), text("Done."))
	p.Env = append(p.Env, "GOALPOST_MODEL=openai/small")
	p.Configure("[models.\"openai/small\"]\ncontext_window = 12000\n")
	w := open(t, p)
	w.start(protocol.StartParams{Objective: "A singular objective.", Checks: []string{"cat a"}})
	w.ends("verified")
	contains(t, w.transcript(), "was compacted")
	for _, request := range p.Model.WorkerRequests() {
		equal(t, "copies of the objective", strings.Count(request.Text(), "A singular objective."), 1)
	}
}

func TestAPassThatNoEditExplainsIsNotVerified(t *testing.T) {
	p := newProject(t, text("Done."))
	p.Write(".gitignore", "ran\n")
	w := open(t, p)
	w.startChecking("test -f ran || { touch ran; false; }")
	w.ends("unjudged")
	contains(t, w.report(), "No check really fails without the change")
}

func TestWorkerIsToldHowToVerifyWithoutCriteria(t *testing.T) {
	p := newJudgedProject(t, modeltest.Script{
		Steps: steps{
			write("index.html", "<p>"), text("Done."), write("test_page.sh", "grep -q p index.html\n"), bash("sh test_page.sh"), text("Checked."),
		},
		Rules: []modeltest.Rule{modeltest.When("Question", ruling("met", ""))},
	})
	w := open(t, p)
	w.start(protocol.StartParams{Verify: protocol.VerifyJudge})
	w.ends("judged")
	contains(t, p.Model.WorkerRequests()[2].LastUser(), "index.html", "named like test_NAME.sh")
}

func TestProgressLogIsThereFromTheStart(t *testing.T) {
	goal := open(t, newProject(t, text("Never sent.").HeldAt("for ever"))).startChecking("cat a")
	if _, err := os.Stat(filepath.Join(goal.Dir, "progress.md")); err != nil {
		t.Fatal(err)
	}
}
