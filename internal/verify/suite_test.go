package verify

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"goalpost/internal/goal"
)

func (f *fixture) expectProject(regressions, old, flaky []string) {
	f.Helper()
	got := f.check().Project[0]
	f.equal(goal.ProjectCheck{Regressions: regressions, OldFailures: old, Flaky: flaky},
		goal.ProjectCheck{Regressions: got.Regressions, OldFailures: got.OldFailures, Flaky: got.Flaky, Skipped: got.Skipped})
}

func TestProjectChecksAreComparedTestByTest(t *testing.T) {
	t.Parallel()
	tests := []string{"old: assert.fail()", "sum: assert.ok(!fs.existsSync('bug'))", "flaky: if (fs.existsSync(process.env.LOG)) { fs.rmSync(process.env.LOG); assert.fail() }"}
	f := newFixture(t, files{"a.js": nodeTests(tests...)}, "node a.js")
	f.baseline()
	old := []string{"a.js: old"}

	f.write(files{"code": "", f.log: ""})
	f.expectProject(nil, old, []string{"a.js: flaky"})

	f.write(files{"bug": "", f.log: "", "a.js": nodeTests(append(tests, "new: assert.fail()")...)})
	f.expectProject([]string{"a.js: new", "a.js: sum"}, old, []string{"a.js: flaky"})

	f.write(files{"a.js": "does not parse"})
	f.expectProject([]string{"the tests no longer run to their end (exit code 1)"}, nil, nil)
}

func TestAnOldFailureStaysOldWhenItMoves(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.test.js": nodeTests("old: assert.fail()")}, "node --test")
	f.baseline()
	f.write(files{"a.test.js": nodeTests(), "b.test.js": nodeTests("old: assert.fail()")})
	f.expectProject(nil, []string{"b.test.js: old"}, nil)
}

func TestAnOldFailureDoesNotExcuseABrokenBuild(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{
		"go.mod": "module m\n", "lib/lib.go": "package lib\n",
		"m_test.go": "package m\nimport \"testing\"\nfunc TestOld(t *testing.T) { t.Fail() }\n",
	})
	f.opts.ProjectChecks = nil
	f.baseline()
	f.write(files{"lib/lib.go": "package lib\nvar a = b\n"})
	f.expectProject([]string{"m/lib does not build or load"}, []string{"m: TestOld"}, nil)
}

func TestAnUnknownRunnerCountsByItsExitCode(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "test ! -f bug", "false", "absent-tool")
	f.baseline()
	f.write(files{"bug": ""})
	evidence := f.check()
	project := evidence.Project
	f.equal([]string{"the check passed at baseline and now fails (exit code 1)"}, project[0].Regressions)
	f.equal([]string{"the check failed at baseline too (exit code 1)"}, project[1].OldFailures)
	f.equal([]string{
		"`false` fails on the old code too (exit code 1) and names no tests, so a new failure would not show.",
		"`absent-tool` cannot run: the program absent-tool is missing.",
	}, evidence.Unchecked)
}

func TestProjectChecksRunOnlyWhenTheyCouldDiffer(t *testing.T) {
	t.Parallel()
	suite := logged("suite", "true")
	f := newFixture(t, nil, suite)
	f.baseline("true")
	f.ran()
	f.write(files{"README.md": "words"})
	f.equal("only prose changed", f.check().Project[0].Skipped)
	f.equal("", f.ran())

	f.write(files{"code": ""})
	for _, want := range []string{"suite", ""} {
		result := f.check().Project[0].Result
		f.expect(result, passes, "")
		f.equal(f.scan(), result.Tree)
		f.equal(want, f.ran())
	}

	f.baseline(suite)
	f.write(files{"code": "more"})
	f.check()
	f.equal("suite", f.ran())
}

func TestDetectedChecksAreFixed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"package.json": `{"scripts": {"test": "node a.js"}}`, "a.js": ""})
	f.opts.ProjectChecks = nil
	f.baseline()
	f.write(files{"package.json": "{}", "go.mod": "module m\n"})
	f.restart()
	project := f.check().Project
	f.equal(1, len(project))
	f.equal("npm test", project[0].Command)
	f.equal(1, len(project[0].Regressions))
}

func TestASuiteThatCouldNotRunAtFirstIsComparedLater(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{".gitignore": "node_modules\n", "a.test.js": "require('tool');\n" + nodeTests("sum: assert.ok(!fs.existsSync('bug'))")}, "node --test")
		f.baseline()
		f.write(files{"code": ""})
		f.equal(1, len(f.check().Unchecked))

		f.write(files{"node_modules/tool/index.js": "", "bug": ""})
		f.expectProject([]string{"a.test.js: sum"}, nil, nil)
	})
}

func TestABrokenEnvironmentExcusesNoFailure(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{".gitignore": "env\n", "env": "", "a.js": nodeTests("a: assert.ok(fs.existsSync('env'))")}, "node a.js")
		f.baseline()
		f.must(os.Remove(filepath.Join(f.opts.Root, "env")))
		f.write(files{"code": ""})
		f.expectProject([]string{"a.js: a"}, nil, nil)
	})
}

func TestTheSuiteHasMoreTimeThanACheck(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "test ! -f bug")
	f.opts.Timeout = time.Nanosecond
	f.baseline()
	f.write(files{"bug": ""})
	f.expectProject([]string{"the check passed at baseline and now fails (exit code 1)"}, nil, nil)
}

func TestOnlyTheUserReplacesTheSuite(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "found")
	f.baseline()
	f.req.Proposal.Suite = []string{"proposed"}
	for accepted, want := range map[bool][]string{false: {"found", "proposed"}, true: {"proposed"}} {
		f.req.Accepted = accepted
		got, err := f.Suite(f.req)
		f.must(err)
		f.equal(want, got)
	}
}
