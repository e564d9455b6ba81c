//go:build unix

package main

import (
	"os"
	"syscall"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestSignalsInterruptTheGoal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			p := broken(t, done.HeldAt("model"), mend, done)
			running := p.Start("goal", "Mend", "--check", isMended)
			p.Model.WaitHeld(t, "model")
			running.Signal(signal)
			running.Wait().Expect(4, "interrupted", "Report:")
			expectReason(t, p.Goal(), protocol.ReasonInterrupted)
			p.Run("goal", "resume").Expect(0, "Complete (verified)")
		})
	}
}

func TestAClosedPipeInterruptsTheGoal(t *testing.T) {
	p := broken(t, modeltest.Bash("true").HeldAt("model"), done.HeldAt("never"))
	goal := p.Command("goal", "Mend", "--check", isMended)
	output, err := goal.StdoutPipe()
	expect.OK(t, err)
	expect.OK(t, goal.Start())
	p.Model.WaitHeld(t, "model")
	expect.OK(t, output.Close())
	p.Model.Release("model")
	if err := goal.Wait(); goal.ProcessState.ExitCode() != 4 {
		t.Errorf("want exit code 4, got %v", err)
	}
	expectReason(t, p.Goal(), protocol.ReasonInterrupted)
}

func TestAResultThatCannotBeWrittenIsAnError(t *testing.T) {
	status := broken(t).Command("goal", "status")
	readOnly, err := os.Open(os.DevNull)
	expect.OK(t, err)
	defer readOnly.Close()
	status.Stdout = readOnly
	if err := status.Run(); status.ProcessState.ExitCode() != 1 {
		t.Errorf("want exit code 1, got %v", err)
	}
}

func TestASignalInterruptsATurn(t *testing.T) {
	p := broken(t, done.HeldAt("model"))
	running := p.Start("run", "Think")
	p.Model.WaitHeld(t, "model")
	running.Signal(syscall.SIGINT)
	running.Wait().Expect(4)
}

func TestASecondProcessControlsTheGoal(t *testing.T) {
	for _, c := range []struct {
		name   string
		args   []string
		reason protocol.ReasonCode
	}{
		{"pause", []string{"goal", "pause"}, protocol.ReasonUser},
		{"run pause", []string{"run", "--command", "goal", "pause"}, protocol.ReasonUser},
		{"stop", []string{"goal", "stop"}, protocol.ReasonStopped},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := broken(t, modeltest.Bash("true").HeldAt("model"), mend, done)
			running := p.Start("goal", "Mend", "--check", isMended)
			p.Model.WaitHeld(t, "model")
			p.Run("goal", "status").Expect(0, "Working")
			p.Run(c.args...).Expect(0)
			p.Model.Release("model")
			running.Wait().Expect(4, string(c.reason))
			expectReason(t, p.Goal(), c.reason)
			if n := len(p.Model.Requests()); n != 1 {
				t.Errorf("%d model requests, want only the one under way", n)
			}
		})
	}
}

func TestClearingEndsTheProcessThatRunsTheGoal(t *testing.T) {
	p := broken(t, done.HeldAt("model"))
	running := p.Start("goal", "Mend", "--check", isMended)
	p.Model.WaitHeld(t, "model")
	p.Run("goal", "Another", "--check", "false").Expect(1, "--bg")
	p.Run("goal", "clear").Expect(0)
	running.Wait().Expect(1, "cleared")
}

func TestResumeWatchesAGoalThatRunsElsewhere(t *testing.T) {
	p := broken(t, mend.HeldAt("model"), done)
	owner := p.Start("goal", "Mend", "--check", isMended)
	p.Model.WaitHeld(t, "model")
	watcher := p.Start("goal", "resume")
	watcher.WaitFor("working")
	p.Model.Release("model")
	owner.Wait().Expect(0, "Complete (verified)")
	watcher.Wait().Expect(0, "Complete (verified)")
	if n := len(p.Model.Requests()); n != 2 {
		t.Errorf("%d model requests, want the owner's two", n)
	}
}

func TestLeavingAnAttachedGoalDoesNotStopIt(t *testing.T) {
	p := broken(t, mend.HeldAt("model"), done)
	owner := p.Start("goal", "Mend", "--check", isMended)
	p.Model.WaitHeld(t, "model")
	attached := p.Start("attach", p.Goal().ID)
	attached.WaitFor("working")
	attached.Signal(syscall.SIGINT)
	attached.Wait().Expect(0)
	p.Model.Release("model")
	owner.Wait().Expect(0, "Complete (verified)")
}

func TestAKillInAToolCallIsResumedWithoutRepeatingIt(t *testing.T) {
	p := broken(t, modeltest.Bash("echo once >> calls.txt; sleep 600"), mend, done)
	owner := p.Start("goal", "Mend", "--check", isMended)
	p.Until("the tool call", func() bool { return p.Read("calls.txt") != "" })
	watcher := p.Start("goal", "resume")
	watcher.WaitFor("working")
	owner.Signal(syscall.SIGKILL)
	owner.Wait().Expect(-1)
	watcher.Wait().Expect(4, "restart")
	expectReason(t, p.Goal(), protocol.ReasonRestart)

	p.Run("goal", "resume").Expect(0, "Complete (verified)")
	if calls := p.Read("calls.txt"); calls != "once\n" {
		t.Errorf("the cut call ran again: %q", calls)
	}
}
