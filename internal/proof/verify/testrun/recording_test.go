package testrun

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite testdata/recorded from real runs")

// A sample is a small project, testdata/NAME.txtar, whose header lists commands. For the Nth,
// testdata/recorded/NAME.txtar holds what a real run printed and logged, and the report of it.
type sample struct {
	name, root string
	commands   []string
	recorded   *txtar.Archive
}

func openSample(t *testing.T, name string) *sample {
	project, err := txtar.ParseFile("testdata/" + name + ".txtar")
	must(t, err)
	s := &sample{name: name, commands: strings.Split(strings.TrimSpace(string(project.Comment)), "\n")}
	s.root, err = filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, txtar.Write(project, s.root))
	if s.recorded, err = txtar.ParseFile(s.recordedFile()); !*update {
		must(t, err)
	}
	return s
}

func (s *sample) recordedFile() string { return "testdata/recorded/" + s.name + ".txtar" }

// files returns the recorded files of one command, by name.
func (s *sample) files(n int) map[string]string {
	files := map[string]string{}
	for _, file := range s.recorded.Files {
		if name, ok := strings.CutPrefix(file.Name, fmt.Sprint(n+1, "/")); ok {
			files[name] = strings.NewReplacer("/project", s.root, "^V", goMark).Replace(string(file.Data))
		}
	}
	return files
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(text), 0o755))
}

func describe(command string, r Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "$ %s\n%q listed=%v passed=%d failed=%d skipped=%d buildErrors=%d broken=%v unfinished=%v emptyFilter=%v\n",
		command, r.Runner, r.Listed, r.Passed, r.Failed, r.Skipped, r.BuildErrors, r.Broken, r.Unfinished, r.EmptyFilter)
	for _, test := range r.Tests {
		fmt.Fprintf(&b, "%s %s: %s\n", test.Outcome, test.Suite, test.Name)
	}
	for _, label := range slices.Sorted(maps.Keys(r.Messages)) {
		fmt.Fprintf(&b, "why %s: %q\n", label, machineDetail.ReplaceAllString(r.Messages[label], ""))
	}
	var places []string
	for _, failure := range r.Failures {
		places = append(places, fmt.Sprintf("at %s:%d\n", failure.Path, failure.Line))
	}
	slices.Sort(places)
	return b.String() + strings.Join(places, "")
}

func TestRecordedRuns(t *testing.T) {
	if *update {
		t.Skip("the recordings are being rewritten")
	}
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		name = strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(name, func(t *testing.T) {
			s := openSample(t, name)
			for n, command := range s.commands {
				run, err := Record(Options{Root: s.root, TempDir: t.TempDir(), Command: command})
				must(t, err)
				files := s.files(n)
				var reports []string
				for name, text := range files {
					if log, ok := strings.CutPrefix(name, "log/"); ok {
						write(t, filepath.Join(run.logDir, log), text)
					} else if report, ok := strings.CutPrefix(name, "report/"); ok {
						reports = append(reports, filepath.Join(s.root, report))
						write(t, filepath.Join(s.root, report), text)
						must(t, os.Chtimes(filepath.Join(s.root, report), time.Time{}, run.started.Add(time.Second)))
					}
				}
				_, _ = io.WriteString(run, files["console"])
				if diff := cmp.Diff(files["want"], describe(command, run.Finish())); diff != "" {
					t.Errorf("-want +got:\n%s", diff)
				}
				// They stay, and the next command must take them for old.
				for _, report := range reports {
					must(t, os.Chtimes(report, time.Time{}, run.started))
				}
			}
		})
	}
}

func TestRealGo(t *testing.T)   { t.Parallel(); openSample(t, "go").runReal(t) }
func TestRealNode(t *testing.T) { t.Parallel(); openSample(t, "nodetest").runReal(t) }

func hookedCommand(t *testing.T, root, command string) (*exec.Cmd, *Recording) {
	hookDir := filepath.Join(t.TempDir(), "my hooks")
	for name, text := range Hooks(func(string) bool { return true }) {
		write(t, filepath.Join(hookDir, name), text)
	}
	run, err := Record(Options{Root: root, TempDir: t.TempDir(), Command: command})
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", run.Prelude()+command)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CI=1", "NO_COLOR=1", "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+PythonPath(hookDir),
		"GOALPOST_PROJECT_ROOT="+root)
	cmd.Env = append(cmd.Env, run.Env(hookDir, os.Getenv, false)...)
	return cmd, run
}

// machineDetail matches paths outside the project, and the properties in a JUnit report.
var machineDetail = regexp.MustCompile(`(?s)/[^\s:"')]*/node_modules/|/(?:root|home|usr|opt|tmp|Users|var)/[^\s:"')]*/|` +
	`<properties>.*</properties>| (?:hostname|computerName|runUser|runDeploymentRoot)="[^"]*"| name="\w*@[^"]*"`)

// runReal runs the sample's commands and compares the reports with the recorded ones.
func (s *sample) runReal(t *testing.T) {
	fresh := &txtar.Archive{}
	for n, command := range s.commands {
		keep := func(name string, data []byte) {
			text := strings.NewReplacer(s.root, "/project", goMark, "^V").Replace(string(data))
			text = machineDetail.ReplaceAllString(text, "")
			fresh.Files = append(fresh.Files, txtar.File{Name: fmt.Sprint(n+1, "/", name), Data: []byte(text)})
		}
		cmd, run := hookedCommand(t, s.root, command)
		output, _ := cmd.CombinedOutput()
		_, _ = run.Write(output)
		keep("console", output)
		logs, _ := os.ReadDir(run.logDir)
		for i, log := range logs {
			data, _ := os.ReadFile(filepath.Join(run.logDir, log.Name()))
			if !slices.Contains([]string{".status", ".json", ".toml"}, filepath.Ext(log.Name())) {
				keep(fmt.Sprint("log/", i, filepath.Ext(log.Name())), data)
			}
		}
		report := run.Finish()
		for _, name := range findReports(s.root, "/") {
			if data, _ := os.ReadFile(filepath.Join(s.root, name)); report.Listed {
				keep("report/"+name, data)
			}
		}
		got := describe(command, report)
		keep("want", []byte(got))
		if *update {
			continue
		}
		if diff := cmp.Diff(s.files(n)["want"], got); diff != "" {
			t.Errorf("-want +got:\n%s\n%s", diff, output)
		}
	}
	if *update {
		write(t, s.recordedFile(), string(txtar.Format(fresh)))
	}
}

func TestGoPrintsWhatItWouldWithoutTheHook(t *testing.T) {
	t.Parallel()
	s := openSample(t, "go")
	times := regexp.MustCompile(`[\d.]+s\b|\(cached\)`)
	lines := func(output []byte) []string {
		return slices.Sorted(strings.Lines(times.ReplaceAllString(string(output), "")))
	}
	for _, command := range []string{
		"go test -run 'TestTable|TestSkip|TestFirst' ./...; echo $?",
		"go -C crash test -v; echo $?",
		"go test -cover -covermode=set ./crash ./empty",
		"cd crash && go test; echo $?",
		"go test -list . ./crash; go env GOOS",
	} {
		plain := exec.CommandContext(t.Context(), "bash", "-c", command)
		plain.Dir = s.root
		want, _ := plain.CombinedOutput()
		hooked, run := hookedCommand(t, s.root, command)
		got, _ := hooked.CombinedOutput()
		run.Finish()
		if diff := cmp.Diff(lines(want), lines(got)); diff != "" {
			t.Errorf("%s: -plain +hooked:\n%s", command, diff)
		}
	}
}

func TestLongOutputKeepsTheFailureAndDropsThePasses(t *testing.T) {
	run, err := Record(Options{Root: t.TempDir(), TempDir: t.TempDir()})
	must(t, err)
	passes := bytes.Repeat([]byte("=== RUN   TestFine\n--- PASS: TestFine (0.00s)\n"), 2000)
	for _, piece := range [][]byte{passes, []byte("\x1b[31m--- FAIL: TestBad (0.00s)\x1b[0m\r\n"), passes, bytes.Repeat([]byte("x"), 8<<20)} {
		_, _ = run.Write(piece)
	}
	output := run.Finish().Output
	if !strings.HasPrefix(output, "--- FAIL: TestBad (0.00s)\nxxx") || len(output) > 2*maxLine {
		t.Errorf("got %d bytes, starting %.60q", len(output), output)
	}
}

func TestCompilerErrorsAreCountedAndPlaced(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.ts", "b.c", "C.java", "d.py"} {
		write(t, filepath.Join(root, name), "")
	}
	run, err := Record(Options{Root: root, TempDir: t.TempDir()})
	must(t, err)
	fmt.Fprintf(run, "a.ts(1,5): error TS2304: Cannot find name 'x'.\nb.c:2:3: error: 'y' undeclared\n"+
		"[ERROR] %s/C.java:[3,9] cannot find symbol\n"+
		"../outside.c:1:1: error: no\nTraceback (most recent call last):\n  File \"d.py\", line 4, in f\n    g()\nNameError: g\n", root)
	r := run.Finish()
	want := "[{a.ts 1 TS2304: Cannot find name 'x'.} {b.c 2 'y' undeclared} {C.java 3 cannot find symbol} {d.py 4 NameError: g}]"
	if got := fmt.Sprint(r.Failures); got != want || r.BuildErrors != 4 || r.Runner != "" {
		t.Errorf("got %s, %d build errors, runner %q", got, r.BuildErrors, r.Runner)
	}
}

func TestNamesAndMessagesDoNotDependOnWhereTheProjectLies(t *testing.T) {
	r := newReport("/app", "/app")
	for text, want := range map[string]string{
		"test_read[/app/a.txt]":        "test_read[a.txt]",
		"file:///app/a.js in '/app'":   "a.js in '.'",
		"example.com/app/calc, /apple": "example.com/app/calc, /apple",
	} {
		if got := r.portable(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOnlyThePreludeRemovesGradlesReports(t *testing.T) {
	root := t.TempDir()
	report := filepath.Join(root, "lib/build/test-results/test/TEST-a.xml")
	write(t, report, "")
	cmd, run := hookedCommand(t, root, ": gradle")
	_, err := os.Stat(report)
	must(t, err)
	must(t, cmd.Run())
	run.Finish()
	if _, err := os.Stat(report); err == nil {
		t.Error("the report is still there")
	}
}

func TestCargoWithOnlyItsOwnHarnessIsAnUnknownRunner(t *testing.T) {
	const started = "     Running qa/sum.rs (target/debug/deps/qa-10d2440eb0a7842b)\n"
	for log, runner := range map[string]string{
		started: "",
		started + "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 filtered out\n": "cargo test",
	} {
		run, err := Record(Options{Root: t.TempDir(), TempDir: t.TempDir()})
		must(t, err)
		write(t, filepath.Join(run.logDir, "1.cargo"), log)
		if r := run.Finish(); r.Runner != runner || r.Listed != (runner != "") {
			t.Errorf("%q: runner %q, listed %t", log, r.Runner, r.Listed)
		}
	}
}

func TestNamedReportsAreReadIfThisRunWroteThem(t *testing.T) {
	root, output := t.TempDir(), t.TempDir()
	const junit = `<testsuite><testcase classname="a" name="%s"><failure type="E" message="1 is not 2"/></testcase></testsuite>`
	write(t, filepath.Join(output, "out/old.xml"), fmt.Sprintf(junit, "old"))
	run, err := Record(Options{Root: root, Output: output, TempDir: t.TempDir(), Reports: []string{"./out/**"}})
	must(t, err)
	write(t, filepath.Join(output, "other.xml"), fmt.Sprintf(junit, "unnamed"))
	write(t, filepath.Join(output, "out/new.xml"), fmt.Sprintf(junit, "new"))
	write(t, filepath.Join(output, "out/b/c"), "\ufeff"+
		`<TestRun><Results><UnitTestResult testName="trx" outcome="Passed"/></Results></TestRun>`)
	write(t, filepath.Join(output, "out/d"), "ok 1 - tap # SKIP later\n1..1\n")
	const want = "$ \n" + `"report files" listed=true passed=1 failed=1 skipped=1 buildErrors=0 broken=[] unfinished=false emptyFilter=false
skipped : tap
passed : trx
failed a: new
why a: new: "E: 1 is not 2"
`
	if diff := cmp.Diff(want, describe("", run.Finish())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAReportThatIsCutShortIsUnfinished(t *testing.T) {
	for _, text := range []string{"", "<testsuite><testcase name='a'/>", "<TestRun><Results>", "1..2\nok 1\n", "ok 1\nBail out!\n"} {
		r := newReport(t.TempDir(), "")
		if readAnyFormat(&r, strings.NewReader(text)); !r.Unfinished {
			t.Errorf("%q counts as whole", text)
		}
	}
}

func FuzzParsers(f *testing.F) {
	names, _ := filepath.Glob("testdata/recorded/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		must(f, err)
		for _, file := range archive.Files[:min(len(archive.Files), 8)] {
			f.Add(bytes.ReplaceAll(file.Data, []byte("^V"), []byte(goMark)))
		}
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		r := &Report{root: root}
		for _, runner := range runners {
			if runner.read != nil {
				runner.read(r, bytes.NewReader(data))
			}
		}
		c := newConsole(r)
		eachLine(bytes.NewReader(data), c.line)
		if r.Passed+r.Failed+r.Skipped != len(r.Tests) || len(r.Failures) > 0 || strings.Contains(c.output(), "\x1b") {
			t.Errorf("inconsistent report: %+v", r)
		}
	})
}
