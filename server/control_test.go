package server_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestNoRequestFollowsAPauseWhereverItFalls(t *testing.T) {
	rateLimit := modeltest.Fail(429, "slow down")
	rateLimit.Headers = map[string]string{"retry-after": "600"}
	type moment struct {
		script steps
		check  string
		reach  func(*window, *e2e.Project)
		// gate, if it is set, holds up a command until the pause has been acknowledged.
		gate *gate
	}
	atGate := func(g *gate) func(*window, *e2e.Project) { return func(_ *window, p *e2e.Project) { g.await(p) } }
	inTool, inChecks, inBaseline := newGate(t), newGate(t), newGate(t)
	for name, m := range map[string]moment{
		"streaming": {
			script: steps{{Text: "Thinking", Stall: "stream"}}, reach: func(w *window, p *e2e.Project) { p.Model.WaitHeld(w.t, "stream") },
		},
		"in back-off": {script: steps{rateLimit}, reach: func(w *window, _ *e2e.Project) { w.inPhase(protocol.PhaseWaiting) }},
		"in a tool": {
			script: steps{modeltest.Together(bash(inTool.command()+" && touch finished"), bash("touch second"))},
			reach:  atGate(inTool), gate: inTool,
		},
		"in the checks between turns": {
			script: steps{bash("touch finished"), text("Some.")}, check: "test -e finished && " + inChecks.command() + "; ",
			reach: atGate(inChecks), gate: inChecks,
		},
		"in the baseline": {check: inBaseline.command() + "; ", reach: atGate(inBaseline), gate: inBaseline},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, m.script...)
			p.Configure("[permissions]\nmode = 'full'\n")
			w := open(t, p)
			w.startChecking(m.check + "cat one")
			m.reach(w, p)

			equal(t, "phase", call(w, protocol.GoalPause, w.target()).Phase, protocol.PhasePausing)
			requests := len(p.Model.Requests())
			if m.gate != nil {
				m.gate.open(t)
			}
			goal := w.ends("user")
			equal(t, "iterations logged", len(goal.History), goal.Iteration)
			if m.gate == inTool {
				same(t, "changed files", changed(w), "finished")
			}
			w.close()

			w = open(t, p)
			w.ends("user")
			equal(t, "requests", len(p.Model.Requests()), requests)
		})
	}
}

func changed(w *window) (paths []string) {
	for _, change := range call(w, protocol.GoalChanges, w.target()).Files {
		paths = append(paths, change.Path)
	}
	return paths
}

func TestStopKillsTheToolAndTheGoalResumes(t *testing.T) {
	g := newGate(t)
	p := newProject(t, bash(g.command()+"; touch finished"), write("one", ""), text("Done."))
	p.Configure("[permissions]\nmode = 'full'\n")
	w := open(t, p)
	w.startChecking("cat one")
	g.await(p)
	w.say("/goal stop")
	w.ends("stopped")
	w.say("/goal resume")
	w.ends("verified")
	same(t, "changed files", changed(w), "one")
}

func TestAReloadPausesAndApprovalComesFirst(t *testing.T) {
	p := newProject(t, propose(exists("one")), write("one", ""), text("Done."))
	w := open(t, p)
	w.start(protocol.StartParams{})
	w.ends("approval")
	w.close()

	w = open(t, p)
	equal(t, "pending", w.ends("restart").Pending.Kind, protocol.PromptApproval)
	w.resume()
	w.ends("approval")
	equal(t, "requests", len(p.Model.Requests()), 1)
	call(w, protocol.GoalApprove, protocol.ApproveParams{})
	w.ends("verified")
}

func TestTwoWindowsShareOneGoal(t *testing.T) {
	p := newProject(t, text("").HeldAt("first"), text("").HeldAt("second"), write("one", "").HeldAt("third"), text("Done."))
	a, b := open(t, p), open(t, p)
	goal := a.startChecking("cat one")
	p.Model.WaitHeld(t, "first")
	refused(b, protocol.GoalStart, protocol.StartParams{Objective: "Another."}, "--bg")
	call(b, protocol.GoalPause, protocol.Target{ID: goal.ID[:4]})
	a.ends("user")

	b.resume()
	a.resume()
	p.Model.WaitHeld(t, "second")
	a.close() // it only watches
	a = open(t, p)
	equal(t, "status", call(a, protocol.GoalGet, protocol.Target{}).Status, protocol.StatusActive)
	call(a, protocol.SessionInterrupt, protocol.Target{})
	b.ends("interrupted")

	a.resume()
	p.Model.Release("third")
	b.ends("verified")
	contains(t, b.transcript(), "write one done")
	equal(t, "requests", len(p.Model.Requests()), 4)
}

func TestBadInputLeavesTheRunningGoalAlone(t *testing.T) {
	p := newProject(t, write("one", "").HeldAt("working"), text("Done."))
	p.Write("data.bin", "\x00\x01\x02")
	w := open(t, p)
	goal := w.startChecking("cat one")
	p.Model.WaitHeld(t, "working")
	for want, params := range map[string]protocol.StartParams{
		"empty":             {Objective: " \n"},
		"10001 characters":  {Objective: strings.Repeat("é", 10_001)},
		"gone.png":          {Objective: "x", Attachments: []protocol.Upload{{Path: "gone.png"}}},
		"neither text":      {Objective: "x", Attachments: []protocol.Upload{{Path: "data.bin"}}},
		"judge or report":   {Objective: "x", Verify: "hope"},
		"a check is empty":  {Objective: "x", Checks: []string{" "}},
		"max_iterations":    {Objective: "x", Limits: protocol.LimitChanges{MaxIterations: new(-1)}},
		"not a valid glob":  {Objective: "x", AllowTestChanges: []string{"[a"}},
		"cannot be combine": {Objective: "x", Verify: protocol.VerifyReport, Checks: []string{"true"}},
	} {
		params.SessionID = w.session
		refused(w, protocol.GoalStart, params, want)
	}
	refused(w, protocol.SessionSend, protocol.SendParams{SessionID: w.session, Text: "/gaol pause"}, "no command /gaol")
	refused(w, protocol.GoalGet, protocol.Target{ID: "../x"}, "not found")
	refused(w, protocol.CheckpointRewind, protocol.RewindParams{}, "no checkpoints")
	p.Model.Release("working")
	equal(t, "goal", w.ends("verified").ID, goal.ID)
}

func TestNoModelSaysHowToGetGoing(t *testing.T) {
	p := newProject(t)
	p.Env = p.Env[:3]
	w := open(t, p)
	refused(w, protocol.GoalStart, protocol.StartParams{Objective: "x"}, "ANTHROPIC_API_KEY")
	equal(t, "sessions", len(call(w, protocol.SessionList, protocol.ListParams{})), 0)
	equal(t, "worker", call(w, protocol.ProjectDoctor, protocol.None{}).Worker, "")
}

func TestAttachmentsAreCopiedAndSent(t *testing.T) {
	p := newProject(t, write("one", ""), text("Done."))
	p.Write("notes.txt", "\uFEFFUse the name one.\r\n")
	w := open(t, p)
	var shot bytes.Buffer
	if err := png.Encode(&shot, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	refused(w, protocol.GoalStart,
		protocol.StartParams{Objective: "x", Attachments: []protocol.Upload{{Name: "cut.png", Data: shot.Bytes()[:12]}}}, "cut.png")
	goal := w.start(protocol.StartParams{
		Objective: strings.Repeat("é", 10_000), Checks: []string{"cat one"},
		Attachments: []protocol.Upload{{Path: "notes.txt"}, {Name: "../shot.png", Data: shot.Bytes()}},
	})
	w.ends("verified")
	first := p.Model.WorkerRequests()[0]
	contains(t, first.Text(), "Use the name one.\n", goal.Objective)
	equal(t, "images", first.Messages[0].Images, 1)
	contains(t, goal.Attachments[1].Path, goal.Dir)
}

func TestReplaceRestartAndClear(t *testing.T) {
	p := newProject(t, text("").HeldAt("old"), write("one", ""), text("Done."), write("one", ""), text("Again."), done.HeldAt("third"))
	w := open(t, p)
	old := w.startChecking("cat other")
	p.Model.WaitHeld(t, "old")
	w.startChecking("cat one")
	first := w.ends("verified")
	refused(w, protocol.GoalGet, protocol.Target{ID: old.ID}, "not found")

	p.Write("scratch", "")
	same(t, "changed since", call(w, protocol.GoalGet, w.target()).UnverifiedFiles, "scratch")
	if err := os.Remove(p.Dir + "/one"); err != nil {
		t.Fatal(err)
	}
	verified := call(w, protocol.GoalVerify, w.target())
	equal(t, "status after verify", verified.Status, protocol.StatusComplete)
	equal(t, "label after verify", verified.Label, "Complete (verified), but no longer holds")
	equal(t, "criterion after verify", verified.Criteria[0].State, protocol.StateFail)
	same(t, "unverified after verify", verified.UnverifiedFiles)

	w.resume()
	if again := w.ends("verified"); again.ID != first.ID || again.BaselineTree == first.BaselineTree {
		t.Errorf("a restart keeps the goal and takes a new baseline: %+v", again)
	}

	// A complete goal stays in the list when its session moves on.
	w.say("/goal -- pause")
	equal(t, "literal objective", call(w, protocol.GoalGet, w.target()).Objective, "pause")
	p.Model.WaitHeld(t, "third")
	refused(w, protocol.SessionSend, protocol.SendParams{Text: "/goal clear"}, "this session has no goal")
	w.say("/goal clear")
	if goal := w.idle().Metadata.Goal; goal != nil {
		t.Fatalf("still there: %+v", goal)
	}
	goals := call(w, protocol.GoalList, protocol.ListParams{})
	equal(t, "goals", len(goals), 1)
	contains(t, call(w, protocol.GoalReport, protocol.Target{ID: first.ID}).Markdown, "Complete (verified)")
}

func TestUnverifiedFilesUpdateLive(t *testing.T) {
	p := newProject(t, write("one", ""), text("Done."))
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("verified")
	announced := func(want ...string) {
		t.Helper()
		p.Until("the list is announced", func() bool {
			for _, event := range w.Take() {
				if change, ok := event.Params.(protocol.GoalChange); ok && strings.Join(change.Goal.UnverifiedFiles, " ") == strings.Join(want, " ") {
					return true
				}
			}
			return false
		})
	}
	w.Take()
	p.Write("README.md", "Edited by the user.\n")
	announced("README.md")
	contains(t, call(w, protocol.GoalGet, w.target()).NextStep, "1 file changed since")
	p.Write("README.md", "A project.\n")
	announced()
}

func TestPermissionPrompts(t *testing.T) {
	p := newProject(t, bash("touch a"), bash("touch a"), bash("touch a"), bash("touch b"), write("one", ""), text("Done."))
	p.Configure("[permissions]\nmode = 'full'\n")
	p.Write(".goalpost/config.toml", "[permissions]\nmode = 'auto'\nask = ['bash(touch a)', 'bash(touch b)']\nallow = ['bash(*)']\n")
	w := open(t, p)
	w.startChecking("cat one")
	equal(t, "detail", w.prompt().Detail, "touch a")
	refused(w, protocol.SessionAnswer, protocol.AnswerParams{Target: w.target(), PromptID: w.prompt().ID, Choice: "maybe"}, "once")
	w.choose("once")
	// Any window can answer.
	other := open(t, p)
	other.choose("session")
	equal(t, "next prompt", w.prompt().Detail, "touch b")
	w.choose("refuse")
	contains(t, w.ends("permission").Reason.Text, "touch b", "the user refused")
	same(t, "changed files", changed(w), "a")
	contains(t, w.transcript(), "goalpost trust", "permissions.allow")
	w.resume()
	w.ends("verified")
}

func TestUnattendedRefusalsBlockOnTheThird(t *testing.T) {
	p := newProject(t)
	p.Model.Load(modeltest.Script{Loop: steps{bash("true && git push origin main")}})
	w := openWith(t, p, protocol.Options{Unattended: true, Permissions: "auto"})
	w.startChecking("cat one")
	contains(t, w.ends("permission").Reason.Text, "git push", "nobody is there")
	equal(t, "requests", len(p.Model.Requests()), 3)

	w.startChecking("git push origin main")
	contains(t, w.ends("criteria_problem").Reason.Text, "not permitted")
}

func TestGoalReportIsUnderThePermissionRules(t *testing.T) {
	p := newProject(t, bash("true"), done, text("Done."))
	p.Configure("[permissions]\nmode = 'full'\ndeny = ['goal_report']\n")
	w := open(t, p)
	w.start(protocol.StartParams{Verify: protocol.VerifyReport})
	w.ends("permission")
}

func TestAGoalKeepsTheModelChosenForIt(t *testing.T) {
	p := newProject(t)
	p.Model.Load(modeltest.Script{Loop: steps{text("Later.")}})
	w := openWith(t, p, protocol.Options{Model: "openai/chosen"})
	w.start(protocol.StartParams{Verify: protocol.VerifyReport})
	w.ends("no_action")
	for _, options := range []protocol.Options{{}, {Model: "openai/other"}} {
		w = openWith(t, p, options)
		w.resume()
		w.ends("no_action")
	}
	var models []string
	for _, request := range p.Model.Requests() {
		models = append(models, request.Model)
	}
	same(t, "models", models, "chosen", "chosen", "other")
}
