//go:build e2e

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// useEditor makes $EDITOR a script that runs the given sed expression on its file.
func useEditor(t *testing.T, p *e2e.Project, expression string) {
	path := filepath.Join(t.TempDir(), "editor")
	script := "#!/bin/sh\nsed '" + expression + "' \"$2\" > \"$2.new\" && mv \"$2.new\" \"$2\"\n"
	if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "EDITOR="+path+" --wait")
}

func TestInterfaceRunsAWholeGoal(t *testing.T) {
	p := broken(t, proposal, modeltest.Bash("true").HeldAt("first"), mend, modeltest.Text("Mended **it**."), done.HeldAt("again"))
	p.Write("note.txt", "the attached clue")
	useEditor(t, p, "s/The state is mended/My own title/")
	screen := p.Terminal()
	screen.WaitFor("Goalpost")

	screen.Send("/goal")
	screen.WaitFor("Set goal ─", "Start goal")
	screen.Type("Mend the state")
	screen.Press("C-j")
	screen.Type("and nothing else")
	screen.Press("C-t")
	screen.Type("no")
	screen.Press("Tab", "Enter")
	screen.WaitFor("+ note.txt", "and nothing else")
	screen.Press("Enter")

	screen.WaitFor("The state is mended", "still broken", "1. Approve")
	screen.Send("2")
	screen.WaitFor("With your edit", "My own title", "❯ 1. Approve")
	screen.Press("Enter")
	request := p.Model.WaitHeld(t, "first")
	if !request.Contains("the attached clue") || !request.Contains("Mend the state\nand nothing else") {
		t.Error("the model did not get the objective with its attachment")
	}
	screen.WaitFor("◎ goal 0/1 · iteration 1", "My own title", "^P Pause")

	screen.Press("C-p")
	screen.WaitFor("Paus")
	p.Until("the pause", func() bool { return p.Goal().Phase != protocol.PhaseWorking })
	p.Model.Release("first")
	screen.WaitFor("Paused (user)", "^P Resume")
	screen.Press("C-p")
	screen.WaitFor("◎ goal 1/1 · iteration 2", "Complete (verified)", "^P Restart goal")

	p.Write("state.txt", "broken\n")
	screen.WaitFor("1 file changed since")
	screen.Press("C-p")
	p.Model.WaitHeld(t, "again")
	screen.WaitFor("Esc Stop")
	screen.Press("Escape")
	screen.WaitFor("Paused (interrupted)")

	screen.Press("C-x")
	screen.WaitFor("1. Clear goal")
	screen.Type("1")
	p.Until("the goal to be cleared", func() bool { return p.Goal() == nil })
	screen.Press("C-d")
	screen.WaitExit(0)
}

func TestInterfaceAsksRewindsAndComesBack(t *testing.T) {
	ask := modeltest.Tool("question", modeltest.Args{"question": "Which file?"})
	p := broken(t, ask, mend, modeltest.Step{Text: "It is written.", Stall: "streamed"})
	p.Configure("[permissions]\nmode = \"ask\"\n")
	screen := p.Terminal()
	screen.WaitFor("Goalpost")
	screen.Send("Mend it")
	screen.WaitFor("Which file?", "Type your answer")
	screen.Send("the state file")
	screen.WaitFor("1. Allow")
	screen.Type("1")
	screen.WaitFor("It is written.")
	p.Model.Release("streamed")
	p.Until("the turn's end", func() bool { return !strings.Contains(screen.Screen(), "Esc Stop") })

	screen.Send("!cat state.txt")
	screen.WaitFor("│ mended")
	screen.Type("/rew")
	screen.WaitFor("❯ /rewind")
	screen.Press("Tab", "Enter")
	screen.WaitFor("Revert:", "2. Files only")
	screen.Type("2")
	screen.WaitFor("1 reverted")
	if state := p.Read("state.txt"); state != "broken\n" {
		t.Errorf("state.txt is %q after the rewind", state)
	}
	screen.Press("C-c")
	screen.WaitExit(0)

	p.Terminal().WaitFor("› Mend it", "It is written.")
}

func TestLeavingTheInterfaceStopsOnlyItsOwnGoal(t *testing.T) {
	p := broken(t, done.HeldAt("elsewhere"), done.HeldAt("here"), done.HeldAt("elsewhere again"))
	p.Write(".goalpost/commands/goal.md", "A command with a reserved name")
	owner := p.Start("goal", "Mend", "--check", isMended)
	p.Model.WaitHeld(t, "elsewhere")
	watcher := p.Terminal()
	watcher.WaitFor("◎ goal 0/1 · iteration 1", "rename")
	watcher.Send("/goal status")
	watcher.WaitFor("still broken")
	watcher.Press("C-c")
	watcher.WaitExit(0)
	p.Run("goal", "status").Expect(0, "Working")
	p.Run("goal", "stop").Expect(0)
	owner.Wait().Expect(4)

	screen := p.Terminal()
	screen.WaitFor("Paused (stopped)")
	screen.Send("/goal resume")
	p.Model.WaitHeld(t, "here")
	screen.WaitFor("Esc Stop")
	screen.Press("C-d")
	screen.WaitExit(0)
	screen.WaitFor("Paused (interrupted)")

	// What another process resumes is not this one's, whatever was typed here before.
	screen = p.Terminal()
	screen.WaitFor("Paused (interrupted)")
	screen.Send("/goal status")
	screen.WaitFor("still broken")
	p.Start("goal", "resume")
	p.Model.WaitHeld(t, "elsewhere again")
	screen.WaitFor("Esc Stop")
	screen.Press("C-c")
	screen.WaitExit(0)
	p.Run("goal", "status").Expect(0, "Working")
}

func TestInterfaceKeepsTheDraftInANarrowWindowWithNoColour(t *testing.T) {
	p := broken(t)
	p.Env = append(p.Env, "NO_COLOR=1", "GOALPOST_MODEL=", "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	screen := p.Terminal()
	screen.WaitFor("Goalpost")
	screen.Press("C-g")
	screen.Send("My long objective")
	screen.WaitFor("✗", "Set goal ─", "› My long objective")
	screen.Resize(24, 10)
	screen.WaitFor("── Set goal ────────────\n› My long objective")
	if styled := screen.Styled(); regexp.MustCompile(`\x1b\[[34][0-8]`).MatchString(styled) {
		t.Errorf("colour despite NO_COLOR: %q", styled)
	}
}

func TestCommandLineAsksOnATerminal(t *testing.T) {
	p := broken(t, proposal, proposal, modeltest.Bash("true"), modeltest.Text("BLOCKED: which word?"), mend, done)
	useEditor(t, p, "s/^title/titel/; t; s/^titel.*/title = \"My own title\"/")
	screen := p.Terminal("goal", "Mend the state")
	screen.WaitFor("The state is mended", "[a]pprove")
	screen.Send("r")
	screen.WaitFor("What should change?")
	screen.Send("be stricter")
	p.Model.Wait(t, func(r modeltest.Request) bool { return r.Contains("be stricter") })
	p.Until("the second approval", func() bool { return strings.Count(screen.Screen(), "[a]pprove") == 2 })

	screen.Send("e")
	screen.WaitFor("unknown key, criterion.titel")
	screen.Send("e: mind the title")
	screen.WaitFor("With your edit", "My own title")
	screen.Send("a: keep it short")
	p.Model.Wait(t, func(r modeltest.Request) bool { return r.Contains("mind the title\n\nkeep it short") })
	screen.WaitFor("which word?", "your own answer")
	screen.Send("the word is mended")
	screen.WaitExit(0)
	if title := p.Goal().Criteria[0].Title; title != "My own title" {
		t.Errorf("the locked title is %q", title)
	}

	rewind := p.Terminal("rewind")
	rewind.WaitFor("state.txt", "[f]iles")
	rewind.Send("f")
	rewind.WaitExit(0)
	if state := p.Read("state.txt"); state != "broken\n" {
		t.Errorf("state.txt is %q after the rewind", state)
	}
}

func TestCtrlCAtApprovalLeavesTheGoalToResume(t *testing.T) {
	p := broken(t, proposal)
	screen := p.Terminal("goal", "Mend the state")
	screen.WaitFor("[a]pprove")
	screen.Press("C-c")
	screen.WaitExit(4)

	screen = p.Terminal("goal", "resume")
	screen.WaitFor("The state is mended", "[a]pprove")
	screen.Send("c")
	screen.WaitExit(4)
}

func TestInterfaceEditsReplacesAndBringsBackAGoal(t *testing.T) {
	p := broken(t, proposal, proposal, proposal, proposal)
	useEditor(t, p, "s/The state is mended/My own title/")
	screen := p.Terminal()
	screen.WaitFor("Goalpost")
	screen.Type("/goal Mend @sta")
	screen.WaitFor("❯ state.txt")
	screen.Press("Tab")
	screen.Send("--max-iterations 3")
	screen.WaitFor("1. Approve", "+ state.txt")
	if goal := p.Goal(); goal.Objective != "Mend @state.txt" || goal.Limits.MaxIterations != 3 {
		t.Fatalf("the goal is %q, with %+v", goal.Objective, goal.Limits)
	}

	screen.Send("2")
	screen.WaitFor("With your edit")
	screen.Send("be stricter")
	p.Model.Wait(t, func(r modeltest.Request) bool { return r.Contains("be stricter") && r.Contains("My own title") })
	screen.WaitFor("1. Approve", "The state is mended")

	screen.Send("/goal Something else")
	screen.WaitFor("1. Replace goal", "/goal undo")
	screen.Press("Escape")
	screen.WaitFor("› /goal Something else", "1. Approve")
	screen.Press("Enter")
	screen.WaitFor("1. Replace goal")
	screen.Type("1")
	p.Until("the new goal", func() bool { g := p.Goal(); return g.Objective == "Something else" && g.Pending != nil })
	screen.Send("/goal undo")
	screen.WaitFor("Paused", "· Mend @state.txt")

	screen.Send("/goal edit")
	screen.WaitFor("Edit goal ─")
	screen.Send(" well")
	screen.WaitFor("The objective has changed", "be stricter well") // The rewrite has been added to the objective.
}

func TestGoalEditOpensTheEditor(t *testing.T) {
	p := broken(t, proposal, proposal)
	useEditor(t, p, "s/Mend/Really mend/")
	screen := p.Terminal("goal", "Mend the state")
	screen.WaitFor("[a]pprove")
	screen.Send("c")
	screen.WaitExit(4)

	p.Run("goal", "edit").Expect(2, "give the new objective")
	p.Terminal("goal", "edit").WaitFor("Really mend the state")
	p.Until("the edit", func() bool { return p.Goal().Objective == "Really mend the state" })
}

func TestVerifyAsksForAChecksPermission(t *testing.T) {
	screen := verifiedUnderOtherRules(t).Terminal("goal", "verify")
	screen.WaitFor("grep -q mended", "2. Allow for this session")
	screen.Send("2")
	screen.WaitFor("Everything holds")
	screen.WaitExit(0)
}
