package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// repository returns a committed project. When the test ends, its runs are stopped and removed.
func repository(t *testing.T, script modeltest.Script) *e2e.Project {
	t.Helper()
	t.Parallel()
	p := e2e.New(t, script)
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Write("notes.txt", "one\n")
	p.Commit()
	t.Cleanup(func() {
		for _, run := range listRuns(t, p) {
			p.Run("runs", "rm", "--force", run.ID).Expect(0)
		}
		waitForNoProcess(p)
	})
	return p
}

// waitForNoProcess waits until no process listens on a control socket.
func waitForNoProcess(p *e2e.Project) {
	p.Until("the runs' processes to exit", func() bool {
		sockets, _ := filepath.Glob(filepath.Join(p.Home, "run", "*"))
		return !slices.ContainsFunc(sockets, listening)
	})
}

func listening(socket string) bool {
	conn, err := net.Dial("unix", socket)
	return err == nil && conn.Close() == nil
}

func listRuns(t *testing.T, p *e2e.Project) (runs []protocol.Run) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.Run("runs", "list", "--json").Expect(0).Stdout), &runs); err != nil {
		t.Fatal(err)
	}
	return runs
}

func waitForRun(t *testing.T, p *e2e.Project, id string, state protocol.RunState) (found protocol.Run) {
	t.Helper()
	p.Until(fmt.Sprintf("run %s to be %s", id, state), func() bool {
		for _, run := range listRuns(t, p) {
			if run.ID == id {
				found = run
			}
		}
		if state == protocol.RunComplete && found.State == protocol.RunPaused {
			t.Fatalf("run %s paused: %s", id, found.Goal.Reason.Text)
		}
		return found.State == state
	})
	return found
}

func startRun(p *e2e.Project, args ...string) string {
	return p.Run(append([]string{"goal", "--bg"}, args...)...).Expect(0).LastLine()
}

func startWritingDone(p *e2e.Project, args ...string) string {
	return startRun(p, append(args, "Write done.txt", "--check", "test -f done.txt")...)
}

// runProcess returns the process that owns a run's session.
func runProcess(t *testing.T, p *e2e.Project, id string) *os.Process {
	t.Helper()
	owner, found := store.Home(p.Home).SessionOwner(id)
	process, err := os.FindProcess(owner.PID)
	if !found || err != nil {
		t.Fatalf("run %s has no process: %v", id, err)
	}
	return process
}

// checkoutState is all that a run must leave alone.
func checkoutState(p *e2e.Project) string {
	return strings.Join([]string{
		p.Read(".git/index"), p.Read(".git/HEAD"), p.Git("rev-parse", "HEAD"),
		p.Git("--no-optional-locks", "status", "--porcelain", "--ignored"), p.Read("notes.txt"),
	}, "\n")
}

func expectNoTrace(t *testing.T, p *e2e.Project) {
	t.Helper()
	waitForNoProcess(p)
	for _, pattern := range []string{"runs/*", "worktrees/*", "goals/*", "projects/*/checkpoints/pins/*"} {
		if left, _ := filepath.Glob(filepath.Join(p.Home, pattern)); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
	applies := strings.Count(p.Run("sessions").Stdout, "Apply run")
	if sessions, _ := filepath.Glob(filepath.Join(p.Home, "sessions", "*")); len(sessions) != applies {
		t.Errorf("not all of these sessions are those of applies: %v", sessions)
	}
	if left := p.Git("for-each-ref") + p.Git("worktree", "list"); strings.Contains(left, "goalpost") {
		t.Errorf("left in the repository: %s", left)
	}
}

func TestEightRunsFinishSideBySide(t *testing.T) {
	const runs = 8
	objective := regexp.MustCompile(`Write (file\d)`)
	p := repository(t, modeltest.Script{Loop: []modeltest.Step{modeltest.Computed(func(r modeltest.Request) modeltest.Step {
		if strings.Contains(r.Raw, "committed-42") {
			return modeltest.Text("Done.")
		}
		name := objective.FindStringSubmatch(r.Raw)[1]
		write := fmt.Sprintf("cat notes.txt draft.txt > %s && git add %[1]s", name)
		commit := "git -c user.name=W -c user.email=w@example.com commit -qm Work"
		return modeltest.Bash(write + " && " + commit + " && echo committed-$((6*7))").HeldAt("all")
	})}})
	p.Write("notes.txt", "staged\n")
	p.Git("add", "notes.txt")
	p.Write("notes.txt", "edited\n")
	p.Write("draft.txt", "untracked\n")
	before := checkoutState(p)

	var starting []*e2e.Process
	for i := range runs {
		isCommitted := fmt.Sprintf("test -f file%d && { test -d .git || git cat-file -e HEAD:file%[1]d; }", i) // in the run's worktree
		starting = append(starting, p.Start("goal", "--bg", fmt.Sprint("Write file", i), "--check", isCommitted))
	}
	var ids []string
	for _, start := range starting {
		ids = append(ids, start.Wait().Expect(0).LastLine())
	}
	p.Model.WaitCount(t, runs) // all eight are in the middle of a request
	p.Model.Release("all")
	for _, id := range ids {
		if run := waitForRun(t, p, id, protocol.RunComplete); run.Goal.Proof != protocol.ProofVerified {
			t.Errorf("run %s is %s", id, run.Goal.Label)
		}
	}
	waitForNoProcess(p)
	if checkoutState(p) != before {
		t.Fatal("the runs changed the checkout, its index or its branch")
	}

	index := p.Read(".git/index")
	for i, id := range ids {
		p.Run("runs", "apply", id).Expect(0, fmt.Sprint("added file", i))
		if got := p.Read(fmt.Sprint("file", i)); got != "edited\nuntracked\n" {
			t.Errorf("run %d started from %q", i, got)
		}
		p.Run("runs", "rm", id).Expect(0)
	}
	if p.Read(".git/index") != index {
		t.Error("applying changed the index")
	}
	expectNoTrace(t, p)
}

func TestBadBackgroundInputFailsAtOnceAndLeavesNothing(t *testing.T) {
	p := repository(t, modeltest.Script{})
	p.Run("goal", "--bg", " ").Expect(2, "objective is empty")
	p.Run("goal", "--bg", "Fix it", "--attach", "absent.png").Expect(2, "absent.png")
	p.Run("goal", "--bg", "Fix it", "--agent", "absent").Expect(2, "absent")
	p.Configure("[background]\nmax_cost_usd = 1\n")
	p.Run("goal", "--bg", "Fix it").Expect(2, "price")
	p.Env = append(p.Env, "GOALPOST_MODEL=", "OPENAI_API_KEY=", "ANTHROPIC_API_KEY=")
	p.Run("goal", "--bg", "Fix it").Expect(1, "GOALPOST_MODEL")
	expectNoTrace(t, p)
}

func TestAKilledRunResumesDetachedWithItsOptions(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{
		modeltest.Write("first.txt", "x"), modeltest.Text("Lost.").HeldAt("killed"),
		modeltest.Write("done.txt", "x").HeldAt("resumed"), modeltest.Text("Done."),
	}})
	id := startWritingDone(p, "--model", "openai/chosen")
	p.Model.WaitHeld(t, "killed")
	p.Run("runs", "apply", id).Expect(1, "still working")
	p.Run("runs", "rm", id).Expect(1, "still working")
	if err := runProcess(t, p, id).Kill(); err != nil {
		t.Fatal(err)
	}
	if run := waitForRun(t, p, id, protocol.RunPaused); run.Goal.Reason.Code != protocol.ReasonRestart {
		t.Errorf("the reason is %+v", run.Goal.Reason)
	}
	p.Run("runs", "apply", id).Expect(0, "added first.txt", "not complete")
	waitForRun(t, p, id, protocol.RunApplied)

	// The client that resumes the run is killed, and the run goes on.
	client := p.Start("goal", "resume", id)
	if request := p.Model.WaitHeld(t, "resumed"); request.Model != "chosen" {
		t.Errorf("the run resumed with the model %q", request.Model)
	}
	client.Signal(os.Kill)
	client.Wait()
	p.Model.Release("resumed")
	waitForRun(t, p, id, protocol.RunComplete)

	p.Run("runs", "rm", id).Expect(1, "not applied")
	p.Run("goal", "clear", id).Expect(0)
	waitForRun(t, p, id, protocol.RunPaused)
	p.Run("runs", "resume", id).Expect(1, "no goal any more")
	p.Run("runs", "apply", id[:4]).Expect(0, "1 file changed", "added done.txt")
	p.Run("runs", "rm", id).Expect(0)
	expectNoTrace(t, p)
}

func TestSetupRunsBeforeTheBaselineAndItsFailurePauses(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Write("done.txt", "x"), modeltest.Text("Done.")}})
	p.Write(".gitignore", "local.env\nsetups\n")
	p.Configure("[background]\nsetup = 'cp \"$GOALPOST_CHECKOUT/local.env\" . && echo ran >> setups'\n")
	id := startRun(p, "Write done.txt", "--check", "test -f done.txt", "--check", "test -f local.env")
	why := waitForRun(t, p, id, protocol.RunPaused).Goal.Reason
	if !strings.Contains(why.Text, "setup exited 1") || !strings.Contains(why.Text, "local.env") {
		t.Errorf("the reason is %+v", why)
	}

	p.Write("local.env", "x")
	p.Run("runs", "resume", id, "--model", "openai/other").Expect(0)
	run := waitForRun(t, p, id, protocol.RunComplete)
	if baseline := p.Goal(id).Criteria[1].Baseline; baseline.State != protocol.StatePass || run.Goal.Worker != "openai/other" {
		t.Errorf("the baseline was %+v, and the worker %s", baseline, run.Goal.Worker)
	}
	if setups, _ := os.ReadFile(filepath.Join(run.Worktree, "setups")); string(setups) != "ran\n" {
		t.Errorf("setup left %q", setups)
	}
}

func TestARunsOwnLimitsPauseItAndResumeRenewsThem(t *testing.T) {
	costly := modeltest.Bash("true")
	costly.Usage = &modeltest.Usage{Input: 2000}
	cheap := modeltest.Write("done.txt", "x")
	cheap.Usage = &modeltest.Usage{Input: 10}
	p := repository(t, modeltest.Script{
		Steps: []modeltest.Step{costly, cheap, modeltest.Text("Done.")},
		Loop:  []modeltest.Step{modeltest.Bash("sleep 600")},
	})
	p.Configure("[background]\nmax_tokens = 1000\n")
	id := startWritingDone(p)
	why := waitForRun(t, p, id, protocol.RunPaused).Goal.Reason
	if why.Code != protocol.ReasonBudget || !strings.Contains(why.Text, "[background] max_tokens") {
		t.Errorf("the reason is %+v", why)
	}
	p.Run("runs", "resume", id).Expect(0)
	waitForRun(t, p, id, protocol.RunComplete)

	p.Configure("[background]\nmax_minutes = 0.01\n")
	if why := waitForRun(t, p, startWritingDone(p), protocol.RunPaused).Goal.Reason; why.Code != protocol.ReasonTimeLimit {
		t.Errorf("the reason is %+v", why)
	}
	waitForNoProcess(p)
}

func TestARunInASubfolderCommitsAndIgnoresTheCallersGitVariables(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{
		modeltest.Bash("cat ../notes.txt > done.txt && git add -A && git -c user.name=W -c user.email=w@example.com commit -qm Work"),
		modeltest.Text("Done."),
	}})
	p.Write("service/.goalpost/config.toml", "")
	before, top := checkoutState(p), p.Dir
	p.Env = append(p.Env, "GIT_DIR="+filepath.Join(top, ".git"), "GIT_WORK_TREE="+top, "GIT_INDEX_FILE="+filepath.Join(top, ".git", "index"))
	p.Dir = filepath.Join(top, "service")
	id := startRun(p, "Commit done.txt", "--check", "test -f done.txt && git cat-file -e HEAD:service/done.txt")
	run := waitForRun(t, p, id, protocol.RunComplete)
	if files := p.Git("diff", "--name-only", run.Branch+"~", run.Branch); files != "service/done.txt" {
		t.Errorf("the commit changed %q", files)
	}
	if p.Dir = top; checkoutState(p) != before {
		t.Error("the run changed the checkout, its index or its branch")
	}
	p.Dir = filepath.Join(top, "service")
	p.Run("runs", "apply").Expect(0, "added done.txt")
	if got := p.Read("done.txt"); got != "one\n" {
		t.Errorf("done.txt is %q", got)
	}
}

func TestApplyWarnsOfUnverifiedWorkAndOutlastsADamagedGoal(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{
		modeltest.Write("done.txt", "x"), modeltest.Text("Done."), modeltest.Write("later.txt", "x"), modeltest.Text("Added."),
	}})
	id := startWritingDone(p)
	run := waitForRun(t, p, id, protocol.RunComplete)
	if result := p.Run("runs", "apply").Expect(0, "added done.txt"); strings.Contains(result.Stdout, "⚠") {
		t.Errorf("verified work has a warning: %v", result)
	}
	p.Run("run", "--session", id, "Add later.txt").Expect(0, "Added.")
	p.Run("runs", "rm").Expect(1, "not applied")
	// The goal is verified again after that turn, so only an edit by hand is not covered.
	if err := os.WriteFile(filepath.Join(run.Worktree, "by-hand.txt"), []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Run("runs", "apply").Expect(0, "added later.txt", "no check has covered the latest changes to 1 file")

	for path, text := range map[string]string{filepath.Join(run.Goal.Dir, "goal.json"): "{", filepath.Join(run.Worktree, "last.txt"): "x"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p.Run("runs", "rm").Expect(1, "not applied")
	p.Run("runs", "apply").Expect(0, "added last.txt", "not complete")
	p.Run("runs", "rm").Expect(0)
	expectNoTrace(t, p)
}

func TestAPermissionWaitsAsNeedsInputAndForceRemovesAWorkingRun(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Write("done.txt", "x")}})
	id := startWritingDone(p, "--permissions", "ask")
	waitForRun(t, p, id, protocol.RunNeedsInput)
	p.Run("goal", "stop", id).Expect(0)

	// A resume with no terminal, and no flag, makes the run neither unattended nor less strict.
	p.Model.Append(modeltest.Write("done.txt", "x"))
	p.Run("goal", "resume", id).Expect(3, "Allow write?")
	p.Run("runs", "rm", "--force", id).Expect(0)
	expectNoTrace(t, p)
}

func TestARewindUndoesAnApply(t *testing.T) {
	work := modeltest.Bash("echo two >> notes.txt; touch done.txt")
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{work, modeltest.Text("Done.")}})
	p.Write("AGENTS.md", "Mind the walrus.\n")
	id := startWritingDone(p)
	waitForRun(t, p, id, protocol.RunComplete)
	if !p.Model.WorkerRequests()[0].Contains("Mind the walrus.") {
		t.Error("the worker began before the worktree had its files")
	}
	before := checkoutState(p)
	_, undo, _ := strings.Cut(p.Run("runs", "apply").Expect(0, "2 files changed").Stdout, "To undo it: goalpost ")
	undo, _, _ = strings.Cut(undo, "\n")
	p.Run(append(strings.Fields(undo), "--yes")...).Expect(0, "1 reverted", "1 removed")
	if checkoutState(p) != before {
		t.Error("the checkout is not as it was")
	}
	waitForRun(t, p, id, protocol.RunComplete)
	p.Run("rewind", "undo", "--yes").Expect(0)
	waitForRun(t, p, id, protocol.RunApplied)
	p.Run("rewind", "--yes").Expect(0)
	p.Run("runs", "rm").Expect(1, "not applied")
	p.Run("runs", "apply").Expect(0, "2 files changed")
	p.Run("runs", "rm").Expect(0)
	p.Run("rewind", "--yes").Expect(0, "1 reverted", "1 removed")
}

func TestAnApplySaysHowToGetBackWhatNoCheckpointHolds(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Bash("rm large.bin; touch done.txt"), modeltest.Text("Done.")}})
	large := strings.Repeat("x", 21<<20)
	p.Write("large.bin", large)
	waitForRun(t, p, startWritingDone(p), protocol.RunComplete)
	_, source, _ := strings.Cut(p.Run("runs", "apply").Expect(0, "an undo leaves them: large.bin. ").Stdout, "`git restore ")
	p.Git("restore", strings.Fields(source)[0], "large.bin")
	if p.Read("large.bin") != large {
		t.Error("the file did not come back")
	}
}

func TestADamagedRunIsNamedInTheListAndRemovedByForce(t *testing.T) {
	p := repository(t, modeltest.Script{Loop: []modeltest.Step{modeltest.Bash("touch done.txt"), modeltest.Text("Done.")}})
	sound := startWritingDone(p)
	waitForRun(t, p, sound, protocol.RunComplete)
	damaged := startWritingDone(p)
	run := waitForRun(t, p, damaged, protocol.RunComplete)
	record := filepath.Join(p.Home, "runs", damaged, "run.json")
	if err := os.WriteFile(record, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Run("runs", "list").Expect(0, sound, record+" is damaged", run.Worktree)
	p.Run("runs", "resume", damaged).Expect(1, record)
	p.Run("runs", "rm", damaged).Expect(1, record, "--force")
	for _, id := range []string{damaged, sound} {
		p.Run("runs", "rm", "--force", id).Expect(0)
	}
	expectNoTrace(t, p)
}

func TestARunWithNoSessionIsRemovedOnceADyingProcessLetsGoOfIt(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Write("done.txt", "x"), modeltest.Text("Done.")}})
	id, home := startWritingDone(p), store.Home(p.Home)
	waitForRun(t, p, id, protocol.RunComplete)
	var lock *store.Lock
	p.Until("the run's process to end", func() bool {
		lock, _ = home.LockSession(id, store.Owner{})
		return lock != nil
	})
	expect.OK(t, os.Remove(filepath.Join(home.SessionDir(id), "session.json")))
	time.AfterFunc(300*time.Millisecond, lock.Release)
	p.Run("runs", "rm", "--force", id).Expect(0)
	expectNoTrace(t, p)
}

func TestRunsResumeRefusesAForegroundGoal(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Write("try.txt", "x"), modeltest.Text("Done.")}})
	p.Run("goal", "Write done.txt", "--check", "test -f done.txt", "--max-iterations", "1").Expect(4)
	p.Run("runs", "resume", p.Goal().ID).Expect(2, "not a background run")
}

func TestARunIsToldTheFolderThatItWasStartedIn(t *testing.T) {
	p := repository(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Write("done.txt", ""), modeltest.Report("complete", "Done.")}})
	p.Write("web/AGENTS.md", "Use tabs.")
	p.Dir = filepath.Join(p.Dir, "web")
	waitForRun(t, p, startWritingDone(p), protocol.RunComplete)
	if system := p.Model.WorkerRequests()[0].System; !strings.Contains(system, "started in web/") || !strings.Contains(system, "Use tabs.") {
		t.Errorf("the worker was told:\n%s", system)
	}
}
