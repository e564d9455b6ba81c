package shell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"

	"goalpost/internal/config/platform"
)

// interpreter is the command line of a shell that reads its whole script from standard input before
// it runs any of it. That leaves time to secure the process first, puts no limit on the script's
// size, and keeps the script out of the process list, where `pkill -f` would match it.
type interpreter []string

func findInterpreter() (interpreter, error) {
	for _, name := range bashNames() {
		if path, err := exec.LookPath(name); err == nil {
			const script = `IFS= read -r -d '' _script || exit 126; exec </dev/null; eval "$_script"`
			return interpreter{path, "--norc", "-c", script, "bash"}, nil
		}
	}
	if path, err := exec.LookPath("sh"); err == nil {
		return interpreter{path, "-c", `_script=$(tr -d '\000'); exec </dev/null; eval "$_script"`, "sh"}, nil
	}
	return nil, errors.New("neither bash nor sh is installed (on Windows, install Git for Windows)")
}

// spawn returns a started shell that waits for its script.
func (s *Shell) spawn(command Command) (*Execution, error) {
	argv, err := s.interpreter()
	if err != nil {
		return nil, err
	}
	view := cmp.Or(command.View, &View{Dir: s.opts.Root})
	if _, err := os.Stat(view.Dir); err != nil {
		return nil, err // exec would blame the shell for a missing folder
	}
	stdin, script, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, script.Close())
	}
	defer stdout.Close()

	cmd := &exec.Cmd{
		Path: argv[0], Args: slices.Clone(argv), Dir: view.Dir,
		Stdin: stdin, Stdout: stdout, Stderr: stdout, SysProcAttr: platform.Detached(),
	}
	cmd.Env = slices.Concat(s.env.clean, unattended, []string{"PWD=" + view.Dir})
	guard, err := s.start(cmd, command, view)
	if err != nil {
		return nil, errors.Join(err, script.Close(), output.Close())
	}
	x := &Execution{
		cmd: cmd, tree: s.watchdog.adopt(cmd.Process), script: script, pipe: output, confinement: guard, done: make(chan struct{}),
		output: &capture{scratch: s.scratch, redact: s.Redact, tee: cmp.Or(command.Tee, io.Discard)},
	}
	x.stopped, x.stop = context.WithCancel(context.Background())
	return x, nil
}

// start completes cmd's environment and starts it. It returns nil for a command outside the sandbox.
func (s *Shell) start(cmd *exec.Cmd, command Command, view *View) (*confinement, error) {
	if !s.Confines(command) {
		if cmd.Env = append(cmd.Env, command.Env...); len(view.Mounts) > 0 {
			return nil, startConfined(cmd, nil, view, nil)
		}
		return nil, cmd.Start()
	}
	shims := s.shims()
	if shims != "" {
		command.Readable = append(slices.Clip(command.Readable), shims)
	}
	rule := s.layout().zones(command, s.scratch.dir)
	guard, proxy, err := s.confine(rule, s.scratch.dir, command.mayWrite())
	if err != nil {
		return nil, err
	}
	cmd.Env = slices.Concat(withoutAgents(cmd.Env), s.sandboxVariables(), proxy, command.Env)
	if shims != "" {
		cmd.Env = append(cmd.Env, "PATH="+shims+":"+platform.Current.Getenv(cmd.Env, "PATH"))
	}
	if err = startConfined(cmd, rule, view, guard); err != nil {
		guard.end()
	}
	return guard, err
}

// findSandboxVariables returns what programs must be told in order to work in the sandbox.
func (s *Shell) findSandboxVariables() []string {
	return append(standIns(s.layout().UserHome, s.scratch.dir, s.env.get),
		"TMPDIR="+s.scratch.dir, "TMUX_TMPDIR="+s.scratch.dir, s.env.unsignedCommits())
}

// mayWrite reports whether a command in the sandbox may write to the project.
func (c Command) mayWrite() bool { return !c.ReadOnly && c.View == nil }

// Confines reports whether a command would run in the sandbox.
func (s *Shell) Confines(command Command) bool {
	if !command.ReadOnly && (!s.opts.Sandbox || command.Unsandboxed) {
		return false
	}
	_, err := SandboxAvailable()
	return err == nil
}
