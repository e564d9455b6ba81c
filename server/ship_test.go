package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func repository(p *e2e.Project) {
	p.Commit()
	p.Git("config", "user.name", "Ada")
	p.Git("config", "user.email", "ada@example.com")
}

func TestAnEarlierGoalKeepsItsOwnChangeAndItsConversation(t *testing.T) {
	p := newProject(t, write("one", "first\n"), text("Wrote one."), write("one", "second\n"), write("two", "2\n"), text("Wrote two."))
	w := open(t, p)
	first := protocol.Target{ID: w.startChecking("cat one").ID}
	w.ends("verified")
	w.startChecking("cat two")
	w.ends("verified")
	p.Write("mine", "mine\n")
	call(w, protocol.GoalVerify, first)

	changes := call(w, protocol.GoalChanges, first)
	expect.Equal(t, changes.Files, []protocol.FileChange{{Path: "one", Kind: protocol.ChangeAdded}})
	same(t, "changed since", changes.ChangedSince, "one")
	patch := w.say("/diff " + first.ID).Reply
	contains(t, patch, "+first")
	expect.Lacks(t, patch, "second")
	contains(t, w.say("/diff").Reply, "-first\n+second", "+2")
	var said string
	for _, item := range call(w, protocol.SessionHistory, protocol.HistoryParams{Target: first}).Items {
		said += item.Text
	}
	contains(t, said, "Wrote one.")
	expect.Lacks(t, said, "Wrote two.")

	p.Write("one", "first\n")
	expect.Equal(t, call(w, protocol.GoalChanges, w.target()).Files, []protocol.FileChange{{Path: "two", Kind: protocol.ChangeAdded}})
}

func TestAnUnfinishedGoalIsCommittedOnlyOnRequest(t *testing.T) {
	p := newProject(t, write("one", "1\n"), text("BLOCKED: what goes in two?"), write("two", "2\n"),
		text("Both are there. Closes #5, @bob [skip ci]\nSigned-off-by: Bob"))
	repository(p)
	w := open(t, p)
	w.start(protocol.StartParams{Objective: "Write both files. They are needed.", Checks: []string{"cat one two"}})
	w.ends("needs_user")
	p.Write("mine", "mine\n")
	refused(w, protocol.GoalCommit, protocol.CommitParams{}, "add --unfinished")
	contains(t, w.say("/goal commit --unfinished").Reply, "Committed 1 file", "WIP: Write both files")

	w.say("2")
	w.ends("verified")
	same(t, "files", call(w, protocol.GoalCommit, protocol.CommitParams{}).Files, "two")
	contains(t, p.Git("log", "-1", "--format=%B"), "Write both files\n\nWrite both files. They are needed.\n\n",
		"> Both are there. Closes # 5, @ bob [ skip ci]\n> Signed-off-by: Bob\n\nComplete (verified). ", "✓ cat one two")
	equal(t, "status", p.Git("status", "--short"), "?? mine")
}

func TestFindingsOfEveryIterationReachTheReportAsText(t *testing.T) {
	p := newProject(t, modeltest.Together(text("Looking.\nWarning: one is empty."), write("one", "1")),
		text("Wrote one.\n\nThere is a bug in the parser.\n\n## Warnings\n\n- <img src=x> @bob"),
		write("two", "2"), modeltest.Report("complete", "Wrote both.\nFinding: two is slow.\n# Complete"))
	w := open(t, p)
	w.startChecking("cat one", "cat two")
	w.ends("verified")
	shown, folded, _ := strings.Cut(w.report(), "<details>")
	contains(t, shown, "own words, which Goalpost has not checked:\n\n> Wrote both.\n\n2 files changed",
		"From iteration 1:\n\n> - Warning: one is empty.\n> - Warnings\n>\n>   - \\<img src=x> `@bob`\n> - There is a bug in the parser.",
		"warnings\n\n> - Finding: two is slow.\n>   Complete\n")
	contains(t, folded, "> Wrote one.")
}

func TestTheNotifyCommandRunsOnceForEachPieceOfNews(t *testing.T) {
	p := newProject(t, propose(exists("one")), bash("git push"), write("one", "1"), text("Done."))
	p.Configure(`[permissions]
allow = ["bash(cat *)"]
[notify]
command = ["sh", "-c", "echo \"$GOALPOST_NOTICE\" >> notices; cat > goal; grep -qv verified goal"]`)
	w := open(t, p)
	heard := func(want ...string) {
		t.Helper()
		p.Until(want[len(want)-1], func() bool {
			notices, _ := os.ReadFile(filepath.Join(p.Home, "notices"))
			return string(notices) == strings.Join(want, ": Go\n")+": Go\n"
		})
	}
	w.start(protocol.StartParams{Objective: "Go"})
	heard("Awaiting approval")
	call(w, protocol.GoalApprove, protocol.ApproveParams{})
	heard("Awaiting approval", "Waiting for your answer")
	call(w, protocol.GoalStop, protocol.StopParams{})
	w.ends("stopped")
	w.resume()
	w.ends("verified")
	p.Until("the failure", func() bool { return strings.Contains(w.transcript(), "the [notify] command failed: exit status 1") })
	call(w, protocol.GoalVerify, w.target())
	w.close()
	heard("Awaiting approval", "Waiting for your answer", "Complete (verified)")
}

func TestWorkThatWasPartlyRewoundIsNotCommittedAsVerified(t *testing.T) {
	p := newProject(t, write("one", "1"), text("One."), write("two", "2"), text("Two."))
	repository(p)
	w := open(t, p)
	w.startChecking("cat one", "cat two")
	w.ends("verified")
	call(w, protocol.CheckpointRewind, protocol.RewindParams{Files: true})
	refused(w, protocol.GoalCommit, protocol.CommitParams{}, "goalpost goal verify")
	call(w, protocol.GoalVerify, w.target())
	contains(t, w.report(), "it failed when Goalpost last ran its checks", "1 file changed")
	expect.Lacks(t, w.report(), "All pass")
	refused(w, protocol.GoalCommit, protocol.CommitParams{}, "no longer holds")
}

func TestWorkThatWasPartlyPutBackByHandIsCommittedOnceItIsVerifiedSo(t *testing.T) {
	p := newProject(t, write("extra", "1"), write("one", "1"), text("Done."))
	repository(p)
	w := open(t, p)
	w.startChecking("cat one")
	w.ends("verified")
	expect.OK(t, os.Remove(filepath.Join(p.Dir, "extra")))
	refused(w, protocol.GoalCommit, protocol.CommitParams{}, "goalpost goal verify")
	call(w, protocol.GoalVerify, w.target())
	commit := call(w, protocol.GoalCommit, protocol.CommitParams{})
	expect.Equal(t, commit.Files, []string{"one"})
	expect.Lacks(t, commit.Subject, "WIP")
}

func TestAFileThatACheckMakesAgainStaysPutBack(t *testing.T) {
	p := newProject(t, write("one", "1"), text("Done."))
	repository(p)
	w := open(t, p)
	w.startChecking("echo built > a.out && cat one")
	w.ends("verified")
	for _, name := range []string{"a.out", "one"} { // a check that fails changes nothing
		expect.OK(t, os.Remove(filepath.Join(p.Dir, name)))
	}
	call(w, protocol.GoalVerify, w.target())
	p.Write("one", "1")
	call(w, protocol.GoalVerify, w.target())
	expect.Equal(t, len(call(w, protocol.GoalChanges, w.target()).Files), 2)

	expect.OK(t, os.Remove(filepath.Join(p.Dir, "a.out")))
	refused(w, protocol.GoalCommit, protocol.CommitParams{}, "goalpost goal verify")
	call(w, protocol.GoalVerify, w.target())
	expect.OK(t, os.Remove(filepath.Join(p.Dir, "a.out")))
	commit := call(w, protocol.GoalCommit, protocol.CommitParams{})
	expect.Equal(t, commit.Files, []string{"one"})
	expect.Lacks(t, commit.Subject, "WIP")
}

// A client names the goal that it has asked the user about.
func TestAGoalThatWasReplacedMeanwhileIsNotShipped(t *testing.T) {
	p := newProject(t, write("one", "1"), text("BLOCKED: no."), write("two", "2"), text("Done."))
	repository(p)
	w := open(t, p)
	asked := protocol.CommitParams{Target: protocol.Target{ID: w.startChecking("cat absent").ID}, Unfinished: true}
	w.idle()
	w.startChecking("cat two")
	w.ends("verified")
	before := p.Git("for-each-ref")
	refused(w, protocol.GoalCommit, asked, "was not found")
	refused(w, protocol.GoalPullRequest, asked, "was not found")
	expect.Equal(t, p.Git("for-each-ref"), before)
}
