package server_test

import (
	"encoding/json"
	"slices"
	"testing"

	"goalpost/protocol"
)

const (
	plainEditor = `{"capabilities":{"window":{"workDoneProgress":true,"showMessage":{}}}}`

	executeCommand = "workspace/executeCommand"
	showMessage    = "window/showMessage"
	showRequest    = "window/showMessageRequest"
	createProgress = "window/workDoneProgress/create"
	progress       = "$/progress"
	diagnostics    = "textDocument/publishDiagnostics"
)

func command(name string, arguments ...string) string {
	params, _ := json.Marshal(map[string]any{"command": "goalpost." + name, "arguments": arguments})
	return string(params)
}

func TestAPlainEditorFollowsAGoalThroughStandardMessages(t *testing.T) {
	check := protocol.CriterionSpec{ID: "made", Title: "It is made", Check: "cat made || { echo 'README.md:1: nothing is made'; false; }"}
	p := newProject(t, propose(check), write("other", "x"), text("Begun."), write("made", "x").HeldAt("mend"), text("Made."))
	c := initialized(t, p, plainEditor)
	c.succeeds(executeCommand, command("start", "Make it."))

	c.respond(c.hears(createProgress, "token"), "null")
	contains(t, string(c.hears(progress, "kind").Params), `"kind":"begin"`, `"cancellable":true`)

	c.respond(c.hears(showRequest, "It is made"), "null")
	c.succeeds(executeCommand, command("answer"))
	c.respond(c.hears(showRequest, "It is made"), `{"title":"Approve"}`)

	failure := c.hears(diagnostics, "nothing is made")
	contains(t, string(failure.Params), `"uri":"file://`+p.Dir+`/README.md"`, `"start":{"line":0,"character":0}`, `"severity":1`)
	c.hears(progress, "goal 0/1 · iteration 2")
	p.Model.Release("mend")

	c.hears(showMessage, "Complete (verified): Make it.")
	c.hears(diagnostics, `"diagnostics":[]`)
	c.hears(progress, `"kind":"end"`)
	contains(t, c.succeeds(executeCommand, command("status")), "Complete (verified)")
	contains(t, c.succeeds(executeCommand, command("report")), "the user approved them")
}

func TestAPlainEditorIsWarnedOfWhatWentUnchecked(t *testing.T) {
	p := newProject(t, write("made", "x"), text("Made."))
	p.Configure("[verify]\nchecks = ['no-such-runner']\n")
	p.Commit()
	c := initialized(t, p, plainEditor)
	c.succeeds(executeCommand, command("start", "Make it.", "grep x made"))
	contains(t, string(c.hears(showMessage, "Complete (partly verified)").Params), `"type":2`, "Make it.\\nNot checked: `no-such-runner`")
	contains(t, c.succeeds(executeCommand, command("check", "HEAD")), "# Not everything could be checked")
}

func TestANewGoalTakesAwayTheDiagnosticsOfAPausedOne(t *testing.T) {
	p := newProject(t, text("Working.").HeldAt("old"), text("Working.").HeldAt("new"))
	c := initialized(t, p, plainEditor)
	c.succeeds(executeCommand, command("start", "Make it.", "echo 'README.md:1: nothing is made'; false"))
	c.hears(diagnostics, "nothing is made")
	p.Model.WaitHeld(t, "old")
	c.succeeds(executeCommand, command("stop"))

	c.succeeds(executeCommand, command("start", "Make another.", "cat another"))
	contains(t, string(c.hears(diagnostics, `"diagnostics":[]`).Params), "/README.md")
}

func TestTheListOfFilesLeavesOutIgnoredOnes(t *testing.T) {
	p := newProject(t)
	p.Write(".gitignore", "build/\n")
	p.Write("build/out.js", "")
	p.Write("src/in.js", "")
	got := call(open(t, p), protocol.ProjectFiles, protocol.Target{})
	if !slices.Equal(got, []string{".gitignore", "README.md", "src/in.js"}) {
		t.Errorf("the files are %q", got)
	}
}

func TestCancellingTheProgressStopsTheGoal(t *testing.T) {
	p := newProject(t, text("Working.").HeldAt("turn"))
	c := initialized(t, p, plainEditor)
	c.succeeds(executeCommand, command("start", "Make it.", "cat made"))
	create := c.hears(createProgress, "token")
	c.respond(create, "null")
	p.Model.WaitHeld(t, "turn")

	c.notify("window/workDoneProgress/cancel", string(create.Params))
	c.hears(showMessage, "Paused (interrupted)")
	c.hears(progress, `"kind":"end"`)
}

func TestAnEditorThatCannotAskIsToldWhatToType(t *testing.T) {
	p := newProject(t, propose(exists("one")), bash("touch one"), text("Made."))
	p.Configure("[permissions]\nmode = \"ask\"\n")
	c := initialized(t, p, `{"capabilities":{}}`)
	c.succeeds(executeCommand, command("start", "Make it."))

	c.hears(showMessage, `goalpost.answer with \"Approve\"`)
	c.succeeds(executeCommand, command("approve"))
	contains(t, string(c.hears(showMessage, "touch one").Params), `\"Allow once\"`)
	contains(t, c.fails(executeCommand, command("answer", "perhaps"), invalidParams), `"Refuse"`)
	c.succeeds(executeCommand, command("answer", "allow once"))

	c.hears(showMessage, "Complete (verified)")
	equal(t, "other standard messages", c.standardMessages(), "")
}

func TestAPlainEditorSeesAnswersAndTheCausesOfErrors(t *testing.T) {
	c := initialized(t, newProject(t, text("It is a project.")), plainEditor)
	contains(t, c.fails(executeCommand, command("nonsense"), invalidParams), "goalpost.start")
	contains(t, c.fails(executeCommand, command("pause", "now"), invalidParams), "no arguments")
	c.fails(executeCommand, `{"command":"goalpost.start","arguments":[{}]}`, invalidParams)
	contains(t, c.succeeds(executeCommand, command("report")), "no report")

	c.succeeds(executeCommand, command("send", "What is this?"))
	c.hears(showMessage, "It is a project.")
	contains(t, c.fails(executeCommand, command("answer", "yes"), requestFailed), "nothing is waiting")
}
