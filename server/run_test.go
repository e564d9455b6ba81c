package server_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/protocol"
	"goalpost/server"
)

// workArgument makes the test binary the process of a background run.
const workArgument = "work-on-a-run"

func work() {
	streams := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	if err := server.Work(context.Background(), streams, server.Options{Environ: os.Environ()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(0)
}

// withRuns returns a committed project and a window on it. Its runs are removed when the test ends.
func withRuns(t *testing.T, script ...step) (*e2e.Project, *window) {
	p := newProject(t, script...)
	p.Commit()
	t.Cleanup(func() {
		c := initialized(t, p, drawsGoals)
		for c.succeeds(protocol.RunList.Name, "{}") != "[]" {
			c.succeeds(protocol.RunRemove.Name, `{"force":true}`)
		}
	})
	return p, open(t, p)
}

func (w *window) startRun(params protocol.StartParams) string {
	w.t.Helper()
	params.Objective, params.Background = "Make the files.", true
	return call(w, protocol.GoalStart, params).ID
}

// runIs waits until a run is in a state, and its goal's reason, if any, holds the text.
func (w *window) runIs(id string, state protocol.RunState, text string) (found protocol.Run) {
	w.t.Helper()
	if !e2e.Poll(func() bool {
		for _, run := range call(w, protocol.RunList, protocol.None{}) {
			if run.ID == id {
				found = run
			}
		}
		return found.State == state && strings.Contains(fmt.Sprint(found.Goal.Reason), text)
	}) {
		w.t.Fatalf("run %s is %s, not %s with %q: %v", id, found.State, state, text, found.Goal.Reason)
	}
	return found
}

func TestASecondApplyKeepsTheWayToUndoTheFirst(t *testing.T) {
	p, w := withRuns(t, write("one", "x"), text("Done."))
	id := w.startRun(protocol.StartParams{Checks: []string{"cat one"}})
	w.runIs(id, protocol.RunComplete, "")
	first := call(w, protocol.RunApply, protocol.RunParams{ID: id})
	second := call(open(t, p), protocol.RunApply, protocol.RunParams{ID: id})
	equal(t, "already", [2]bool{first.Already, second.Already}, [2]bool{false, true})
	equal(t, "the session that undoes it", second.SessionID, first.SessionID)

	w.session = second.SessionID
	w.rewind(protocol.RewindParams{CheckpointParams: checkpoint(1)})
	equal(t, "the file", p.Read("one"), "")
}

func TestAConflictListsItsFilesForAClient(t *testing.T) {
	p, w := withRuns(t, write("one", "run"), text("Done."))
	run := w.runIs(w.startRun(protocol.StartParams{Checks: []string{"cat one"}}), protocol.RunComplete, "")
	p.Write("one", "user")
	c := initialized(t, p, drawsGoals)
	refusal := c.answer(c.request(protocol.RunApply.Name, "{}"))
	contains(t, string(refusal.Error.Data), `"root":"`+run.Worktree+`"`, `"files":[{"path":"one","cause":"changed both`)
}

func TestARunHasDiagnosticsOnlyWhileItIsOpened(t *testing.T) {
	p, _ := withRuns(t, text("Working.").HeldAt("turn"))
	c := initialized(t, p, drawsGoals)
	c.succeeds(protocol.GoalStart.Name, `{"objective":"Make it.","background":true,"checks":["echo 'README.md:1: unmade'; false"]}`)
	c.hears(protocol.GoalDidChange.Name, `"message":"unmade"`)
	id := call(open(t, p), protocol.RunList, protocol.None{})[0].ID
	c.succeeds(protocol.RunList.Name, "{}") // whatever came with that change has arrived
	for _, f := range c.unread {
		equal(t, "diagnostics before attaching", f.Method == diagnostics, false)
	}
	c.succeeds(protocol.SessionOpen.Name, `{"id":"`+id+`"}`)
	c.hears(diagnostics, "unmade")
	c.succeeds(protocol.SessionClose.Name, `{"id":"`+id+`"}`)
	c.hears(diagnostics, `"diagnostics":[]`)
}
