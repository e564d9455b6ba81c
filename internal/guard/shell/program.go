package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/plaintext"
)

// Program is a running MCP server or external agent, spoken to through its input and output.
type Program struct {
	Input  io.WriteCloser
	Output io.ReadCloser
	// Stderr holds the end of what it has written there.
	Stderr plaintext.Tail

	cmd    *exec.Cmd
	tree   *processTree
	exited <-chan struct{}
}

// Launch starts a program in dir, outside the sandbox, with no terminal and with
// env as its whole environment. Like a command, it and all that it starts are killed if this process
// dies. The caller must stop it before closing the Shell.
func (s *Shell) Launch(dir string, argv, env []string) (*Program, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.prepare(); err != nil {
		return nil, err
	}
	// Not StdoutPipe, which Wait closes before the last output has been read.
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	cmd := platform.Command(argv, platform.Detached())
	p := &Program{Output: output, cmd: cmd}
	cmd.Env = append([]string{}, env...) // nil would mean this process's own, with its keys
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, stdout, &p.Stderr, time.Second
	if p.Input, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p.tree = s.watchdog.adopt(cmd.Process)
	p.exited = inBackground(func() {
		_ = cmd.Wait() // Ending reports how.
		p.tree.kill()
	})
	return p, nil
}

// Ended reports whether the program, and with it all that it started, has ended.
func (p *Program) Ended() bool { return isClosed(p.exited) }

// Ending says how a program that has been stopped ended, such as "exit status 3".
func (p *Program) Ending() string { return p.cmd.ProcessState.String() }

// Stop closes the program's input and gives it grace to end by itself. Then it ends it as it would
// a command, and closes its output.
func (p *Program) Stop(grace time.Duration) {
	p.Input.Close()
	if await(p.exited, grace); !p.Ended() {
		p.tree.terminate()
		await(p.exited, termGrace)
		_ = p.cmd.Process.Kill() // This fails if it has ended by now.
	}
	<-p.exited
	p.Output.Close()
}

// Messages reads a protocol's messages from a Program's output. Programs may print nothing else
// there, but they and their launchers do: a greeting, a log line, a prompt with no line end.
type Messages struct {
	lines  *bufio.Scanner
	find   func(line []byte) []byte
	unread []byte
}

// Messages returns a reader of what find returns for each line. It fails with bufio.ErrTooLong at a line of over limit bytes.
func (p *Program) Messages(limit int, find func(line []byte) (message []byte)) *Messages {
	lines := bufio.NewScanner(p.Output)
	lines.Buffer(nil, limit)
	return &Messages{lines: lines, find: find}
}

// Err says why reading has ended, once it has.
func (m *Messages) Err() error { return cmp.Or(m.lines.Err(), io.EOF) }

func (m *Messages) Read(into []byte) (int, error) {
	for len(m.unread) == 0 {
		if !m.lines.Scan() {
			return 0, m.Err()
		}
		if message := m.find(m.lines.Bytes()); message != nil {
			m.unread = append(bytes.Clone(message), '\n')
		}
	}
	n := copy(into, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}
