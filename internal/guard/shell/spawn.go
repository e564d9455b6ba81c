package shell

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"slices"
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

// process is a started shell that waits for its script.
type process struct {
	cmd         *exec.Cmd
	tree        *processTree
	script      *os.File // takes the script and a closing NUL
	output      *os.File
	confinement *confinement // nil outside the sandbox
}

func (s *Shell) spawn(command Command) (*process, error) {
	argv, err := s.interpreter()
	if err != nil {
		return nil, err
	}
	view := cmp.Or(command.View, &View{Dir: s.root})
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
		Stdin: stdin, Stdout: stdout, Stderr: stdout, SysProcAttr: detached(),
	}
	env := slices.Concat(s.env.clean, unattended, []string{"PWD=" + view.Dir})
	var guard *confinement
	switch {
	case s.Confines(command):
		var proxy []string
		shims := s.shims()
		if shims != "" {
			command.Readable = append(slices.Clip(command.Readable), shims)
		}
		rule := s.layout().zones(command, s.scratch.dir)
		if guard, proxy, err = s.confine(rule, s.scratch.dir, command.mayWrite()); err != nil {
			break
		}
		cmd.Env = slices.Concat(withoutAgents(env), s.sandboxVariables(), proxy, command.Env)
		if shims != "" {
			cmd.Env = append(cmd.Env, "PATH="+shims+":"+environment{clean: cmd.Env}.get("PATH"))
		}
		if err = startInView(cmd, rule, view, guard); err != nil {
			guard.end()
		}
	case len(view.Mounts) > 0:
		cmd.Env = slices.Concat(env, command.Env)
		err = startInView(cmd, nil, view, nil)
	default:
		cmd.Env = slices.Concat(env, command.Env)
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, script.Close(), output.Close())
	}
	return &process{cmd: cmd, tree: s.watchdog.adopt(cmd.Process), script: script, output: output, confinement: guard}, nil
}

// findSandboxVariables returns what programs must be told in order to work in the sandbox.
func (s *Shell) findSandboxVariables() []string {
	return append(standIns(s.layout().userHome, s.scratch.dir, s.env.get),
		"TMPDIR="+s.scratch.dir, "TMUX_TMPDIR="+s.scratch.dir, s.env.unsignedCommits())
}

// mayWrite reports whether a command in the sandbox may write to the project.
func (c Command) mayWrite() bool { return !c.ReadOnly && c.View == nil }

// Confines reports whether a command would run in the sandbox.
func (s *Shell) Confines(command Command) bool {
	if !command.ReadOnly && (!s.sandboxed || command.Unsandboxed) {
		return false
	}
	_, err := SandboxAvailable()
	return err == nil
}
