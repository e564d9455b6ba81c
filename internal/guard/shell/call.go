package shell

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"time"

	"goalpost/internal/config/platform"
)

// Call is a program that Goalpost runs for itself, and whose settings a command may have written.
type Call struct {
	Args []string
	Dir  string
	// Env and Readable are as in a Command.
	Env, Readable []string
	// Writable are resolved places that it may write to. The rest of the project is read-only.
	Writable       []string
	Input          string
	Stdout, Stderr io.Writer
	// Unstoppable lets the program finish even if ctx ends or this process dies.
	Unstoppable bool
}

// awaitLine keeps a program from running until it is sent a line, by when it has been secured.
const awaitLine = `read -r _ && exec "$@"`

// Call runs a program to its end, confined as a command would be, and kills whatever it leaves
// running. What the sandbox has to say follows on Stderr. Its error is that of exec.Cmd.Run, or ctx's.
func (s *Shell) Call(ctx context.Context, call Call) error {
	if call.Unstoppable {
		ctx = context.WithoutCancel(ctx)
	}
	program, err := exec.LookPath(call.Args[0])
	if err != nil {
		return err
	}
	scratch, err := s.TempDir()
	if err != nil {
		return err
	}
	args, env, input, start := slices.Concat([]string{program}, call.Args[1:]), s.Environ(), call.Input, (*exec.Cmd).Start
	if s.Confines(Command{}) {
		args, input = slices.Concat([]string{"/bin/sh", "-c", awaitLine, "sh"}, args), "\n"+input
		env = append(withoutAgents(env), "TMPDIR="+scratch)
		rule := s.layout().zones(Command{ReadOnly: true, Readable: call.Readable}, append(slices.Clip(call.Writable), scratch)...)
		var guard *confinement
		if !call.Unstoppable { // it could not outlive its supervisor
			var proxy []string
			if guard, proxy, err = s.confine(rule, scratch, false); err != nil {
				return err
			}
			if len(call.Writable) > 0 {
				guard.guardGit(s.git(), new(writeLog)) // git's filters may be scripts that a command wrote
			}
			defer func() {
				if guard.end(); call.Stderr != nil {
					_, _ = io.WriteString(call.Stderr, guard.report()) // it only explains an error
				}
			}()
			env = append(env, proxy...)
		}
		start = func(cmd *exec.Cmd) error { return startConfined(cmd, rule, &View{}, guard) }
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = call.Dir, append(env, call.Env...), platform.Detached()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = call.Stdout, call.Stderr, 10*time.Second
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = start(cmd)
	}
	if err != nil {
		return err
	}
	if !call.Unstoppable {
		defer s.watchdog.adopt(cmd.Process).kill()
	}
	go func() {
		_, _ = io.WriteString(stdin, input) // a program that does not read it all says so by its exit code
		_ = stdin.Close()
	}()
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrWaitDelay): // what it left running holds its output open
		return nil
	default:
		return err
	}
}
