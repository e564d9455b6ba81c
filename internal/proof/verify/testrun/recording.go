package testrun

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed hooks
var hooks embed.FS

// Hooks returns the files, by relative path, that must be in the hook folder, executable. Some
// stand in for a program on PATH; those are left out unless installed says that it exists.
func Hooks(installed func(program string) bool) map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(hooks, "hooks/*/*")
	for _, name := range names {
		data, _ := hooks.ReadFile(name)
		files[strings.TrimPrefix(name, "hooks/")] = string(data)
	}
	files["shims/python3"], files["shims/pytest"] = files["shims/python"], files["shims/python"]
	for _, program := range []string{"bun", "deno", "php", "phpunit", "ctest", "dotnet"} {
		files["shims/"+program] = files["shims/reporter"]
	}
	delete(files, "shims/reporter")
	for name := range files {
		program, isShim := strings.CutPrefix(name, "shims/")
		if isShim && !strings.Contains(program, ".") && (!installed(program) || !installed("awk")) {
			delete(files, name)
		}
	}
	return files
}

// PythonPath is the folder that must come first on PYTHONPATH.
func PythonPath(hookDir string) string { return filepath.Join(hookDir, "python") }

// Options describe the run of a command.
type Options struct {
	// Root is where the command sees the project.
	Root string
	// Output is where the files that the command wrote can be read, at their paths relative to Root.
	// It may hold nothing else. It is Root if empty.
	Output string
	// TempDir gets the logs. The command must be able to write there.
	TempDir string
	Command string
	// Reports are globs, relative to Root, for the reports that the command may write.
	Reports []string
	// Redact, if set, takes the secrets out of a failure's message before that is cut short.
	Redact func(string) string
}

// A Recording watches one run of a command. Runners are made to write their tests to logs in a
// temporary folder, so the command's output stays as it is and may be piped or thrown away.
type Recording struct {
	opts   Options
	logDir string
	// started is by the file system's clock, which reports' times are compared with.
	started time.Time
	// oldReports are needed as well, since that clock ticks only every few milliseconds.
	oldReports map[string]time.Time
	report     Report
	console    *console
	lines      lineWriter
}

// Record begins a recording, and changes nothing in the project. Put Prelude before the command,
// give it Env, write its output to the recording and then call Finish.
func Record(opts Options) (*Recording, error) {
	opts.Output = cmp.Or(opts.Output, opts.Root)
	logDir, err := os.MkdirTemp(opts.TempDir, "goalpost-tests-")
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(logDir)
	if err != nil {
		return nil, err
	}
	run := &Recording{opts: opts, logDir: logDir, started: info.ModTime(), report: newReport(opts.Root, opts.Output)}
	run.report.redact = opts.Redact
	run.console, run.oldReports = newConsole(&run.report), run.namedReports()
	run.lines.each = run.console.line
	return run, nil
}

// Env returns the variables that turn the hooks on, but for PythonPath. getenv reads the
// environment that the command would otherwise get. If uncached is true, go test does not replay
// an earlier result.
func (run *Recording) Env(hookDir string, getenv func(string) string, uncached bool) []string {
	preload := filepath.ToSlash(filepath.Join(hookDir, "node", "preload.cjs"))
	listener := filepath.ToSlash(filepath.Join(hookDir, "ruby", "goalpost_rspec.rb"))
	return []string{
		"GOALPOST_TEST_LOG=" + run.logDir,
		"GOALPOST_TEST_UNCACHED=" + strconv.FormatBool(uncached),
		"PATH=" + filepath.Join(hookDir, "shims") + string(filepath.ListSeparator) + getenv("PATH"),
		"NODE_OPTIONS=" + strings.TrimSpace("--require "+strconv.Quote(preload)+" "+getenv("NODE_OPTIONS")),
		"SPEC_OPTS=" + strings.TrimSpace("--require "+strconv.Quote(listener)+" "+getenv("SPEC_OPTS")),
	}
}

// Write takes the command's output.
func (run *Recording) Write(output []byte) (int, error) { return run.lines.Write(output) }

// Finish reads the logs and reports, and removes the logs.
func (run *Recording) Finish() Report {
	defer os.RemoveAll(run.logDir)
	run.lines.flush()
	r := &run.report
	// Places from the runners have better messages than those picked from the output.
	printed := r.Failures
	r.Failures = nil
	logs, _ := os.ReadDir(run.logDir)
	for _, runner := range runners {
		for _, log := range logs {
			isOwn := runner.read != nil && log.Type().IsRegular() && filepath.Ext(log.Name()) == "."+runner.log
			if isOwn && r.readFile(filepath.Join(run.logDir, log.Name()), runner.read) {
				r.addRunner(runner.name)
			}
		}
		if runner.collect != nil && runner.collect(r, run) {
			r.addRunner(runner.name)
		}
	}
	if run.console.tap.end(); r.Runner == "" && len(run.console.tap.report.Tests) > 0 {
		buildErrors := r.BuildErrors
		*r = *run.console.tap.report
		r.Runner, r.BuildErrors = tapRunner, buildErrors
	}
	// The Python and Node hooks leave this mark when importing project code ends the process.
	r.Unfinished = r.Unfinished || slices.ContainsFunc(logs, func(log fs.DirEntry) bool { return filepath.Ext(log.Name()) == ".exit" })
	for _, failure := range printed {
		r.locate(failure.Path, failure.Line, failure.Message)
	}
	for _, file := range run.console.denoBroken {
		if strings.Contains(r.Runner, "Deno") {
			r.addBroken(file, "")
		}
	}
	for _, suite := range r.Broken {
		r.explain(suite, run.console.goErrors[suite])
	}
	if r.ownHarness && len(r.Tests)+len(r.Broken) == 0 {
		r.Runner = ""
	}
	if r.Listed = r.Runner != ""; !r.Listed {
		s := run.console.summary
		r.Runner, r.Failed, r.Skipped = s.Runner, s.Failed, s.Skipped
		r.Passed = max(s.Passed, run.console.total-s.Failed-s.Skipped)
	}
	slices.SortFunc(r.Tests, func(a, b Test) int { return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name)) })
	slices.Sort(r.Broken)
	r.BuildErrors = max(r.BuildErrors, len(r.Broken))
	r.LastLine, r.Diagnostics = run.console.last, run.console.diagnostics
	r.Output, r.index = run.console.output(), nil
	return *r
}
