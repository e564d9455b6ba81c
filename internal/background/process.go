package background

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"goalpost/internal/config/platform"
	"goalpost/internal/storage/git"
)

// logPath returns the file that holds what a run's processes wrote to standard error.
func (rs Runs) logPath(run *Run) string { return filepath.Join(rs.dir(run.ID), "stderr.log") }

// spawn starts a command for a run, apart from this process's terminal, signals and open files. It
// returns the command's standard input and output; closing them leaves it running.
func (rs Runs) spawn(run *Run, command []string) (io.ReadWriteCloser, error) {
	if len(command) == 0 {
		return nil, errors.New("this server has no program to start background runs with")
	}
	stderr, err := os.OpenFile(rs.logPath(run), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, ourOut.Close())
	}
	defer theirOut.Close()

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = string(rs.Home), platform.Detached()
	cmd.Env = append(git.Unbound(rs.Environ), "GOALPOST_HOME="+string(rs.Home))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, stderr
	withholdOpenFiles()
	line := pipes{ourIn, ourOut}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the run's process: %w", err), line.Close())
	}
	go func() { _ = cmd.Wait() }() // only so that it leaves no zombie while this process lives
	return line, nil
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }
