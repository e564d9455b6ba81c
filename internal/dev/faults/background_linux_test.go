//go:build e2e

package faults

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

var (
	applying = workload{name: "apply", share: 30, bulk: 6, prepare: prepareApply, run: applyRun}

	runWorkloads = []workload{
		{name: "start", share: 20, bulk: 3, prepare: commitScene, run: startRun},
		{name: "work", share: 35, bulk: 12, prepare: commitScene, run: workRun},
		applying,
		{name: "rm", share: 15, bulk: 3, prepare: prepareRemoval, run: removeRun},
	}
)

// commitScene makes the project a repository, with staged, unstaged and untracked work in it.
func commitScene(c *scene, _ *server) error {
	c.Write("mine/notes.txt", "Committed.\n")
	c.Commit()
	c.Write("mine/notes.txt", "Staged.\n")
	c.Git("add", "mine")
	c.writeMine(files{"mine/notes.txt": "Unstaged.\n", "mine/draft.txt": "Untracked.\n"})
	c.gitState = c.readGitState()
	return nil
}

func (c *scene) readGitState() string {
	return c.Read(".git/index") + c.Read(".git/HEAD") + c.Read(".git/config") + c.Git("rev-parse", "HEAD")
}

func startRun(c *scene, s *server) error {
	goal, err := try(s, protocol.GoalStart, protocol.StartParams{Objective: "Mend both halves", Checks: criteria, Background: true})
	if err == nil {
		c.runID = goal.ID
	}
	return err
}

func workRun(c *scene, s *server) error {
	defer c.awaitRun()
	return startRun(c, s)
}

func (c *scene) runProcesses() []int {
	return processes(func(dir, command string) bool { return dir == c.Home && strings.HasSuffix(command, "runs\x00work\x00") })
}

func (c *scene) awaitRun() {
	c.Until("the run's process to end", func() bool { return len(c.runProcesses()) == 0 })
}

// prepareApply completes a run, after which the user edits a file that the run has moved.
func prepareApply(c *scene, s *server) error {
	expect.OK(c.t, commitScene(c, s))
	err := workRun(c, s)
	c.original["old/0"] += "Mine.\n"
	c.mended["new/0"] = c.original["old/0"]
	c.Write("old/0", c.original["old/0"])
	return err
}

func applyRun(c *scene, s *server) error {
	_, err := try(s, protocol.RunApply, protocol.RunParams{ID: c.runID})
	c.applied = err == nil
	return err
}

func prepareRemoval(c *scene, s *server) error {
	expect.OK(c.t, prepareApply(c, s))
	return applyRun(c, s)
}

func removeRun(c *scene, s *server) error {
	_, err := try(s, protocol.RunRemove, protocol.RunParams{ID: c.runID})
	c.removed = err == nil
	return err
}

// TestKillsInBackgroundRuns kills the client's server, the run's process or both.
func TestKillsInBackgroundRuns(t *testing.T) {
	atPoints(t, runWorkloads, *runFaults, func(t *testing.T, w workload, point int, random *rand.Rand) (changes int) {
		c, killed, tr := begin(t, w, random)
		sparesServer, sparesRun := false, false
		if random != nil && c.runID == "" {
			spared := random.IntN(4)
			sparesServer, sparesRun = spared == 0, spared == 1 && w.name == "start"
		}
		kill := sync.OnceFunc(func() {
			if !sparesServer {
				_ = killed.cmd.Process.Kill()
			}
			for _, id := range c.runProcesses() {
				if !sparesRun {
					_ = syscall.Kill(id, syscall.SIGKILL)
				}
			}
		})
		tr.killAt(point, random, &changes, kill)
		err := w.run(c, killed)
		tr.set(nil)
		if point < 0 || changes <= point {
			expect.OK(t, err)
			killed.shutDown()
			c.awaitNoProcess()
			return changes
		}
		kill() // one that is late must not fall in the recovery
		_, _ = killed.cmd.Process.Kill(), killed.cmd.Wait()
		c.awaitNoProcess()
		c.expectWholeFiles()

		s := serve(t, c.Project)
		c.finishRun(s, w.name == "rm")
		s.shutDown()
		c.awaitNoProcess()
		c.expectNoTemporaryFiles()
		return changes
	})
}

// TestFailedWritesInAnApply fails one change to a file, and expects the checkout to have all of the work or none.
func TestFailedWritesInAnApply(t *testing.T) {
	only := applying
	only.share = 100
	atPoints(t, []workload{only}, *runFaults/4, func(t *testing.T, w workload, point int, random *rand.Rand) (changes int) {
		c, s, tr := begin(t, w, random)
		tr.set(func(next change) syscall.Errno {
			if !shell.Within(next.written+next.folder, c.Dir) {
				return 0
			}
			if changes++; changes-1 == point {
				return syscall.ENOSPC
			}
			return 0
		})
		err := w.run(c, s)
		tr.set(nil)
		if err != nil && !strings.Contains(err.Error(), "is in the checkout") {
			c.expectFiles("after "+err.Error(), c.original)
		} else {
			c.expectFiles("after the apply", c.mended)
		}
		c.finishRun(s, false)
		s.shutDown()
		return changes
	})
}

// finishRun checks that all that was acknowledged holds, and takes the run from wherever it stands to its removal.
func (c *scene) finishRun(s *server, removing bool) {
	t := c.t
	t.Helper()
	runs := call(s, protocol.RunList, protocol.None{})
	switch {
	case len(runs) > 1, c.removed && len(runs) > 0, c.runID != "" && !removing && (len(runs) == 0 || runs[0].ID != c.runID):
		t.Fatalf("the run is %q, removed: %t, and the list is %+v", c.runID, c.removed, runs)
	case c.applied:
		c.expectFiles("after an acknowledged apply", c.mended)
	case len(runs) == 0 || runs[0].State != protocol.RunComplete && runs[0].State != protocol.RunApplied:
		c.expectFiles("before any apply", c.original)
	case runs[0].Problem == "" && !maps.Equal(c.files(), c.mended):
		c.expectFiles("with no apply under way", c.original)
	}
	if !removing {
		c.completeRun(s, runs)
		if c.finishes && !c.applied { // rm must not take half an apply for a whole one
			if removeRun(c, s) != nil {
				c.expectFiles("after a refused removal", c.original)
			}
		}
		if !c.removed {
			c.applyAndUndo(s)
		}
	}
	if len(call(s, protocol.RunList, protocol.None{})) > 0 {
		expect.OK(t, removeRun(c, s))
	}
	c.expectFiles("in the end", c.mended)
	c.expectNoTraceOfRuns()
}

// completeRun resumes the run. If its start was never acknowledged and it has no goal, another takes its place.
func (c *scene) completeRun(s *server, runs []protocol.Run) {
	c.t.Helper()
	if c.runID == "" && len(runs) > 0 && runs[0].Goal.Dir == "" {
		call(s, protocol.RunRemove, protocol.RunParams{})
		runs = nil
	}
	if len(runs) == 0 {
		expect.OK(c.t, startRun(c, s))
	} else if c.runID = runs[0].ID; runs[0].Goal.Status != protocol.StatusComplete {
		call(s, protocol.GoalResume, protocol.ResumeParams{Target: protocol.Target{ID: c.runID}})
	}
	c.awaitRun()
	if goal := call(s, protocol.GoalGet, protocol.Target{ID: c.runID}); goal.Proof != protocol.ProofVerified {
		c.t.Fatalf("the run did not end verified: %+v\n%+v", goal, goal.Reason)
	}
}

func (c *scene) applyAndUndo(s *server) {
	c.t.Helper()
	applied := call(s, protocol.RunApply, protocol.RunParams{ID: c.runID})
	c.expectFiles("after the apply", c.mended)
	if applied.SessionID != "" {
		target := protocol.Target{SessionID: applied.SessionID}
		call(s, protocol.CheckpointRewind, protocol.RewindParams{CheckpointParams: protocol.CheckpointParams{Target: target}})
		c.expectFiles("after rewinding the apply", c.original)
		call(s, protocol.RunApply, protocol.RunParams{ID: c.runID})
	}
}

func (c *scene) expectNoTraceOfRuns() {
	t := c.t
	t.Helper()
	expect.Equal(t, c.readGitState(), c.gitState)
	expect.Lacks(t, c.Git("for-each-ref")+c.Git("worktree", "list"), "goalpost")
	c.Git("fsck", "--connectivity-only")
	var left []string
	for _, pattern := range []string{
		c.Dir + "/.goalpost*", c.Home + "/worktrees/*", c.Home + "/runs/*/run.json",
		c.Home + "/goals/*", c.Home + "/projects/*/checkpoints/pins/*",
	} {
		found, _ := filepath.Glob(pattern)
		left = append(left, found...)
	}
	expect.OK(t, fs.WalkDir(os.DirFS(c.Dir), ".git", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") {
			left = append(left, path)
		}
		return err
	}))
	if len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}
