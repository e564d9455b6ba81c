package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// isMended is a check that fails, in colour, until state.txt says "mended".
const isMended = `grep -q mended state.txt || { printf '\033[31mstill broken\033[0m\n'; exit 1; }`

var (
	mend     = modeltest.Write("state.txt", "mended\n")
	done     = modeltest.Text("Done.")
	proposal = modeltest.Tool("goal_criteria", modeltest.Args{
		"criteria": []modeltest.Args{{"id": "mended", "title": "The state is mended", "check": isMended}},
	})
)

// broken returns a project with no judge in which isMended fails.
func broken(t *testing.T, steps ...modeltest.Step) *e2e.Project {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{Steps: steps})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Write("state.txt", "broken\n")
	return p
}

func expectReason(t *testing.T, goal *protocol.Goal, code protocol.ReasonCode) {
	t.Helper()
	if goal == nil || goal.Reason == nil || goal.Reason.Code != code {
		t.Fatalf("want a goal stopped for %s, got %+v", code, goal)
	}
}

func TestAFalseDoneIsRefusedAndTheMendIsVerified(t *testing.T) {
	p := broken(t, proposal, modeltest.Bash("true"), modeltest.Text("All \x1b]0;owned\x07fixed."), mend, done)
	p.Commit()
	result := p.Run("goal", "Mend the state").
		Expect(0, "All fixed.", "✗ mended", "still broken", "✓ mended", "Complete (verified) · goal 1/1 · iteration 2")
	if strings.ContainsAny(result.Stdout, "\x1b\r\a") {
		t.Errorf("a pipe got terminal escapes: %q", result.Stdout)
	}
	report, err := os.ReadFile(strings.TrimPrefix(result.LastLine(), "Report: "))
	if err != nil || !strings.Contains(string(report), "Complete (verified)") {
		t.Errorf("the last line should name the report: %v\n%s", err, report)
	}
	if status := p.Git("status", "--porcelain"); status != "M state.txt" {
		t.Errorf("git status shows more than the work: %q", status)
	}

	id := p.Goal().ID
	p.Run("goal", "list").Expect(0, id, "Mend the state")
	p.Run("__complete", "goal", "status", "").Expect(0, id)
	p.Run("goal", "report", id[:5]).Expect(0, "Complete (verified)")
	p.Run("goal", "verify").Expect(0, "Everything holds")
	p.Write("state.txt", "broken again\n")
	p.Run("goal", "status").Expect(0, "1 file changed since", "state.txt")
	p.Run("goal", "verify").Expect(1, "still broken")
	p.Run("run", "--command", "goal", "clear").Expect(0, id)
	if goal := p.Goal(); goal != nil {
		t.Errorf("the goal is still there after clear: %+v", goal)
	}
}

func TestJSONEventsEndWithTheFinalGoal(t *testing.T) {
	p := broken(t, mend, done)
	var last struct {
		Event    string
		ExitCode int
		Goal     *protocol.Goal
	}
	seen := map[string]int{}
	for line := range strings.Lines(p.Run("goal", "Mend", "--check", isMended, "--json").Expect(0).Stdout) {
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		seen[last.Event]++
	}
	if last.Event != "end" || last.Goal.Proof != protocol.ProofVerified || seen["end"] != 1 || seen["item"] == 0 || seen["goal"] == 0 {
		t.Errorf("events %v ended with %+v", seen, last)
	}
}

func TestObjectivesAreTakenLiterally(t *testing.T) {
	p := broken(t, modeltest.Report("complete", "ok"), modeltest.Report("complete", "ok"))
	p.Run("goal", "--verify", "report", "--", "pause").Expect(0, "Complete (model-reported)")
	if got := p.Goal().Objective; got != "pause" {
		t.Errorf("objective %q", got)
	}
	p.Pipe("\ufeffOne\r\nTwo\r\n", "goal", "-", "--verify", "report").Expect(0)
	if got := p.Goal().Objective; got != "One\nTwo" {
		t.Errorf("objective %q", got)
	}
}

func TestFromASubfolderAttachmentsAreRelativeToIt(t *testing.T) {
	p := broken(t, mend, done)
	p.Write("sub/note.txt", "the attached clue")
	p.Commit()
	p.Dir = filepath.Join(p.Dir, "sub")
	p.Run("goal", "Mend", "--check", isMended, "--attach", "note.txt").Expect(0)
	if !p.Model.WorkerRequests()[0].Contains("the attached clue") {
		t.Error("the model did not get the attachment")
	}
}

func TestBlockedExitsThreeAndSoDoesAnAnswerThatIsNotEnough(t *testing.T) {
	p := broken(t, modeltest.Bash("true"), modeltest.Text("BLOCKED: which database?"), modeltest.Text("BLOCKED: which table?"), mend, done)
	p.Run("goal", "Mend", "--check", isMended).Expect(3, "which database?")
	expectReason(t, p.Goal(), protocol.ReasonNeedsUser)
	session := p.Goal().SessionID
	p.Run("run", "--session", session, "the main one").Expect(3, "Blocked (needs_user)")
	p.Run("run", "--session", session, "users").Expect(0, "Complete (verified)")
}

func TestALimitPausesAndResumeRaisesIt(t *testing.T) {
	p := broken(t, modeltest.Bash("true"), done, mend, done)
	p.Run("goal", "Mend", "--check", isMended, "--max-iterations", "1", "--check-timeout", "2m").Expect(4, "iteration_limit", "Next:")
	p.Run("goal", "resume", "--max-iterations", "5").Expect(0, "Complete (verified)")
	if limits := p.Goal().Limits; limits.MaxIterations != 5 || limits.CheckTimeoutSeconds != 120 {
		t.Errorf("limits %+v", limits)
	}
}

func TestRunPrintsOnlyTheAnswerOnStandardOutput(t *testing.T) {
	p := broken(t, modeltest.Bash("cat state.txt"), modeltest.Text("It is broken."), modeltest.Fail(401, "bad key"))
	if result := p.Run("run", "What is the state?").Expect(0, "cat state.txt"); result.Stdout != "It is broken.\n" {
		t.Errorf("want only the answer on standard output: %v", result)
	}
	p.Run("run", "And now?").Expect(1, "bad key")
	if result := p.Run("run", "!cat state.txt").Expect(0); !strings.Contains(result.Stdout, "broken") {
		t.Errorf("want the command's output: %v", result)
	}
	p.Run("run", "!false").Expect(1)
	fork := p.Run("run", "/fork").Expect(0, "Forked").LastLine()
	p.Run("sessions").Expect(0, "What is the state?", fork)
}

func TestRunFailsIfTheAnswerBreaksOff(t *testing.T) {
	p := broken(t, modeltest.Step{Text: "Whole.", NoUsage: true}, modeltest.Step{Text: "The first half", Truncated: true})
	p.Run("run", "Explain").Expect(0, "no token counts")
	p.Run("run", "Explain").Expect(1, "The first half", "cut off")
}

func TestRewindPreviewsUnlessToldYes(t *testing.T) {
	p := broken(t, mend, done)
	p.Run("goal", "Mend", "--check", isMended).Expect(0)
	p.Write("mine.txt", "the user's own")
	p.Run("checkpoints").Expect(0, "2 files")
	expectFiles := func(state string) {
		t.Helper()
		if p.Read("state.txt") != state || p.Read("mine.txt") != "the user's own" {
			t.Fatalf("state.txt is %q and mine.txt %q", p.Read("state.txt"), p.Read("mine.txt"))
		}
	}
	p.Run("rewind").Expect(0, "Revert:\n  state.txt", "mine.txt", "--yes")
	expectFiles("mended\n")
	p.Run("rewind", "1", "--files", "--yes").Expect(0, "1 reverted")
	expectFiles("broken\n")
	p.Run("rewind", "undo", "--yes").Expect(0, "Rewound files to the state before")
	expectFiles("mended\n")

	fork := p.Run("fork").Expect(0).LastLine()
	p.Run("checkpoints", "--session", fork).Expect(0, "Mend")
}

func TestAUserInASubfolderIsToldWhereChecksRun(t *testing.T) {
	p := repository(t, modeltest.Script{Loop: []modeltest.Step{modeltest.Bash("touch api/done"), modeltest.Text("Done.")}})
	p.Write("api/notes.txt", "")
	command := p.Command("goal", "Write api/done", "--check", "test -f api/done")
	command.Dir = filepath.Join(p.Dir, "api")
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "begin it with: cd api &&") {
		t.Errorf("%v: %s", err, output)
	}
}

// verifiedUnderOtherRules returns a project with a complete goal whose check now needs permission.
func verifiedUnderOtherRules(t *testing.T) *e2e.Project {
	p := broken(t, mend, done)
	p.Run("goal", "Mend the state", "--check", isMended).Expect(0)
	p.Configure("[permissions]\nask = ['bash(grep *)']\n")
	return p
}

func TestVerifyDoesNotWaitForAPermissionThatNobodyCanGive(t *testing.T) {
	p := verifiedUnderOtherRules(t)
	p.Run("goal", "verify").Expect(1, "nobody is there to ask", "grep -q mended")
	if goal := p.Goal(); !goal.Holds {
		t.Errorf("a check that never ran counts against the goal: %+v", goal)
	}
}
