package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/protocol"
)

func (w *window) queue(after, check string) string {
	w.t.Helper()
	return w.startRun(protocol.StartParams{After: after, Checks: []string{check}})
}

func byID(id string) protocol.Target { return protocol.Target{ID: id} }

func TestAChainOfRunsBuildsOnEachResultAndIsAppliedInOrder(t *testing.T) {
	p, w := withRuns(t,
		bash("echo 1 > count; echo mine > local.py").HeldAt("first"), text("Done."),
		bash("grep mine local.py && grep 1 count && echo 2 > count"), text("Done."),
		bash("grep 2 count && echo 3 > count"), text("Done."))
	p.Write(".gitignore", "local.py\n")
	first := w.queue("", "grep 1 count")
	second := w.queue(first[:6], "grep 2 count")
	third := w.queue(second, "grep 3 count")
	equal(t, "after", w.runIs(second, protocol.RunQueued, "its turn, after run "+first).After, first)
	w.runIs(third, protocol.RunQueued, "its turn, after run "+second)
	refused(w, protocol.RunApply, protocol.RunParams{ID: third}, "has not started")
	refused(w, protocol.RunRemove, protocol.RunParams{ID: second}, "run "+third+" is queued behind")

	call(w, protocol.SessionSend, protocol.SendParams{SessionID: second, Text: "Keep it short."})

	p.Model.Release("first")
	equal(t, "proof", w.runIs(third, protocol.RunComplete, "").Goal.Proof, protocol.ProofVerified)
	contains(t, p.Model.WorkerRequests()[2].Text(), "Keep it short.")
	refused(w, protocol.RunApply, protocol.RunParams{ID: third}, "First apply run "+first+", then "+second)
	for i, id := range []string{first, second, third} {
		equal(t, "merged", call(w, protocol.RunApply, protocol.RunParams{ID: id}).Merged, nil)
		equal(t, "count", p.Read("count"), fmt.Sprintln(i+1))
		if i == 0 {
			call(w, protocol.RunRemove, protocol.RunParams{ID: id})
		}
	}
	equal(t, "the ignored file", p.Read("local.py"), "mine\n")
	w.runIs(second, protocol.RunApplied, "")
}

func TestAQueuedRunSaysWhyItWaitsAndStartsWhenThatIsMended(t *testing.T) {
	p, w := withRuns(t, text("BLOCKED: Which word?"), write("one", "x").HeldAt("answered"), text("Done."), write("two", "x"), text("Done."))
	first := w.queue("", "cat one")
	second := w.queue(first, "cat one two")
	w.runIs(second, protocol.RunQueued, "Which word?")

	call(w, protocol.GoalStop, protocol.StopParams{Target: byID(second)})
	w.runIs(second, protocol.RunPaused, "You stopped")
	call(w, protocol.GoalAnswer, protocol.AnswerParams{Target: byID(first), Text: "Any."})
	p.Model.Release("answered")
	worktree := w.runIs(first, protocol.RunComplete, "").Worktree

	// What no check has covered is not a verified result.
	if err := os.WriteFile(filepath.Join(worktree, "one"), []byte("edited"), 0o644); err != nil {
		t.Fatal(err)
	}
	call(w, protocol.GoalResume, protocol.ResumeParams{Target: byID(second)})
	w.runIs(second, protocol.RunQueued, "to be verified again")
	call(w, protocol.GoalVerify, byID(first))
	w.runIs(second, protocol.RunComplete, "")
}

func TestAQueuedRunWhoseForerunnerIsDiscardedSaysSo(t *testing.T) {
	_, w := withRuns(t, text("BLOCKED: Which word?"))
	refused(w, protocol.GoalStart, protocol.StartParams{Objective: "x", After: "nothing"}, `no background run "nothing"`)
	first := w.queue("", "cat one")
	second := w.queue(first, "cat two")
	w.runIs(second, protocol.RunQueued, "Which word?")
	w.runIs(w.queue(second, "cat three"), protocol.RunQueued, "held up")
	call(w, protocol.RunRemove, protocol.RunParams{ID: first, Force: true})
	w.runIs(second, protocol.RunPaused, "which was removed")
}

func TestAQueuedRunThatLostItsProcessSaysSoAndCanBeResumed(t *testing.T) {
	p, w := withRuns(t, write("one", "x").HeldAt("first"), text("Done."), write("two", "x"), text("Done."))
	first := w.queue("", "cat one")
	second := w.queue(first, "cat one two")
	w.runIs(second, protocol.RunQueued, "its turn")
	var pid int
	if !e2e.Poll(func() bool {
		token, _ := os.ReadFile(filepath.Join(p.Home, "runs", second, "waiting"))
		_, err := fmt.Sscan(string(token), &pid)
		return err == nil
	}) {
		t.Fatal("no process waits")
	}
	if process, err := os.FindProcess(pid); err != nil || process.Kill() != nil {
		t.Fatalf("cannot kill process %d: %v", pid, err)
	}
	contains(t, w.runIs(second, protocol.RunPaused, "").Problem, "will not start by itself")

	for range 2 { // the second process takes over from the first
		call(w, protocol.GoalResume, protocol.ResumeParams{Target: byID(second)})
	}
	w.runIs(second, protocol.RunQueued, "its turn")
	p.Model.Release("first")
	w.runIs(second, protocol.RunComplete, "")
}
