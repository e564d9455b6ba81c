//go:build unix

package faults

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// paused starts a goal that takes one iteration and leaves the state broken.
func paused(p *e2e.Project, objective string) *protocol.Goal {
	p.Model.Append(modeltest.Write("try.txt", objective), done)
	p.Run("goal", objective, "--check", isMended, "--max-iterations", "1").Expect(4)
	return p.Goal()
}

func resumeToTheEnd(p *e2e.Project, id string) {
	p.Model.Append(modeltest.Bash("echo mended >state.txt"), done)
	p.Run("goal", "resume", id).Expect(0, "Complete (verified)")
}

func TestAnUnreadableFileIsNamedKeptAndHarmsNoOtherGoal(t *testing.T) {
	t.Parallel()
	newer := func(text string) string {
		return strings.NewReplacer(`"version": `, `"version": 9`, `{"version":`, `{"version":9`).Replace(text)
	}
	cut := func(text string) string { return text[:len(text)/2] }
	altered := func(text string) string { return strings.Replace(text, "Second", "Sekond", 1) }
	p := broken(t)
	first, second := paused(p, "First"), paused(p, "Second")
	session := filepath.Join(p.Home, "sessions", second.SessionID)
	for _, c := range []struct {
		path, cause string
		damage      func(string) string
	}{
		{second.Dir + "/goal.json", "damaged", cut}, {second.Dir + "/goal.json", "newer Goalpost", newer},
		{session + "/session.json", "damaged", cut}, {session + "/session.json", "newer Goalpost", newer},
		{session + "/journal.jsonl", "damaged at line 2", altered}, {session + "/journal.jsonl", "newer Goalpost", newer},
	} {
		good := readFile(t, c.path)
		writeFile(t, c.path, c.damage(good))
		p.Run("goal", "resume").Expect(1, c.path, c.cause, "goal clear "+second.ID)
		p.Run("goal", "list").Expect(0, first.ID, second.ID)
		p.Run("goal", "status", first.ID).Expect(0, "First")
		p.Run("sessions").Expect(0, first.SessionID)
		if readFile(t, c.path) != c.damage(good) {
			t.Fatalf("%s was written to", c.path)
		}
		writeFile(t, c.path, good)
	}
	resumeToTheEnd(p, second.ID)
}

func TestClearRemovesAGoalThatCannotBeRead(t *testing.T) {
	t.Parallel()
	p := broken(t)
	kept := paused(p, "Kept")
	for _, name := range []string{"goal.json", "session.json", "journal.jsonl"} {
		goal := paused(p, name)
		dir := filepath.Join(p.Home, "sessions", goal.SessionID)
		if name == "goal.json" {
			dir = goal.Dir
		}
		writeFile(t, filepath.Join(dir, name), "damage\n")
		p.Run("goal", "clear").Expect(0, "Cleared")
		if _, err := os.Stat(goal.Dir); err == nil || p.Goal().ID != kept.ID {
			t.Fatalf("with %s damaged, the goal was not cleared", name)
		}
	}
	resumeToTheEnd(p, kept.ID)
}

func TestADamagedJournalIsMendedAsItsErrorSays(t *testing.T) {
	t.Parallel()
	p := broken(t)
	goal := paused(p, "Mend it")
	path := filepath.Join(p.Home, "sessions", goal.SessionID, "journal.jsonl")
	lines := strings.SplitAfter(readFile(t, path), "\n")
	lines[8] = "\x00\x00\x00\n"
	writeFile(t, path, strings.Join(lines, ""))
	p.Run("goal", "resume").Expect(1, "line 9", "delete that line and all after it")
	writeFile(t, path, strings.Join(lines[:8], ""))
	resumeToTheEnd(p, goal.ID)
}

// Without its baseline, a goal could not tell that a test no longer runs or that a project check has broken.
func TestALostBaselineNeverCompletesAGoal(t *testing.T) {
	t.Parallel()
	p := broken(t)
	p.Configure("[verify]\nchecks = [\"test ! -f regression\"]\n")
	goal := paused(p, "Mend it")
	path := filepath.Join(goal.Dir, "baseline.json")
	good := readFile(t, path)
	p.Model.Load(modeltest.Script{Loop: []modeltest.Step{modeltest.Bash("echo mended >state.txt; touch regression"), done}})
	writeFile(t, path, good[:len(good)/2])
	p.Run("goal", "resume").Expect(4, path, "damaged")
	expect.OK(t, os.Remove(path))
	p.Run("goal", "resume").Expect(4, path)
	writeFile(t, path, good)
	expect.OK(t, os.Remove(filepath.Join(p.Dir, "regression")))
	p.Run("goal", "resume").Expect(0, "Complete (verified)")
}

func TestANewerCheckpointStoreStopsWorkBeforeAnyChange(t *testing.T) {
	t.Parallel()
	p := broken(t)
	goal := paused(p, "Mend it")
	formats, _ := filepath.Glob(filepath.Join(p.Home, "projects", "*", "checkpoints", "format"))
	writeFile(t, formats[0], "goalpost checkpoints 2\n")
	p.Run("goal", "status").Expect(0, "Mend it")
	p.Run("goal", "resume").Expect(1, "upgrade Goalpost")
	p.Run("rewind", "--yes").Expect(1, "upgrade Goalpost")
	writeFile(t, formats[0], "goalpost checkpoints 1\n")
	resumeToTheEnd(p, goal.ID)
}

func TestTheSocketsOfKilledServersAreRemoved(t *testing.T) {
	t.Parallel()
	p := broken(t)
	sockets := func() []string {
		found, _ := filepath.Glob(filepath.Join(p.Home, "run", "*"))
		return found
	}
	living, killed := serve(t, p), serve(t, p)
	call(living, protocol.SessionSend, protocol.SendParams{Text: "!true"})
	kept := sockets()
	call(killed, protocol.SessionSend, protocol.SendParams{Text: "!true"})
	expect.OK(t, killed.cmd.Process.Kill())
	_ = killed.cmd.Wait()
	if len(sockets()) != 2 {
		t.Skip("the temporary folder's path is too long for the sockets to lie in the home")
	}
	for _, socket := range sockets() {
		expect.OK(t, os.Chtimes(socket, time.Time{}, time.Now().Add(-time.Hour)))
	}
	paused(p, "Anything")
	if left := sockets(); len(left) != 1 || left[0] != kept[0] {
		t.Fatalf("the sockets are %q, want %q", left, kept)
	}
	socket, err := net.Dial("unix", kept[0])
	expect.OK(t, err)
	expect.OK(t, socket.Close())
}
