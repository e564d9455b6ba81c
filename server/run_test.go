package server_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/rpc/client"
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
	if err := (server.Process{Environ: os.Environ()}).Work(context.Background(), streams); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(0)
}

func withRuns(t *testing.T, script ...step) (*e2e.Project, *window) {
	p := newProject(t, script...)
	return p, openForRuns(t, p)
}

// openForRuns commits a project and opens a window on it. Its runs are removed when the test ends.
func openForRuns(t *testing.T, p *e2e.Project) *window {
	p.Commit()
	t.Cleanup(func() {
		c := initialized(t, p, drawsGoals)
		for c.succeeds(protocol.RunList.Name, "{}") != "[]" {
			c.succeeds(protocol.RunRemove.Name, `{"force":true}`)
		}
	})
	return open(t, p)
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

func TestAWindowOnARunThatIsDiscardedHearsThatItsFilesAreGone(t *testing.T) {
	p, remover := withRuns(t, write("one", "x"), text("Done."))
	id := remover.startRun(protocol.StartParams{Checks: []string{"cat one"}})
	remover.runIs(id, protocol.RunComplete, "")
	own, other := initialized(t, p, drawsGoals), initialized(t, p, drawsGoals)
	for _, c := range []*peer{own, other} {
		c.succeeds(protocol.SessionOpen.Name, `{"id":"`+id+`"}`)
	}
	own.succeeds(protocol.RunRemove.Name, `{"force":true}`)
	for _, c := range []*peer{own, other} {
		c.hears(protocol.SessionDidAddItem.Name, "was removed, with its files")
		c.hears(protocol.GoalDidChange.Name, `"goal":null`)
		c.hears(protocol.SessionDidChange.Name, `"unverifiedFiles":[]`)
		for _, f := range c.unread {
			equal(t, "says that the files are kept", strings.Contains(string(f.Params), "are kept"), false)
		}
	}
	contains(t, other.fails(protocol.SessionSend.Name, `{"sessionId":"`+id+`","text":"Hello."}`, int(protocol.CodeFailed)), "was removed")
}

func TestAnApplyVerifiesTheMergedFiles(t *testing.T) {
	p, w := withRuns(t, write("one", "x"), text("Done."), text("I see."))
	id := w.startRun(protocol.StartParams{Checks: []string{"cat one && grep project README.md"}})
	w.runIs(id, protocol.RunComplete, "")
	p.Write("README.md", "Something else.\n")
	applied := call(w, protocol.RunApply, protocol.RunParams{ID: id})
	equal(t, "broken", applied.Merged.Broken, true)
	contains(t, applied.Merged.Text, "does not hold on the merged files", "grep project")
	equal(t, "the files", p.Read("one")+p.Read("README.md"), "xSomething else.\n")
	equal(t, "told early", slices.ContainsFunc(w.Take(), func(e client.Event) bool { return e.Method == protocol.RunDidApply.Name }), true)

	p.Write("README.md", "Another project.\n")
	equal(t, "mended", *call(w, protocol.RunApply, protocol.RunParams{ID: id}).Merged,
		protocol.MergeCheck{OK: true, Text: "Verified on the merged files: the goal's checks pass, and nothing broke."})
}

func TestAppliedFilesAreUnverifiedOnlyIfNoCheckHasPassedOnThem(t *testing.T) {
	for mine, want := range map[string][]string{"": nil, "harmless.go": nil, "harmful.go": {"one.go"}} {
		t.Run(mine, func(t *testing.T) {
			p, w := withRuns(t, write("one.go", "x"), text("Done."))
			w.runIs(w.startRun(protocol.StartParams{Checks: []string{"cat one.go && ! test -e harmful.go"}}), protocol.RunComplete, "")
			if mine != "" {
				p.Write(mine, "x")
			}
			w.session = call(w, protocol.RunApply, protocol.RunParams{}).SessionID
			same(t, "unverified", call(w, protocol.SessionOpen, w.target()).UnverifiedFiles, want...)
			w.rewind(protocol.RewindParams{Files: true})
			same(t, "after the undo", call(w, protocol.SessionOpen, w.target()).UnverifiedFiles)
		})
	}
}

func TestAnApplyFindsWhatTheMergeBreaksInTheSuite(t *testing.T) {
	p := newProject(t, write("one", "x"), text("Done."))
	p.Configure("[verify]\nchecks = ['! { test -e one && test -e mine; }']\n")
	w := openForRuns(t, p)
	w.runIs(w.startRun(protocol.StartParams{Checks: []string{"cat one"}}), protocol.RunComplete, "")
	p.Write("mine", "x")
	contains(t, call(w, protocol.RunApply, protocol.RunParams{}).Merged.Text, "the suite has new failures")
}

func TestTheConversationsAfterAnApplyKnowOfTheRun(t *testing.T) {
	p, w := withRuns(t, text("Hello."), write("one", "x"), text("I chose an x."), text("Yes."), text("Yes."), text("Yes."), text("No."))
	open := w.say("Hello.").SessionID
	w.idle()
	id := w.startRun(protocol.StartParams{Checks: []string{"cat one"}})
	w.runIs(id, protocol.RunComplete, "")
	applied := call(w, protocol.RunApply, protocol.RunParams{ID: id, SessionID: open})
	equal(t, "merged", applied.Merged, nil)
	call(w, protocol.RunRemove, protocol.RunParams{ID: id})
	for i, session := range []string{"", applied.SessionID, open} {
		w.session = session
		w.say("What changed?")
		w.idle()
		contains(t, p.Model.WorkerRequests()[3+i].Text(), "applied background run "+id, "Make the files.", "added one", "Complete (verified)")
	}
	w.session = ""
	w.say("And now?")
	w.idle()
	equal(t, "a later conversation is told", p.Model.WorkerRequests()[6].Contains("background run"), false)
}

func TestApproveLetsARunLockItsCriteria(t *testing.T) {
	_, w := withRuns(t, propose(exists("one")), write("one", "x"), text("Done."))
	refused(w, protocol.GoalStart, protocol.StartParams{Objective: "Make it.", Approve: true}, "only a background goal")
	run := w.runIs(w.startRun(protocol.StartParams{Approve: true}), protocol.RunComplete, "")
	equal(t, "proof", run.Goal.Proof, protocol.ProofVerified)
}

func TestASlashGoalTakesApproveAndAfter(t *testing.T) {
	p, w := withRuns(t, propose(exists("one")).HeldAt("first"), write("one", "x"), text("Done."), write("two", "x"), text("Done."))
	newest := func() string { return call(w, protocol.RunList, protocol.None{})[0].ID }
	contains(t, w.say("/goal --bg --approve Make one.").Reply, "Running in the background. Follow")
	contains(t, w.say("/goal Make two. --check 'cat one two' --after "+newest()).Reply, "Queued behind run")
	p.Model.Release("first")
	w.runIs(newest(), protocol.RunComplete, "")
}

func TestTheServerAnswersWhileARunIsVerified(t *testing.T) {
	p, w := withRuns(t, write("one", "x"), text("Done."))
	id := w.startRun(protocol.StartParams{Checks: []string{"cat one"}})
	w.runIs(id, protocol.RunComplete, "")
	p.Configure("[permissions]\nask = ['bash(cat *)']\n")
	w.session = id
	verified := make(chan error, 1)
	go func() {
		_, err := try(w, protocol.GoalVerify, w.target())
		verified <- err
	}()
	w.choose("once")
	expect.OK(t, <-verified)
}
