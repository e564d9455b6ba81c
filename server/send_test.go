package server_test

import (
	"testing"

	"goalpost/protocol"
)

func (w *window) sayRefused(text, want string) {
	w.t.Helper()
	refused(w, protocol.SessionSend, protocol.SendParams{SessionID: w.session, Text: text}, want)
}

func TestASlashGoalTakesFlagsAndIsDroppedOnlyOnPurpose(t *testing.T) {
	p := newProject(t, bash("true"), text("Tried."), bash("true"), text("Tried again."), done)
	w := openWith(t, p, protocol.Options{Confirms: true})
	w.sayRefused("/goal edit Make a", "no goal to edit")
	w.say("/goal Make a --check 'cat a' --max-iterations 1 --attach README.md")
	goal := w.ends("iteration_limit")
	same(t, "the goal", []string{goal.Objective, goal.Criteria[0].Check, goal.Attachments[0].Name}, "Make a", "cat a", "README.md")
	w.say("/goal resume --max-iterations 1 --max-tokens 900000")
	equal(t, "the limit", w.ends("iteration_limit").Limits.MaxTokens, 900000)

	w.say("/goal pause please")
	w.sayRefused("/goal pause until I am back", "did you mean /goal pause")
	w.sayRefused("/goal Make b --attach missing.txt", "missing.txt")
	equal(t, "the objective to edit", w.say("/goal edit").EditObjective, "Make a")
	contains(t, w.say("/goal clear").Confirm, "Clear the goal “Make a”?", "/goal undo")
	contains(t, w.say("/goal Make b").Confirm, "Replace the goal")
	equal(t, "the goal", w.idle().Metadata.Goal.ID, goal.ID)

	call(w, protocol.SessionSend, protocol.SendParams{SessionID: w.session, Text: "/goal Make b --verify report", Confirmed: true})
	w.ends("reported")
	w.say("/goal undo")
	equal(t, "the goal", w.idle().Metadata.Goal.ID, goal.ID)
	w.say("/goal edit Make a and c")
	edited := call(w, protocol.GoalGet, w.target())
	same(t, "the goal", []string{edited.ID, edited.Objective}, goal.ID, "Make a and c")
}

func TestModelSwitchesOneSessionAndIsRemembered(t *testing.T) {
	p := newProject(t, text("One."), text("Two."), text("Three."), text("Four."), done)
	answeredBy := func(w *window, message, want string) {
		t.Helper()
		w.say(message)
		w.idle()
		requests := p.Model.Requests()
		equal(t, "the model", requests[len(requests)-1].Model, want)
	}
	w := open(t, p)
	contains(t, w.say("/model").Reply, "This conversation uses openai/")
	w.sayRefused("/model nowhere/x", "nowhere")
	contains(t, w.say("/model openai/chosen").Reply, "uses openai/chosen.")
	w.sayRefused("/model --agent missing", "missing")
	equal(t, "the session's model", w.idle().Worker.Model, "openai/chosen")
	answeredBy(w, "Hello", "chosen")
	w.close()

	later := open(t, p)
	later.session = w.session
	answeredBy(later, "Again", "chosen")
	later.close()

	flagged := openWith(t, p, protocol.Options{Model: "openai/flag"})
	flagged.session = w.session
	answeredBy(flagged, "Again", "flag")
	flagged.say("/model openai/last")
	answeredBy(flagged, "Again", "last")
	answeredBy(flagged, "/goal Do it --verify report --model openai/goal", "goal")
	flagged.session = ""
	contains(t, flagged.say("/model").Reply, "uses openai/flag.")
}

func TestCompactReplacesTheContextWithASummary(t *testing.T) {
	p := newProject(t, text("A long-winded answer."), text("Fine."))
	w := open(t, p)
	w.sayRefused("/compact", "no conversation")
	w.say("Explain")
	w.say("/compact") // It waits for the turn.
	w.idle()
	w.say("/compact")
	w.say("Go on")
	w.idle()
	contains(t, w.transcript(), "was compacted", "nothing to compact", "Fine.")
	requests := p.Model.Requests()
	last := requests[len(requests)-1]
	equal(t, "the old answer is sent", last.Contains("long-winded"), false)
	equal(t, "the summary is sent", last.Contains("<summary>"), true)
}

func TestABackgroundSlashGoalTakesTheSessionsModelAndFlags(t *testing.T) {
	p := newProject(t, done)
	p.Commit()
	w := open(t, p)
	w.say("/model openai/chosen")
	contains(t, w.say("/goal Make it --bg --verify report --max-iterations 2").Reply, "Running in the background")
	w.say("/runs attach")
	w.until("the run is complete", func(s *protocol.Session) bool { return !s.Busy && s.Metadata.Goal.Proof != "" })
	goal := call(w, protocol.GoalGet, w.target())
	equal(t, "the worker", goal.Worker, "openai/chosen")
	equal(t, "the limit", goal.Limits.MaxIterations, 2)
	w.sayRefused("/model openai/other", "a background run keeps its worker")
}
