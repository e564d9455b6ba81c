package server_test

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

func TestAGoalThatComesBackHasItsOpenToDos(t *testing.T) {
	for name, leave := range map[string]func(*window){
		"cleared":  func(w *window) { call(w, protocol.GoalClear, w.target()); call(w, protocol.GoalUndo, w.target()) },
		"replaced": func(w *window) { w.startChecking("cat other"); w.idle(); call(w, protocol.GoalUndo, w.target()) },
		"forked while left": func(w *window) {
			w.say("Explain the README.")
			w.idle()
			w.say("/fork")
			w.resume()
		},
		"left for another task": func(w *window) {
			w.say("Explain the README.")
			equal(w.t, "the task meanwhile", w.idle().Frame.Goal, "Explain the README.")
			w.resume()
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate(t)
			todo := modeltest.Tool("todo", modeltest.Args{"items": []any{modeltest.Args{"title": "Update the docs"}}})
			p := newJudgedProject(t, modeltest.Script{
				Steps: steps{todo, bash(g.command())}, Loop: steps{text("BLOCKED: no.")}, Rules: sortsAs("new_task"),
			})
			w := open(t, p)
			w.startChecking("cat one")
			g.await(p)
			call(w, protocol.GoalStop, protocol.StopParams{Target: w.target()})
			leave(w)
			frame := w.idle().Frame
			equal(t, "the task", frame.Goal, "Make the files.")
			equal(t, "the last item", frame.Items[len(frame.Items)-1],
				protocol.FrameItem{ID: "t1", Title: "Update the docs", State: protocol.FrameItemOpen})
		})
	}
}

func TestAMessageThatWaitsOutlivesARewind(t *testing.T) {
	p, w, _ := working(t, sortsAs("subgoal"), write("one", ""), done)
	w.say("Use tabs.")
	p.Until("the goal has heard it", func() bool { return call(w, protocol.SessionOpen, w.target()).Frame.Subgoal != "" })
	w.rewind(protocol.RewindParams{})
	same(t, "waiting", w.waiting(), "Use tabs.")
	w = w.reloaded(p)
	w.resume()
	w.ends("verified")
	same(t, "waiting", w.waiting())
	equal(t, "times shown", strings.Count(w.transcript(), "user: Use tabs."), 1)
	equal(t, "times sorted", asked(p, "task.frame"), 1)
	equal(t, "times heard", heard(p, "Use tabs."), 1)
}

// A background command can ask to reach a host while its session is not busy.
func TestAPromptDoesNotOutliveItsProcess(t *testing.T) {
	p := newProject(t, text("Hello."))
	w := open(t, p)
	w.say("Hello.")
	w.idle()
	w = w.reloaded(p)
	stored, err := store.Home(p.Home).LoadSession(w.session)
	expect.OK(t, err)
	stored.Live.Prompts = []protocol.Prompt{{ID: "lost", Kind: protocol.PromptPermission, Choices: []protocol.Choice{{ID: "refuse"}}}}
	expect.OK(t, store.Home(p.Home).SaveSession(stored))

	equal(t, "prompts", len(w.idle().Prompts), 0)
	refused(w, protocol.SessionAnswer, protocol.AnswerParams{Target: w.target(), PromptID: "lost", Choice: "refuse"}, "no longer open")
}
