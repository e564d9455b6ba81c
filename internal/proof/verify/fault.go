package verify

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
)

// fault returns why a check can't run, or "" if its result speaks of the project.
func (v *Verifier) fault(c check, r *run) string {
	if cause := v.misplacedScript(c, r); cause != "" {
		return cause
	}
	if cause := v.missingProgram(c, r); cause != "" {
		return cause
	}
	if r.Result.ExitCode == 0 {
		return ""
	}
	if cause := v.syntaxError(c, r); cause != "" {
		return cause
	}
	// Once a check has worked, an import that fails is the work's doing.
	if c.worked() || r.ranTests() {
		return ""
	}
	return v.failedImport(c, r.Report.Output)
}

var (
	relativeScript = lazy.Regexp(`(?:^|[\s'"=;&|(])(?:\./|\$\{?GOALPOST_PROJECT_ROOT\}?"?/)?(checks/[\w@+./-]+)`)
	goalScript     = lazy.Regexp(`GOALPOST_GOAL_DIR\}?"?/(checks/[\w@+./-]*\w)(?:["'\s;&|)]|$)`)
	entersGoalDir  = lazy.Match(`\b(cd|pushd) +"?\$\{?GOALPOST_GOAL_DIR`)
	notThere       = lazy.Match(`(?i)no such file|not found|can(no|')t (open|find)`)
)

func (v *Verifier) misplacedScript(c check, r *run) string {
	for _, m := range goalScript().FindAllStringSubmatch(c.command, -1) {
		if !exists(v.opts.GoalDir, m[1]) && r.Result.ExitCode != 0 {
			return fmt.Sprintf("%s is not among the criteria's files", m[1])
		}
	}
	if entersGoalDir(c.command) {
		return ""
	}
	for _, m := range relativeScript().FindAllStringSubmatch(c.command, -1) {
		_, own := c.files[m[1]]
		// A project with a checks folder of its own may be meant to gain a file there.
		looked := notThere(r.Report.Output) && (own || !exists(v.opts.Root, checksDir) && !c.worked())
		if looked && !exists(v.opts.Root, m[1]) {
			return fmt.Sprintf(`it looks for %s in the project: write "$GOALPOST_GOAL_DIR/%[1]s"`, m[1])
		}
	}
	return ""
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

var (
	// commandNotFound includes "Permission denied", which is what a PATH with an unreadable folder gives.
	commandNotFound = lazy.Regexp(`(?m)([^\s:]+): command not found$|^\S*sh: (?:line )?\d+: (?:exec: )?([^\s:]+): not found$|` +
		`^\S*sh: \d+: ([^\s:/]+): Permission denied$|` +
		`^\S*(?:env|xargs|timeout|make(?:\[\d+\])?): (?:failed to run command )?['‘]?([\w.+-]+)['’]?: (?:No such file or directory|` +
		`Permission denied)$|` +
		`^\S+: (?:line \d+: )?(/\S+): (?:No such file or directory|cannot execute: required file not found)$|^error: no such command: .(\S+).$`)
	gainsCommands = lazy.Match(`(?m)(^|[;&|(]|-c ['"]) *(source|\.) +\S|\bPATH=| install\b`)
	startsTools   = lazy.Match(`\b(npm|pnpm|yarn|make|cargo) `)
	// missingTool is for tools that are run as Python modules. Any other module may be what the goal is to create.
	missingTool = lazy.Regexp(`(?m)No module named '?(pytest|mypy|ruff|flake8|black|isort|pylint|pyflakes|coverage|tox|nox|build|` +
		`pip|hypothesis)'?$`)
)

func (v *Verifier) missingProgram(c check, r *run) string {
	// A test may print anything, and "a || b" may be a fallback.
	if r.ranTests() && r.Result.ExitCode != 127 || r.Result.ExitCode == 0 && strings.Contains(strings.Join(c.texts(), "\n"), "||") {
		return ""
	}
	matches := append(commandNotFound().FindAllStringSubmatch(r.Report.Output, -1),
		missingTool().FindAllStringSubmatch(r.Report.Output, -1)...)
	for _, m := range matches {
		program := strings.Join(m[1:], "")
		if strings.Contains(program, "/") && (r.Result.ExitCode != 127 || !filepath.IsAbs(program) || shell.Within(program, v.opts.Root)) {
			continue // The goal may be meant to create it.
		}
		tool := Verifies(program+" test") || slices.Contains([]string{"python", "python3", "node", "java"}, program)
		if !tool && slices.ContainsFunc(c.texts(), gainsCommands) {
			continue // So may this one: a function in a sourced file, or a program that is built first.
		}
		// What the project's own scripts call is the project's affair, unless it is a tool that was never there.
		inner := !c.worked() && r.Result.ExitCode != 0 && (tool || startsTools(c.command) || shell.Within(program, v.opts.GoalDir))
		if c.calls(program) || inner {
			return fmt.Sprintf("the program %s is missing", strings.TrimPrefix(program, v.opts.GoalDir+"/"))
		}
	}
	return ""
}

// calls reports whether the check or one of its scripts names the program.
func (c check) calls(program string) bool {
	return slices.ContainsFunc(c.texts(), func(text string) bool {
		commands, _ := permit.Commands(text)
		firstLine, _, _ := strings.Cut(text, "\n")
		return slices.ContainsFunc(append(commands, strings.Fields(firstLine)), func(words []string) bool {
			return slices.Contains(words, program)
		})
	})
}

// syntaxErrors matches the shell's, Python's and Node's complaints. The group is the file.
var syntaxErrors = lazy.Regexp(`(?m)^(?:(?:\S*/)?(?:ba)?sh: (?:\d+: )?(-c|eval)|(/.+?)):(?: line \d+:| \d+:)? (?:[sS]yntax error|` +
	`unexpected EOF|conditional binary operator)|` +
	`^(?:E )? +File "(.+)", line \d+\n(?:(?:E )? .*\n){0,3}(?:E +)?(?:Syntax|Indentation|Tab)Error|` +
	`^(?:file://)?(.+):\d+\n(?:.*\n){2,4}SyntaxError: .*`)

func (v *Verifier) syntaxError(c check, r *run) string {
	output := r.Report.Output
	// The project too may hand code to an interpreter, but then a test or a traceback leads up to it.
	atOnce := !r.ranTests() && !strings.Contains(output, "Traceback (most recent call last)")
	for _, m := range syntaxErrors().FindAllStringSubmatch(output, -1) {
		switch file := strings.Join(m[1:], ""); {
		case strings.Contains(m[0], "export named") || strings.Contains(m[0], "Named export"):
			// Node's word for an export that the goal may be meant to add.
		case shell.Within(file, v.opts.GoalDir):
			return fmt.Sprintf("its script %s does not parse", path.Base(file))
		case file == "eval" && parse(c.command) == nil,
			atOnce && slices.Contains([]string{"-c", "<string>", "<stdin>", "[eval]", "[stdin]"}, file):
			return "it does not parse"
		}
	}
	return ""
}

var (
	// pythonImport matches a failed import, and the place of the import if it is shown.
	pythonImport = lazy.Regexp(`(?m)(?:^(?:  File "(.+)", line \d+.*|(\S+):\d+: in .*)\n(?: .*\n){0,2}(?:E +)?ModuleNotFoundError: |` +
		`: )No module named '?([\w.]+)`)
	nodeImport = lazy.Regexp(`Cannot find (?:module|package) '(.+?)'(?: imported from |\nRequire stack:\n- )(.+)`)
	testFile   = lazy.Match(`(^|/)(test_?[^/]*|[^/]*_test|conftest)\.py$`)
)

// failedImport recognises a check that cannot import a module which the project has.
func (v *Verifier) failedImport(c check, output string) string {
	for _, m := range pythonImport().FindAllStringSubmatch(output, -1) {
		importer, module := m[1]+m[2], strings.ReplaceAll(m[3], ".", "/")
		inProject := importer != "" && (shell.Within(importer, v.opts.Root) || !filepath.IsAbs(importer) && exists(v.opts.Root, importer))
		if inProject && !testFile(importer) {
			continue // The project's own import is wrong.
		}
		if file := v.findModule(c.baselineTree, module); file != "" {
			return fmt.Sprintf("it cannot import %s, which the project has as %s: set PYTHONPATH in the check", m[3], file)
		}
	}
	for _, m := range nodeImport().FindAllStringSubmatch(output, -1) {
		module, importer := m[1], m[2]
		if !shell.Within(importer, v.opts.GoalDir) {
			continue
		}
		// Node looks for modules from the script's folder, which lies outside the project.
		if module[0] == '.' || shell.Within(module, filepath.Dir(v.opts.GoalDir)) || exists(v.opts.Root, "node_modules/"+module) {
			return fmt.Sprintf("it cannot import %s from outside the project: start the path with process.env.GOALPOST_PROJECT_ROOT", module)
		}
	}
	return ""
}

// findModule returns the file of the tree, still present, that a longer PYTHONPATH would make this module.
func (v *Verifier) findModule(tree, module string) string {
	files, _ := v.opts.Tree.Files(tree) // Without the tree, the failure counts as the project's.
	for _, file := range files {
		for _, ending := range []string{".py", "/__init__.py"} {
			dir, found := strings.CutSuffix("/"+file, "/"+module+ending)
			if found && exists(v.opts.Root, file) && !exists(v.opts.Root, dir+"/__init__.py") {
				return file
			}
		}
	}
	return ""
}
