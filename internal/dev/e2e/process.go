package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is -1 if a signal killed the process.
	Code int

	t    testing.TB
	args []string
}

// Expect ends the test unless the command had this exit code and printed each text, on either stream.
func (r Result) Expect(code int, texts ...string) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit code %d: %v", code, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout, text) && !strings.Contains(r.Stderr, text) {
			r.t.Fatalf("want %q in the output: %v", text, r)
		}
	}
	return r
}

// LastLine returns the last line of standard output.
func (r Result) LastLine() string {
	text := strings.TrimRight(r.Stdout, "\n")
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func (r Result) String() string {
	return fmt.Sprintf("goalpost %.200q exited %d\n--- stdout\n%s--- stderr\n%s", r.args, r.Code, r.Stdout, r.Stderr)
}

// Process is a command that is still running. It is killed when the test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	exited         chan struct{}
	patience       time.Duration
}

// Command returns goalpost with the given arguments, set up for this project and not yet started.
func (p *Project) Command(args ...string) *exec.Cmd {
	p.t.Helper()
	cmd := exec.Command(Binary(p.t), args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Run runs goalpost to its end, with no terminal and empty input.
func (p *Project) Run(args ...string) Result {
	p.t.Helper()
	return p.Start(args...).Wait()
}

// Pipe is Run with text on standard input.
func (p *Project) Pipe(input string, args ...string) Result {
	p.t.Helper()
	cmd := p.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	return p.start(cmd).Wait()
}

// Start starts goalpost and returns at once.
func (p *Project) Start(args ...string) *Process {
	p.t.Helper()
	return p.start(p.Command(args...))
}

func (p *Project) start(cmd *exec.Cmd) *Process {
	p.t.Helper()
	process := &Process{t: p.t, cmd: cmd, exited: make(chan struct{}), patience: p.Patience}
	cmd.Stdout, cmd.Stderr = &process.stdout, &process.stderr
	expect.OK(p.t, cmd.Start())
	go func() {
		defer close(process.exited)
		_ = cmd.Wait() // The result has the exit code.
	}()
	p.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return process
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	expect.OK(p.t, p.cmd.Process.Signal(signal))
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// WaitFor waits until the process has printed text on standard output.
func (p *Process) WaitFor(text string) {
	p.t.Helper()
	if !Poll(func() bool { return strings.Contains(p.stdout.String(), text) }) {
		p.t.Fatalf("gave up waiting for %q in:\n%s%s", text, &p.stdout, &p.stderr)
	}
}

// Wait waits for the process to end and for its output to be closed.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(p.patience):
		p.t.Fatalf("goalpost %.200q did not end:\n%s%s", p.cmd.Args[1:], &p.stdout, &p.stderr)
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Code: p.cmd.ProcessState.ExitCode(), t: p.t, args: p.cmd.Args[1:]}
}

// buffer can be read while a process writes to it.
type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
