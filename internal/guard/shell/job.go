package shell

import (
	"context"
	"io"
	"strings"
	"sync"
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

// Job is a command that has been started.
type Job struct {
	// ID names a background job within its Shell.
	ID string

	proc   *process
	output *capture
	stop   chan struct{}
	cancel func()
	done   chan struct{}
	result Result // set before done is closed
}

func newJob(proc *process, output *capture) *Job {
	stop := make(chan struct{})
	return &Job{
		proc: proc, output: output, done: make(chan struct{}),
		stop: stop, cancel: sync.OnceFunc(func() { close(stop) }),
	}
}

// Wait returns the job's result once it has ended. If ctx ends first, the job goes on.
func (j *Job) Wait(ctx context.Context) (Result, error) {
	select {
	case <-j.done:
	case <-ctx.Done():
	}
	if !isClosed(j.done) {
		return Result{}, ctx.Err()
	}
	return j.result, nil
}

// Output returns what the job has written since the last call: plain, redacted and bounded.
func (j *Job) Output() string { return j.withNotes(j.output.takeUnread()) }

func (j *Job) withNotes(output string) string {
	notes := j.proc.escort.report()
	if notes == "" {
		return output
	}
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + j.output.plain([]byte(notes))
}

// Kill ends the job and everything that it started, and waits for that.
func (j *Job) Kill() { killAll([]*Job{j}) }

func killAll(jobs []*Job) {
	for _, job := range jobs {
		job.cancel()
	}
	for _, job := range jobs {
		<-job.done
	}
}

// supervise gives the process its script and sees it, and all that it starts, to the end.
func (j *Job) supervise(command Command) {
	proc, began := j.proc, time.Now()
	fed := inBackground(func() {
		// This fails only if the shell has died, which its exit code reports.
		_, _ = io.WriteString(proc.script, command.Script+"\x00")
		proc.script.Close()
	})
	drained := inBackground(func() { _, _ = j.output.ReadFrom(proc.output) })
	exited := inBackground(func() { _ = proc.cmd.Wait() })

	var deadline <-chan time.Time
	if command.Timeout > 0 {
		deadline = time.After(command.Timeout)
	}
	select {
	case <-exited:
	case <-j.stop:
	case <-deadline:
		j.result.TimedOut = !isClosed(exited)
	}
	interrupted := j.result.TimedOut || !isClosed(exited)
	if interrupted {
		proc.family.terminate()
		await(drained, termGrace)
	} else {
		await(drained, flushGrace)
	}
	j.result.LeftRunning = proc.family.kill() && !interrupted
	await(exited, drainLimit)
	await(drained, drainLimit)
	proc.output.Close()
	proc.script.Close()
	<-drained
	<-fed
	if proc.escort != nil {
		proc.escort.end()
	}

	switch {
	case j.result.TimedOut:
		j.result.ExitCode = timedOutCode
	case interrupted:
		j.result.ExitCode = killedCode
	default:
		j.result.ExitCode = exitCode(proc.cmd.ProcessState)
	}
	j.result.Output, j.result.OverflowPath = j.output.finish()
	j.result.Output = j.withNotes(j.result.Output)
	j.result.Duration = time.Since(began)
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
