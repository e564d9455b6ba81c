//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestAMovedHomeKeepsItsGoalsAndRuns(t *testing.T) {
	t.Parallel()
	p := broken(t, modeltest.Write("run.txt", "run\n"), done, modeltest.Write("tried.txt", "tried\n"), done)
	p.Write("hint.txt", "The state must say mended.\n")
	p.Commit()
	run := p.Run("goal", "--bg", "Write two files", "--check", "test -f run.txt -a -f more.txt", "--max-iterations", "1").Expect(0).LastLine()
	p.Run("attach", run)
	p.Run("goal", "Mend the state", "--check", isMended, "--attach", "hint.txt", "--max-iterations", "1").Expect(4)

	moved := filepath.Join(filepath.Dir(p.Home), "moved")
	expect.OK(t, os.Rename(p.Home, moved))
	p.Env = append(p.Env, "GOALPOST_HOME="+moved)

	s := serve(t, p)
	attachments := p.Goal().Attachments
	for _, item := range call(s, protocol.SessionHistory, protocol.HistoryParams{}).Items {
		attachments = append(attachments, item.Attachments...)
	}
	s.shutDown()
	expect.Equal(t, len(attachments), 2)
	for _, attachment := range attachments {
		expect.Equal(t, readFile(t, attachment.Path), p.Read("hint.txt"))
	}
	p.Run("rewind", "--files", "--yes").Expect(0, "1 removed")
	p.Model.Append(modeltest.Write("state.txt", "mended\n"), done)
	p.Run("goal", "resume").Expect(0, "verified")

	p.Model.Append(modeltest.Write("more.txt", "more\n"), done)
	p.Run("runs", "resume", run).Expect(0)
	p.Run("attach", run).Expect(0, "verified")
	p.Run("runs", "apply", run).Expect(0)
	expect.Equal(t, p.Read("run.txt")+p.Read("more.txt"), "run\nmore\n")
	p.Run("runs", "rm", run).Expect(0)
	expect.Lacks(t, p.Git("branch", "--list")+p.Git("worktree", "list"), run)
}

func TestAMovedProjectLosesNothingAndLendsNothingToItsSuccessor(t *testing.T) {
	t.Parallel()
	p := broken(t, modeltest.Write("state.txt", "tried\n"), modeltest.Write("new.txt", "new\n"), done)
	p.Run("goal", "Mend the state", "--check", isMended, "--max-iterations", "1").Expect(4)
	id, home, away := p.Goal().ID, p.Dir, p.Dir+"-moved"

	expect.OK(t, os.Rename(home, away))
	p.Dir = away
	if goal := p.Goal(); goal != nil {
		t.Errorf("the new path has the goal %+v", goal)
	}
	expect.Equal(t, p.Goal(id).Objective, "Mend the state")
	p.Run("goal", "resume", id).Expect(1, home, "move it back")

	// Another project takes the old path.
	p.Dir = home
	p.Write("state.txt", "another\n")
	p.Write("new.txt", "another\n")
	p.Run("rewind", "--files", "--yes").Expect(0)
	expect.Equal(t, p.Read("state.txt")+p.Read("new.txt"), strings.Repeat("another\n", 2))

	expect.OK(t, os.RemoveAll(home))
	expect.OK(t, os.Rename(away, home))
	p.Model.Append(modeltest.Write("state.txt", "mended\n"), done)
	p.Run("goal", "resume").Expect(0, "verified")
}
