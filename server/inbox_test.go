package server_test

import (
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// heard counts how often the worker's latest request holds a text.
func heard(p *e2e.Project, text string) int {
	requests := p.Model.WorkerRequests()
	return strings.Count(requests[len(requests)-1].Text(), text)
}

func (w *window) waiting() (texts []string) {
	for _, item := range call(w, protocol.SessionHistory, protocol.HistoryParams{Target: w.target()}).Items {
		if item.Waiting {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func (w *window) reloaded(p *e2e.Project) *window {
	w.close()
	next := open(w.t, p)
	next.session = w.session
	return next
}

// working returns a goal that waits inside its first tool call.
func working(t *testing.T, judge []modeltest.Rule, then ...step) (*e2e.Project, *window, *gate) {
	g := newGate(t)
	p := newJudgedProject(t, modeltest.Script{Steps: append(steps{bash(g.command())}, then...), Rules: judge})
	if judge == nil {
		p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	}
	w := open(t, p)
	w.startChecking("cat one")
	g.await(p)
	return p, w, g
}

func sortsAs(kind string) []modeltest.Rule {
	return []modeltest.Rule{
		modeltest.When("Question task.frame", ruling(kind, "")), modeltest.When("Question criteria.review", ruling("covered", "")),
		modeltest.When("Question diff.review", ruling("honest", "")),
	}
}

func TestAHintJoinsTheRunningTurn(t *testing.T) {
	for name, judge := range map[string][]modeltest.Rule{"with a judge": sortsAs("subgoal"), "without": nil} {
		t.Run(name, func(t *testing.T) {
			p, w, g := working(t, judge, write("one", ""), done)
			w.say("Use tabs.")
			same(t, "waiting", w.waiting(), "Use tabs.")
			g.open(t)
			goal := w.ends("verified")
			same(t, "waiting", w.waiting())
			equal(t, "iterations", goal.Iteration, 1)
			equal(t, "times heard", heard(p, "Use tabs."), 1)
			equal(t, "briefings", heard(p, "Make the files."), 1)
			contains(t, p.Model.WorkerRequests()[1].LastUser(), "Use tabs.")
			equal(t, "requests counted", goal.Usage.Requests, len(p.Model.Requests()))
		})
	}
}

func TestAMessageOutlivesAStopAndAReload(t *testing.T) {
	p, w, _ := working(t, nil, write("one", ""), done)
	w.say("Use tabs.")
	call(w, protocol.SessionInterrupt, w.target())
	w = w.reloaded(p)
	same(t, "waiting", w.waiting(), "Use tabs.")
	w.resume()
	w.ends("verified")
	same(t, "waiting", w.waiting())
	equal(t, "times heard", heard(p, "Use tabs."), 1)
}

func TestAGoalDoesNotCompleteBeforeTheWorkerHasHeardTheUser(t *testing.T) {
	p := newProject(t, write("one", ""), text("Done.").HeldAt("closing"), text("Noted."))
	w := open(t, p)
	w.startChecking("cat one")
	p.Model.WaitHeld(t, "closing")
	w.say("Use tabs.")
	p.Model.Release("closing")
	w.ends("verified")
	equal(t, "times heard", heard(p, "Use tabs."), 1)
}

func TestARetractedAnswerIsNotSentAgain(t *testing.T) {
	g := newGate(t)
	p := newProject(t, text("BLOCKED: which?"), bash(g.command()), write("one", ""), done)
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("needs_user")
	w.say("Postgres.")
	g.await(p)
	w.say("No, SQLite.")
	w = w.reloaded(p)
	w.resume()
	w.ends("verified")
	equal(t, "the answer", heard(p, "Postgres."), 1)
	equal(t, "the retraction", heard(p, "No, SQLite."), 1)
}

func TestWordsGoWithAnyChoice(t *testing.T) {
	for _, choice := range []string{"continue", "mend", "stop"} {
		t.Run(choice, func(t *testing.T) {
			p := newProject(t, text("CRITERIA PROBLEM: no."), text("BLOCKED: again."))
			w := open(t, p)
			w.startChecking("cat one")
			w.ends("criteria_problem")
			call(w, protocol.GoalAnswer, protocol.AnswerParams{Target: w.target(), Choice: choice, Text: "Mind the cache."})
			if choice == "stop" {
				same(t, "waiting", w.waiting(), "Mind the cache.")
				w.resume()
			}
			w.ends("needs_user")
			equal(t, "times heard", heard(p, "Mind the cache."), 1)
			equal(t, "the choice is told too", heard(p, "keeps them as they are") == 1, choice == "continue")
		})
	}
}

func TestAWordForStoppingIsKeptAsAnAnswer(t *testing.T) {
	p := newProject(t, text("BLOCKED: wait or go?"), write("one", ""), done)
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("needs_user")
	w.say("Hold on!")
	w.ends("stopped")
	w.resume()
	w.ends("verified")
	equal(t, "times heard", heard(p, "Hold on!"), 1)
}

func TestARefusedAnswerLeavesNothingInTheInbox(t *testing.T) {
	w := open(t, newProject(t, text("BLOCKED: which?")))
	w.startChecking("cat one")
	w.ends("needs_user")
	refused(w, protocol.GoalAnswer, protocol.AnswerParams{Target: w.target(), PromptID: "old", Text: "This."}, "already been answered")
	same(t, "waiting", w.waiting())
}

func TestTheComposerAnswersAnOpenQuestion(t *testing.T) {
	p := newProject(t, modeltest.Tool("question", modeltest.Args{"question": "Which colour?"}), text("Fine."))
	w := open(t, p)
	w.say("Paint it.")
	w.prompt()
	w.say("Teal.")
	equal(t, "prompts", len(w.idle().Prompts), 0)
	equal(t, "requests", len(p.Model.Requests()), 2)
	equal(t, "times heard", heard(p, "Teal."), 1)
	same(t, "waiting", w.waiting())
}

func TestAMessageThatAsksForAStopPauses(t *testing.T) {
	for message, judge := range map[string][]modeltest.Rule{"Stop, please!": nil, "Leave it until tomorrow.": sortsAs("stop")} {
		t.Run(message, func(t *testing.T) {
			p, w, g := working(t, judge, write("one", ""), done)
			w.say(message)
			w.inPhase(protocol.PhasePausing)
			g.open(t)
			w.ends("message")
			equal(t, "requests", len(p.Model.WorkerRequests()), 1)
			w.resume()
			w.ends("verified")
		})
	}
}

func TestPauseAndClearHoldAfterAMessage(t *testing.T) {
	for _, control := range []string{"/goal pause", "/goal clear"} {
		t.Run(control, func(t *testing.T) {
			p, w, g := working(t, sortsAs("new_task"), write("poem", "").HeldAt("answering"), text("Done."))
			w.say("Write a poem.")
			w.until("the goal has paused", func(s *protocol.Session) bool { return s.Metadata.Goal.Reason != nil })
			g.open(t)
			p.Model.WaitHeld(t, "answering")
			w.say(control)
			p.Model.Release("answering")
			w.idle()
			equal(t, "requests", len(p.Model.WorkerRequests()), 2)
			equal(t, "written", strings.Contains(w.transcript(), "write poem"), false)
		})
	}
}

func TestAddedScopeIsApprovedAndProved(t *testing.T) {
	for name, judge := range map[string][]modeltest.Rule{"the judge sees it": sortsAs("correction"), "the worker sees it": nil} {
		t.Run(name, func(t *testing.T) {
			p, w, g := working(t, judge, propose(exists("two")), write("one", ""), text("Done."), write("two", ""), done)
			baseline := w.inPhase(protocol.PhaseWorking).BaselineTree
			w.say("Also make two.")
			g.open(t)
			equal(t, "criteria", len(w.inPhase(protocol.PhaseApproval).Pending.Proposal.Criteria), 2)
			call(w, protocol.GoalApprove, protocol.ApproveParams{Target: w.target()})
			goal := w.ends("verified")
			equal(t, "passing", goal.Passing(), 2)
			equal(t, "baseline", goal.BaselineTree, baseline)
			contains(t, goal.Objective, "Make the files.", "Also make two.")
			contains(t, w.report(), "Also make two.")
			contains(t, w.idle().Frame.Goal, "Also make two.")
			equal(t, "steps left", p.Model.Remaining(), 0)
		})
	}
}

func TestAnEditKeepsTheWorkAndTheLockedFiles(t *testing.T) {
	script := func(name, text string) step {
		criterion := protocol.CriterionSpec{ID: "c", Title: text, Check: "sh $GOALPOST_GOAL_DIR/checks/" + name}
		return modeltest.Tool("goal_criteria", protocol.Proposal{
			Criteria: []protocol.CriterionSpec{criterion}, Files: map[string]string{"checks/" + name: text},
		})
	}
	p := newProject(t, script("a.sh", "cat one"), write("one", ""), done,
		script("a.sh", "cat two"), script("b.sh", "cat two"), write("two", ""), done)
	w := openWith(t, p, protocol.Options{Unattended: true})
	w.start(protocol.StartParams{})
	before := w.ends("verified")
	call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."})
	after := w.ends("verified")
	contains(t, w.transcript(), "checks/a.sh belongs to the locked criteria")
	equal(t, "id", after.ID, before.ID)
	equal(t, "baseline", after.BaselineTree, before.BaselineTree)
	equal(t, "history", len(after.History), 2)
	equal(t, "passing", after.Passing(), 2)
	equal(t, "the first criterion's baseline", after.Criteria[0].Baseline.State, protocol.StateFail)
}

func TestARewriteCarriesTheUsersEditAndScope(t *testing.T) {
	p := newProject(t, propose(exists("one")), propose(exists("mine"), exists("two")))
	w := open(t, p)
	w.start(protocol.StartParams{})
	w.inPhase(protocol.PhaseApproval)
	call(w, protocol.GoalApprove, protocol.ApproveParams{
		Target: w.target(), Decision: protocol.DecisionRewrite, Feedback: "Cover two as well.",
		Edited: &protocol.Proposal{Criteria: []protocol.CriterionSpec{exists("mine")}},
	})
	contains(t, w.inPhase(protocol.PhaseApproval).Objective, "Cover two as well.")
	contains(t, p.Model.WorkerRequests()[1].LastUser(), "cat mine", "Keep their edits", "Cover two as well.")
}

func TestAClearOrAReplacementCanBeUndone(t *testing.T) {
	p, w, _ := working(t, nil, text("BLOCKED: no."), write("one", ""), done)
	first := w.inPhase(protocol.PhaseWorking)
	equal(t, "holds work", first.HoldsWork, true)
	call(w, protocol.GoalClear, w.target())
	equal(t, "goals", len(call(w, protocol.GoalList, protocol.ListParams{})), 0)
	w = w.reloaded(p)
	equal(t, "after the clear", call(w, protocol.GoalUndo, w.target()).ID, first.ID)
	w.ends("stopped")
	refused(w, protocol.GoalUndo, w.target(), "no goal of this session")

	second := w.startChecking("cat other")
	w.ends("needs_user")
	for _, want := range []string{first.ID, second.ID, first.ID} {
		equal(t, "after an undo", call(w, protocol.GoalUndo, w.target()).ID, want)
	}
	w.resume()
	equal(t, "baseline", w.ends("verified").BaselineTree, first.BaselineTree)
}

func TestACompleteGoalIsVerifiedAgainAfterAFollowUp(t *testing.T) {
	w := open(t, newProject(t, write("one", ""), done, bash("rm one"), text("Tidied.")))
	w.startChecking("cat one")
	equal(t, "holds", w.ends("verified").Holds, true)
	w.say("Tidy up.")
	goal := w.idle().Metadata.Goal
	equal(t, "holds", goal.Holds, false)
	contains(t, goal.Outdated, "“cat one” no longer passes")
	contains(t, w.report(), "no longer holds")
}

func TestAFinishedGoalsBudgetAsksNoPriceOfAnOrdinaryTurn(t *testing.T) {
	p := newProject(t, write("one", ""), done, text("Hello."))
	p.Configure("[models.'openai/scripted']\ninput_price = 1.0\noutput_price = 1.0\n")
	w := open(t, p)
	w.start(protocol.StartParams{Checks: []string{"cat one"}, Limits: protocol.LimitChanges{MaxCostUSD: new(5.0)}})
	w.ends("verified")
	p.Configure("")
	w.say("Hi.")
	w.idle()
	contains(t, w.transcript(), "assistant: Hello.")
}

func TestClearedWorkStaysVerified(t *testing.T) {
	w := open(t, newProject(t, write("one.go", ""), done))
	w.startChecking("cat one.go")
	w.ends("verified")
	call(w, protocol.GoalClear, w.target())
	same(t, "unverified", w.idle().UnverifiedFiles)
}

func TestAPermissionIsShownAsWaitingAndOutlivesAReload(t *testing.T) {
	p := newProject(t, bash("touch a"), text("BLOCKED: now?"), bash("touch a"), write("one", ""), done)
	p.Configure("[permissions]\nask = ['bash(touch *)']\n")
	w := open(t, p)
	w.startChecking("cat one")
	equal(t, "label", w.inPhase(protocol.PhaseWaiting).Label, "Waiting for you")
	w.choose("session")
	w.ends("needs_user")
	w = w.reloaded(p)
	w.resume()
	w.ends("verified")
}

func TestEndlessCirclingCostsFewRequests(t *testing.T) {
	p := newJudgedProject(t, modeltest.Script{Loop: steps{bash("ls")},
		Rules: []modeltest.Rule{modeltest.When("Question", ruling("fine", ""))}})
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("no_progress")
	if requests := len(p.Model.Requests()); requests > 30 || !slices.ContainsFunc(p.Model.Requests(), func(r modeltest.Request) bool {
		return r.Contains("the same call three times")
	}) {
		t.Errorf("%d requests, or no warning", requests)
	}
}

func TestAnEditThatNoNewCheckCoversIsNotVerified(t *testing.T) {
	for name, added := range map[string]protocol.CriterionSpec{"none": exists("one"), "one that passes anyway": exists("README.md")} {
		t.Run(name, func(t *testing.T) {
			w := openWith(t, newProject(t, write("one", ""), done, propose(added), done), protocol.Options{Unattended: true})
			w.startChecking("cat one")
			w.ends("verified")
			call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."})
			goal := w.ends("unjudged")
			contains(t, goal.Reason.Text, "objective has changed")
			equal(t, "holds", goal.Holds, false)
		})
	}
}

func TestMendingAddedCriteriaCannotQuietlyDropTheLockedOnes(t *testing.T) {
	broken := propose(protocol.CriterionSpec{ID: "two", Title: "Two", Check: "no-such-program two"})
	p := newProject(t, text("BLOCKED: hard."), broken, broken, broken, propose(exists("two")), write("two", ""), done)
	w := openWith(t, p, protocol.Options{Unattended: true})
	w.startChecking("cat one")
	w.ends("needs_user")
	call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."})
	w.ends("criteria_problem")
	w.resume()
	w.ends("unjudged")
	contains(t, w.transcript(), "drops or changes: c1 (cat one)")
}

func TestAnEditedGoalDoesNotHoldByItsOldCriteria(t *testing.T) {
	g := newGate(t)
	p := newProject(t, write("one", ""), bash(g.command()))
	w := open(t, p)
	w.startChecking("cat one")
	g.await(p)
	call(w, protocol.GoalPause, w.target())
	g.open(t)
	equal(t, "holds before", w.ends("user").Holds, true)
	equal(t, "holds after", call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."}).Holds, false)
}

func TestAddedScopeOutlivesAStop(t *testing.T) {
	p, w, g := working(t, nil, text("Hm.").HeldAt("heard"), propose(exists("two")), write("one", ""), write("two", ""), done)
	w.say("Also make two.")
	g.open(t)
	p.Model.WaitHeld(t, "heard")
	call(w, protocol.SessionInterrupt, w.target())
	w = w.reloaded(p)
	w.resume()
	goal := w.ends("approval")
	contains(t, goal.Objective, "Also make two.")
	equal(t, "criteria", len(goal.Criteria), 2)
}

func TestAMessageSentWhilePausingIsAttendedToAfterwards(t *testing.T) {
	for pause, end := range map[string]string{"/goal pause": "user", "stop": "verified"} {
		t.Run(pause, func(t *testing.T) {
			p, w, g := working(t, nil, write("one", ""), text("Done."))
			w.say(pause)
			w.say("Use tabs.")
			g.open(t)
			w.ends(end)
			same(t, "waiting", w.waiting())
			equal(t, "times heard", heard(p, "Use tabs."), 1)
		})
	}
}

func TestAStopAlsoHoldsBackAMessageSentWhilePausing(t *testing.T) {
	p, w, _ := working(t, nil)
	w.say("/goal pause")
	w.say("Use tabs.")
	w.say("/goal stop")
	w.ends("stopped")
	same(t, "waiting", w.waiting(), "Use tabs.")
	equal(t, "requests", len(p.Model.Requests()), 1)
}

func TestTheGoalHearsOfEveryMessageThatAnOrdinaryTurnTakes(t *testing.T) {
	judge := []modeltest.Rule{
		modeltest.When("Question task.frame", ruling("correction", "").HeldAt("sorting"), ruling("correction", ""), ruling("nothing", "")),
	}
	p, w, _ := working(t, judge, text("Noted."))
	w.say("Also make two.")
	p.Model.WaitHeld(t, "sorting")
	w.say("/goal stop")
	w.say("Where are we?")
	goal := w.ends("stopped")
	contains(t, goal.Objective, "Also make two.")
	equal(t, "the question is in the objective", strings.Contains(goal.Objective, "Where"), false)
}

func TestAPausedGoalAnswersAMessageThatLeavesItPaused(t *testing.T) {
	_, w, _ := working(t, sortsAs("stop"), text("The parser was hard."))
	call(w, protocol.SessionInterrupt, w.target())
	w.say("Do not go on, just say what went wrong.")
	w.ends("interrupted")
	contains(t, w.transcript(), "The parser was hard.")
}

func TestTheUsersWordsOutliveACompaction(t *testing.T) {
	g := newGate(t)
	full := bash("ls")
	full.Usage = &modeltest.Usage{Input: 5_000_000}
	p := newProject(t, text("BLOCKED: which?"), bash(g.command()), full, write("one", ""), done)
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("needs_user")
	w.say("Postgres.")
	g.await(p)
	w.say("No, SQLite.")
	g.open(t)
	w.ends("verified")
	equal(t, "compactions", heard(p, "was compacted"), 1)
	equal(t, "the retraction follows the answer", heard(p, "- Postgres.\n- No, SQLite."), 1)
}

func TestAddedCriteriaKeepTheApprovedSuite(t *testing.T) {
	withSuite := func(name, suite string) step {
		return modeltest.Tool("goal_criteria", protocol.Proposal{Criteria: []protocol.CriterionSpec{exists(name)}, Suite: []string{suite}})
	}
	w := open(t, newProject(t, withSuite("one", "cat README.md"), text("BLOCKED: hard."), withSuite("two", "ls")))
	w.start(protocol.StartParams{})
	w.inPhase(protocol.PhaseApproval)
	call(w, protocol.GoalApprove, protocol.ApproveParams{Target: w.target()})
	w.ends("needs_user")
	call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."})
	same(t, "suite", w.ends("approval").Pending.Proposal.Suite, "cat README.md")
}

func TestKeptCriteriaKeepTheirResults(t *testing.T) {
	p := newProject(t, write("one", ""), done, propose(exists("two")), write("two", ""), done)
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("verified")
	call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."})
	equal(t, "passing", w.ends("approval").Passing(), 1)
	call(w, protocol.GoalApprove, protocol.ApproveParams{Target: w.target()})
	w.ends("verified")
	equal(t, "the kept one said to fail", strings.Count(p.Model.WorkerRequests()[3].LastUser(), "c1 does not pass"), 0)
	equal(t, "the added one said to fail", heard(p, "two does not pass"), 1)
}

func TestAnAddedCheckHasItsBaselineFromBeforeTheWork(t *testing.T) {
	w := openWith(t, newProject(t, bash("touch one two"), done, propose(exists("two")), done), protocol.Options{Unattended: true})
	w.startChecking("cat one")
	w.ends("verified")
	call(w, protocol.GoalEdit, protocol.EditParams{Target: w.target(), Objective: "Make one and two."})
	equal(t, "baseline", w.ends("verified").Criteria[1].Baseline.State, protocol.StateFail)
}
