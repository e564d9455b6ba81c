package server_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

func (w *window) rewind(params protocol.RewindParams) protocol.RewindPreview {
	w.t.Helper()
	params.Target = w.target()
	return call(w, protocol.CheckpointRewind, params)
}

func checkpoint(number int) protocol.CheckpointParams {
	return protocol.CheckpointParams{Number: number}
}

var undo = protocol.RewindParams{CheckpointParams: protocol.CheckpointParams{Undo: true}}

func TestARewindKeepsTheUsersFilesAndCanBeUndone(t *testing.T) {
	p := newProject(t, write("a", "agent"), bash("mv moved elsewhere && rm deleted").HeldAt("thinking"), text("Changed."))
	for _, name := range []string{"a", "b", "during", "moved", "deleted"} {
		p.Write(name, "old\r\n")
	}
	w := open(t, p)
	w.say("Change things.")
	p.Model.WaitHeld(t, "thinking")
	p.Until("the agent's edit is recorded", func() bool { return len(call(w, protocol.SessionOpen, w.target()).UnverifiedFiles) == 1 })
	w.say("/rewind") // a preview waits for the agent's changes to be recorded
	p.Write("during", "user, while the model was thinking")
	p.Model.Release("thinking")
	w.idle()
	p.Write("b", "user")
	p.Write("c", "user")
	files := func() []string {
		return []string{p.Read("a"), p.Read("b"), p.Read("c"), p.Read("moved"), p.Read("elsewhere"), p.Read("deleted")}
	}
	before := files()

	list := call(w, protocol.CheckpointList, w.target())
	equal(t, "checkpoints", len(list), 1)
	equal(t, "files that differ", list[0].ChangedFiles, 7)
	preview := w.say("/rewind 1").Rewind
	same(t, "revert", preview.Revert, "a")
	same(t, "remove", preview.Remove, "elsewhere")
	same(t, "restore", preview.Restore, "deleted", "moved")
	same(t, "the user's", preview.UserFiles, "b", "c", "during")
	same(t, "after the preview", files(), before...)
	old := call(w, protocol.CheckpointRead, protocol.ReadParams{Tree: preview.Tree, Path: "a"})
	equal(t, "stored content", string(old.Data), "old\r\n")

	w.rewind(protocol.RewindParams{Files: true})
	same(t, "after the rewind", files(), "old\r\n", "user", "user", "old\r\n", "", "old\r\n")
	w.rewind(undo)
	same(t, "after the undo", files(), before...)

	w.rewind(protocol.RewindParams{CheckpointParams: checkpoint(1), Files: true, Include: []string{"c"}})
	same(t, "with c chosen", files(), "old\r\n", "user", "", "old\r\n", "", "old\r\n")
	p.Write("a", "user, after the rewind")
	same(t, "the user's at the undo", w.rewind(undo).UserFiles, "a")
	equal(t, "c", p.Read("c"), "user")
}

func TestTheUsersFileIsKeptWhateverItsName(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes names that are not UTF-8")
	}
	p := newProject(t, write("a", ""), text("One."), write("b", ""), text("Two."))
	w := open(t, p)
	w.say("One.")
	w.idle()
	p.Write("caf\xe9\xe9", "user")
	w.say("Two.")
	w.idle()
	same(t, "removed", w.rewind(protocol.RewindParams{CheckpointParams: checkpoint(1)}).Remove, "a", "b")
	equal(t, "the user's file", p.Read("caf\xe9\xe9"), "user")
}

func TestRewindingTheConversationBringsBackItsFrame(t *testing.T) {
	p := newJudgedProject(t, modeltest.Script{
		Steps: steps{write("a.md", "1"), text("First answer."), write("a.md", "2"), text("Second answer."), text("Third answer.")},
		Rules: []modeltest.Rule{
			modeltest.When("Question task.frame", ruling("new_task", "Write."), ruling("constraint", "", "No tabs."), ruling("nothing", "")),
		},
	})
	w := open(t, p)
	w.say("First message.")
	w.idle()
	w.say("No tabs.")
	equal(t, "constraints", len(w.idle().Frame.Constraints), 1)
	other := open(t, p)
	branch := other.idle().Branch

	w.rewind(protocol.RewindParams{CheckpointParams: checkpoint(2), Conversation: true})
	equal(t, "the file", p.Read("a.md"), "2")
	equal(t, "constraints after the rewind", len(w.idle().Frame.Constraints), 0)
	other.until("the other window sees the new branch", func(s *protocol.Session) bool { return s.Branch != branch })
	w.say("Third message.")
	w.idle()
	last := p.Model.WorkerRequests()[4]
	contains(t, last.Text(), "First answer.", "kept the files")
	equal(t, "the model sees the rewound turn", last.Contains("No tabs."), false)

	w.rewind(undo)
	equal(t, "constraints after the undo", len(w.idle().Frame.Constraints), 1)
	contains(t, w.transcript(), "Second answer.")
}

func TestAForkHasItsOwnPausedGoal(t *testing.T) {
	p := newProject(t, bash("echo shared history | tee begun"), text("").HeldAt("working"), write("one", ""), text("Done."))
	p.Write("notes.txt", "A note.")
	w := open(t, p)
	original := w.start(protocol.StartParams{Checks: []string{"cat one"}, Attachments: []protocol.Upload{{Path: "notes.txt"}}})
	p.Model.WaitHeld(t, "working")

	w.say("/fork")
	forked := w.ends("restart")
	contains(t, forked.Reason.Text, "fork's copy")
	if forked.ID == original.ID || forked.Objective != original.Objective || len(w.idle().Frame.Items) != 1 {
		t.Fatalf("the fork has %+v", forked)
	}
	refused(w, protocol.GoalResume, protocol.ResumeParams{Target: w.target()}, "already active")
	refused(w, protocol.CheckpointRewind, protocol.RewindParams{CheckpointParams: protocol.CheckpointParams{Target: w.target()}},
		"at work on these files")
	call(w, protocol.GoalClear, protocol.Target{ID: original.ID})
	w.resume()
	w.ends("verified")
	contains(t, p.Model.WorkerRequests()[2].Text(), "shared history")
	if _, err := os.Stat(forked.Attachments[0].Path); err != nil {
		t.Error(err)
	}
}

func TestUnsavedTextIsLeftAlone(t *testing.T) {
	p := newProject(t, write("a", "agent"), text("Done."), write("a", "again"), text("It is open."))
	p.Write("a", "old")
	w := open(t, p)
	w.say("Change a.")
	w.idle()
	if err := wire.NewConn(w.conn).Notify(t.Context(), protocol.EditorDidChangeUnsaved.Name,
		protocol.UnsavedParams{Paths: []string{filepath.Join(p.Dir, "a")}}); err != nil {
		t.Fatal(err)
	}
	w.say("Again.")
	w.idle()
	contains(t, p.Model.WorkerRequests()[3].LastResult, "unsaved changes")
	contains(t, w.rewind(protocol.RewindParams{CheckpointParams: checkpoint(1)}).Skipped[0].Cause, "unsaved")
	equal(t, "the file", p.Read("a"), "agent")
}

func TestAHomeFolderIsRefused(t *testing.T) {
	p := newProject(t)
	p.Env = append(p.Env, "HOME="+p.Dir)
	refused(open(t, p), protocol.GoalStart, protocol.StartParams{Objective: "x"}, "home")
}

func TestAQuestionDoesNotHideTheCheckpointsBeforeIt(t *testing.T) {
	w := open(t, newProject(t, write("a", "1"), text("Written."), text("I wrote a.")))
	w.say("Write it.")
	w.idle()
	w.session = ""
	w.say("What changed?")
	w.idle()
	equal(t, "its own checkpoints", len(call(w, protocol.CheckpointList, w.target())), 0)
	same(t, "to remove", call(w, protocol.CheckpointPreview, protocol.CheckpointParams{}).Remove, "a")
}
