// Package shell runs commands so that they cannot hang their caller, outlive it or, in the
// sandbox, reach beyond the project. Whether a command may run at all is package permit's question.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"goalpost/internal/guard/network"
	"goalpost/internal/text/lazy"
)

// maxBackground bounds the background commands that run at once in one Shell.
const maxBackground = 32

// ErrClosed is the error of a command given to a closed Shell.
var ErrClosed = errors.New("the shell is closed")

// Options configures a Shell.
type Options struct {
	// Root is the project's folder and Home is GOALPOST_HOME. Either may lie inside the other.
	Root, Home string
	// Sandbox confines commands, if this system has a sandbox: see SandboxAvailable.
	Sandbox bool
	// Environ is the environment to clean and pass on. Nil means this process's.
	Environ []string
	// SecretVariables are withheld from commands, on top of the well-known model keys.
	SecretVariables []string
	// PassedVariables are those that the user lets commands have, although they look like secrets.
	PassedVariables []string
	// Writable are further places to write to: absolute, under ~/ or relative to Root.
	Writable []string
	// Hosts rules on the hosts that sandboxed commands reach beyond this machine. Nil allows package registries only.
	Hosts network.Judge
	// Watch, if set, is called before each sandboxed command that may write to the project, and
	// what it returns when that command has ended.
	Watch func() (ended func())
}

// Command is one script. It runs in bash (sh if there is none), in Root, with empty input and no
// terminal, and with its standard output and error merged.
type Command struct {
	Script string
	// Env holds NAME=value pairs to add. Readable are places under Home that the script may read.
	Env, Readable []string
	// ReadOnly keeps the project unwritable, and uses the sandbox even if Options.Sandbox is off.
	// Unsandboxed leaves the sandbox, unless ReadOnly is set.
	ReadOnly, Unsandboxed bool
	// Timeout is the time after which the command is killed. 0 means no limit.
	Timeout time.Duration
	// Tee gets all output as it comes, neither cleaned nor redacted. It must not block.
	Tee io.Writer
	// View, if set, is where the command runs instead of in the project.
	View *View
}

// Result is how a command ended.
type Result struct {
	// ExitCode is 128 plus the signal's number after a signal. It is never 0 after a kill.
	ExitCode int
	// Output is plain, redacted and bounded: if there was too much, its beginning and its end. After
	// it comes a line in brackets for each host that the sandbox refused, and each change that it undid.
	Output string
	// OverflowPath names a file with more of the output, if Output leaves some out. It lasts
	// until the Shell is closed or many newer ones exist.
	OverflowPath string
	TimedOut     bool
	// LeftRunning says that the script ended while processes it had started still ran. They have
	// been killed.
	LeftRunning bool
	Sandboxed   bool
	Duration    time.Duration
}

// Shell runs the commands of one session. It is safe for concurrent use.
type Shell struct {
	opts        Options
	env         environment
	layout      func() *layout
	interpreter func() (interpreter, error)
	// sandboxVariables needs the scratch folder.
	sandboxVariables func() []string
	// shims returns the folder of programs that stand in for those that cannot run in the sandbox, or "".
	shims   func() string
	network func() *network.Access
	git     func() *gitGuard
	writes  writeLog

	mu       sync.Mutex
	closed   bool
	scratch  *scratch  // nil until the first command
	watchdog *watchdog // likewise
	running  map[*Execution]bool
	lastID   int // the number in the latest background command's ID
}

// New returns a Shell. It starts no process and makes no file until the first command.
func New(opts Options) (*Shell, error) {
	if !filepath.IsAbs(opts.Root) {
		return nil, fmt.Errorf("the project's folder must be an absolute path, not %q", opts.Root)
	}
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	env := newEnvironment(opts)
	if env.get("HOME") == "" && accountHome() != "" { // under cron or systemd; Go and git need one
		env.clean = append(env.clean, "HOME="+accountHome())
	}
	s := &Shell{
		opts: opts, env: env,
		layout:      sync.OnceValue(func() *layout { return newLayout(opts, env.get) }),
		interpreter: sync.OnceValues(findInterpreter),
		running:     map[*Execution]bool{},
	}
	s.sandboxVariables = sync.OnceValue(s.findSandboxVariables)
	s.shims = sync.OnceValue(func() string { return writeShims(s.layout().Home) })
	s.network = sync.OnceValue(s.newNetwork)
	s.git = sync.OnceValue(func() *gitGuard { return newGitGuard(s.layout()) })
	return s, nil
}

// Run runs a command to its end, and kills whatever it leaves running. The error is non-nil only
// if the command could not start or ctx ended; in the second case the Result has the output so far.
func (s *Shell) Run(ctx context.Context, command Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	execution, err := s.launch(command, false)
	if err != nil {
		return Result{}, err
	}
	if _, err = execution.Wait(ctx); err != nil {
		execution.Kill()
	}
	return execution.result, err
}

// Start runs a command as a background command, until it ends or is killed or the Shell is closed.
func (s *Shell) Start(command Command) (*Execution, error) {
	return s.launch(command, true)
}

// HasBackground reports whether a background command is running.
func (s *Shell) HasBackground() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.runningInBackground()) > 0
}

// KillBackground kills the background commands and waits for them.
// It reports whether any was still running.
func (s *Shell) KillBackground() bool {
	s.mu.Lock()
	executions := s.runningInBackground()
	s.mu.Unlock()
	killAll(executions)
	return len(executions) > 0
}

// Close kills every command, waits for them and removes the Shell's temporary files.
func (s *Shell) Close() error {
	s.mu.Lock()
	used := !s.closed && s.scratch != nil
	s.closed = true
	running := slices.Collect(maps.Keys(s.running))
	s.mu.Unlock()
	killAll(running)
	if !used {
		return nil
	}
	defer s.watchdog.dismiss() // last, so that a kill in the removal leaves nothing
	return RemoveAll(s.scratch.dir)
}

// Redact removes the values of secret variables from text.
func (s *Shell) Redact(text string) string { return s.env.redactor.Redact(text) }

// Environ returns the environment without its secrets, for programs such as MCP servers.
func (s *Shell) Environ() []string { return slices.Clone(s.env.clean) }

// Quote returns word as one word of a script.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@%+,"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Script returns the script for a command that is given as words. That of `bash -c SCRIPT` is SCRIPT.
func Script(words []string) string {
	if len(words) == 3 && isShellCall(words[0]+" "+words[1]) {
		return words[2]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// isShellCall knows only a shell that is installed. Any other may be a script of that name, which does what it likes.
var isShellCall = lazy.Match(`^(/(bin|usr|opt|nix|run|home/linuxbrew/\.linuxbrew)/([\w@+-][\w.@+-]*/)*)?(ba|z)?sh -l?c$`)

func (s *Shell) launch(command Command, background bool) (*Execution, error) {
	if strings.ContainsRune(command.Script, 0) {
		return nil, errors.New("the command contains a NUL byte")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if background && len(s.runningInBackground()) >= maxBackground {
		return nil, fmt.Errorf("%d background commands are running already: kill one first", maxBackground)
	}
	if err := s.prepare(); err != nil {
		return nil, err
	}
	ended := func() {}
	switch confined := s.Confines(command); {
	case confined && command.mayWrite() && s.opts.Watch != nil:
		ended = s.opts.Watch()
	case !confined && command.View == nil:
		ended = s.writes.loseSight()
	}
	execution, err := s.spawn(command)
	if err != nil {
		ended()
		return nil, fmt.Errorf("start the command: %w", err)
	}
	s.running[execution] = true
	if background {
		s.lastID++
		execution.ID = "job" + strconv.Itoa(s.lastID)
	}
	go func() {
		execution.supervise(command)
		ended()
		s.mu.Lock()
		delete(s.running, execution)
		s.mu.Unlock()
		close(execution.done)
	}()
	return execution, nil
}

func (s *Shell) runningInBackground() (executions []*Execution) {
	for execution := range s.running {
		if execution.ID != "" {
			executions = append(executions, execution)
		}
	}
	return executions
}

// TempDir returns a folder that commands can write to. It is removed when the Shell is closed or
// this process dies.
func (s *Shell) TempDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.prepare(); err != nil {
		return "", err
	}
	return s.scratch.dir, nil
}

// prepare makes what the first command needs.
func (s *Shell) prepare() error {
	if s.closed {
		return ErrClosed
	}
	if s.scratch != nil {
		return s.scratch.ensure()
	}
	eraseFromOwnEnvironment(s.env.secret)
	scratch, err := newScratch(s.env.get("TMPDIR"))
	if err != nil {
		return err
	}
	watchdog, err := startWatchdog(scratch.dir)
	if err != nil {
		return errors.Join(fmt.Errorf("start the shell's watchdog: %w", err), RemoveAll(scratch.dir))
	}
	s.scratch, s.watchdog = scratch, watchdog
	return nil
}
