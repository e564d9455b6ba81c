package permit

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/guard/secret"
	"goalpost/internal/guard/shell"
)

// ReadOnly reports whether a script is known to change nothing.
func ReadOnly(script string) bool {
	steps, err := parse(script, scope{})
	return err == nil && !slices.ContainsFunc(steps, func(s step) bool { return !s.readOnly() })
}

// Commands returns the words of every simple command in a script. A wrapper such as env, timeout,
// xargs or sh -c gives way to what it runs. A launcher such as npx or sudo is followed by what it
// runs. A variable that the script does not set stays as it was written.
func Commands(script string) ([][]string, error) { return commandsOf(script, true) }

// Programs is like Commands, but a launcher too gives way to what it runs.
func Programs(script string) ([][]string, error) { return commandsOf(script, false) }

func commandsOf(script string, launchers bool) ([][]string, error) {
	steps, err := parse(script, scope{})
	if err != nil {
		return nil, err
	}
	var commands [][]string
	for _, step := range steps {
		if step.kind == command && (launchers || !step.launches) {
			words := make([]string, len(step.words))
			for i, word := range step.words {
				words[i] = written(word)
			}
			commands = append(commands, words)
		}
	}
	return commands, nil
}

func (e *evaluation) script(r Request) {
	var steps []step
	if e.mode != config.ModeFull || len(e.deny) > 0 {
		var err error
		if steps, err = parse(r.Command, e.scope(e.places.Root)); errors.Is(err, errTooBig) {
			e.refuse(err.Error())
			return
		}
	}
	leaves := r.Unsandboxed || r.External && slices.ContainsFunc(steps, func(s step) bool { return !s.readOnly() || e.mayReadHidden(s) })
	// Rules with no pattern hold even for a script with no command in it.
	e.restrict(func(rule rule) bool {
		return rule.pattern == "" && (rule.names("bash") || leaves && rule.names(unsandboxed))
	})
	e.steps(steps, leaves, map[string]bool{})
}

// steps judges a script's steps, and those of each check script that they run for the first time.
func (e *evaluation) steps(steps []step, leaves bool, followed map[string]bool) {
	for _, s := range steps {
		e.step(s, leaves)
		e.touches(s)
		if path := e.checkScript(s); path != "" && !followed[path] {
			followed[path] = true
			e.steps(e.readCheckScript(path, s.dir), false, followed)
		}
	}
}

// scope is what a script can be assumed to start with.
func (e *evaluation) scope(dir string) scope {
	values := map[string]string{"HOME": e.places.UserHome, "GOALPOST_PROJECT_ROOT": e.places.Root}
	if e.places.Home != "" {
		values["GOALPOST_HOME"] = e.places.Home
	}
	if checks := e.places.checks(); checks != "" {
		values["GOALPOST_GOAL_DIR"] = filepath.Dir(checks)
	}
	return scope{dir: dir, values: values}
}

// checkScript returns the goal's check script that a step may run, or "". A model wrote those too.
// Where the folder is not known, as in "$(dirname "$0")/lib.sh", the name decides.
func (e *evaluation) checkScript(s step) string {
	file, checks := s.scriptFile(), e.places.checks()
	switch {
	case file == "" || checks == "":
		return ""
	case isUnknown(file) || s.dir == "" && !shell.IsAbs(file):
		return filepath.Join(checks, filepath.Base(file))
	}
	path := filepath.Clean(shell.Absolute(file, s.dir, ""))
	if shell.Within(path, checks) || shell.IsAbs(file) && shell.Within(shell.Resolve(path), checks) {
		return path
	}
	return ""
}

// readCheckScript returns the steps of a shell script, as far as it parses.
func (e *evaluation) readCheckScript(path, dir string) []step {
	text, err := os.ReadFile(path)
	first, _, _ := bytes.Cut(text, []byte("\n"))
	if err != nil || bytes.HasPrefix(first, []byte("#!")) && !bytes.Contains(first, []byte("sh")) {
		return nil
	}
	steps, _ := parse(string(text), e.scope(dir))
	for i := range steps {
		steps[i].launched = true
	}
	return steps
}

func (e *evaluation) commandAllowed(s step, leaves bool) bool {
	return slices.ContainsFunc(e.allow, func(rule rule) bool {
		return rule.matchesCommand("bash", s.line()) || leaves && rule.matchesCommand(unsandboxed, s.line())
	})
}

// step judges what one step does, the files it touches aside.
func (e *evaluation) step(s step, leaves bool) {
	if s.kind == command || s.kind == wrapper {
		forms := s.forms()
		e.restrict(func(rule rule) bool {
			return slices.ContainsFunc(forms, func(line string) bool {
				return rule.matchesCommand("bash", line) || leaves && rule.matchesCommand(unsandboxed, line)
			})
		})
	}
	allowed := e.commandAllowed(s, leaves)
	if reason := cmp.Or(s.danger(), e.sharedStash(s)); reason != "" && !allowed {
		e.question(quoted(s.line())+" "+reason, "bash("+s.line()+")")
		allowed = true // the question covers whatever else the step does
	}
	switch {
	case s.launched || s.kind == wrapper && s.readOnly():
	case leaves && (e.sandboxed || e.external):
		matches := func(rule rule) bool { return rule.matchesCommand(unsandboxed, s.line()) }
		if (s.kind == command || !s.readOnly()) && !slices.ContainsFunc(e.allow, matches) {
			e.question("it runs outside the sandbox", unsandboxed+"("+s.pattern()+")")
		}
	case allowed || s.readOnly():
	case !e.sandboxed:
		e.question("there is no sandbox, and "+quoted(s.line())+" may change things", "bash("+s.pattern()+")")
	case e.mode == config.ModeAsk:
		e.question("the permission mode is ask", "bash("+s.pattern()+")")
	}
}

// touches judges the files that a step names.
func (e *evaluation) touches(s step) {
	for _, operand := range s.operands() {
		dir := s.dir
		if dir == "" && operand.use == reads && secret.IsFile(operand.word) {
			dir = e.places.Root // it is a secret wherever it lies
		}
		for _, path := range operand.paths(dir) {
			t := newTouch(operand.use, path, true)
			e.file(t, t.tools())
		}
	}
}

// pattern matches a step and its like: `go test *` for a tool with subcommands, `pytest *`
// for a program with one purpose, and the exact line for one that can be made to do anything.
func (s step) pattern() string {
	if s.kind != command {
		return s.line()
	}
	name, args := s.program(), s.words[1:]
	_, launches := wrapperOf(s.words)
	switch {
	case launches || isUnknown(s.words[0]) || isShell(name) || strings.HasPrefix(name, "python") ||
		oneOf(name, "node perl ruby php deno awk sed find rm mv cp dd curl wget source ."):
		return s.line()
	case !oneOf(name, "git go cargo npm pnpm yarn bun make docker gh uv pip poetry mvn gradle dotnet kubectl"):
		return written(s.words[0]) + " *"
	case len(args) == 0 || strings.HasPrefix(args[0], "-") || oneOf(args[0], "run exec"):
		return s.line()
	}
	return written(s.words[0]+" "+args[0]) + " *"
}
