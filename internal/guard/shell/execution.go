package shell

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	// termGrace lets a command that is told to stop tidy up, as git does with its locks.
	termGrace = 500 * time.Millisecond
	// flushGrace lets a child that outlasts the script, such as the tee of >(tee log), finish.
	flushGrace = 200 * time.Millisecond
	// drainLimit bounds the wait for a holder of the output pipe that could not be killed.
	drainLimit = 2 * time.Second

	timedOutCode = 124 // as timeout(1)
	killedCode   = 137
)

// Execution is a command that has been started.
type Execution struct {
	// ID names a background command within its Shell.
	ID string

	cmd  *exec.Cmd
	tree *processTree
	// script takes the script and a closing NUL, and pipe gives the output.
	script, pipe *os.File
	confinement  *confinement // nil outside the sandbox
	output       *capture
	stopped      context.Context
	stop         context.CancelFunc
	done         chan struct{}
	result       Result // set before done is closed
}

// Wait returns the command's result once it has ended. If ctx ends first, the command goes on.
func (x *Execution) Wait(ctx context.Context) (Result, error) {
	select {
	case <-x.done:
	case <-ctx.Done():
	}
	if !x.Ended() {
		return Result{}, ctx.Err()
	}
	return x.result, nil
}

// Ended reports whether the command has ended.
func (x *Execution) Ended() bool { return isClosed(x.done) }

// Output returns what the command has written since the last call: plain, redacted and bounded.
func (x *Execution) Output() string { return x.withNotes(x.output.takeUnread()) }

func (x *Execution) withNotes(output string) string {
	notes := x.confinement.report()
	if notes == "" {
		return output
	}
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + x.output.plain([]byte(notes))
}

// Kill ends the command and everything that it started, and waits for that.
func (x *Execution) Kill() { killAll([]*Execution{x}) }

func killAll(executions []*Execution) {
	for _, execution := range executions {
		execution.stop()
	}
	for _, execution := range executions {
		<-execution.done
	}
}

// supervise gives the process its script and sees it, and all that it starts, to the end.
func (x *Execution) supervise(command Command) {
	began := time.Now()
	fed := inBackground(func() {
		// This fails only if the shell has died, which its exit code reports.
		_, _ = io.WriteString(x.script, command.Script+"\x00")
		x.script.Close()
	})
	drained := inBackground(func() { x.output.drain(x.pipe) })
	exited := inBackground(func() { _ = x.cmd.Wait() })

	var deadline <-chan time.Time
	if command.Timeout > 0 {
		deadline = time.After(command.Timeout)
	}
	select {
	case <-exited:
	case <-x.stopped.Done():
	case <-deadline:
		x.result.TimedOut = !isClosed(exited)
	}
	interrupted := x.result.TimedOut || !isClosed(exited)
	if interrupted {
		x.tree.terminate()
		await(drained, termGrace)
	} else {
		await(drained, flushGrace)
	}
	x.result.LeftRunning = x.tree.kill() && !interrupted
	await(exited, drainLimit)
	await(drained, drainLimit)
	x.pipe.Close()
	x.script.Close()
	<-drained
	<-fed
	if x.result.Sandboxed = x.confinement != nil; x.result.Sandboxed {
		x.confinement.end()
	}

	switch {
	case x.result.TimedOut:
		x.result.ExitCode = timedOutCode
	case interrupted:
		x.result.ExitCode = killedCode
	default:
		x.result.ExitCode = exitCode(x.cmd.ProcessState)
	}
	x.result.Output, x.result.OverflowPath = x.output.finish()
	x.result.Output = x.withNotes(x.result.Output)
	x.result.Duration = time.Since(began)
}

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

func await(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
