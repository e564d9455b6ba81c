package verify

import (
	"testing"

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
	tests := []string{"old: assert.fail()", "sum: assert.ok(!fs.existsSync('bug'))", "flaky: if (fs.existsSync('.once')) { fs.rmSync('.once'); assert.fail() }"}
	f := newFixture(t, files{".gitignore": ".once", "a.js": nodeTests(tests...)}, "node a.js")
	f.baseline()
	old := []string{"a.js: old"}

	f.write(files{"code": "", ".once": ""})
	f.expectProject(nil, old, []string{"a.js: flaky"})

	f.write(files{"bug": "", ".once": "", "a.js": nodeTests(append(tests, "new: assert.fail()")...)})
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
	project := f.check().Project
	f.equal([]string{"the check passed at baseline and now fails (exit code 1)"}, project[0].Regressions)
	f.equal([]string{"the check failed at baseline too (exit code 1)"}, project[1].OldFailures)
	f.equal("it does not work here: the program absent-tool is missing", project[2].Skipped)
	f.equal([]string{"test ! -f bug", "test ! -f bug", "false"}, f.scripts)
}

func TestProjectChecksRunOnlyWhenTheyCouldDiffer(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "true")
	f.baseline(": criterion")
	f.write(files{"README.md": "words"})
	f.equal("only prose changed", f.check().Project[0].Skipped)
	f.equal([]string{": criterion"}, f.scripts)

	f.write(files{"code": ""})
	for _, want := range [][]string{{": criterion", "true"}, {": criterion"}} {
		result := f.check().Project[0].Result
		f.expect(result, passes, "")
		f.equal(f.scan(), result.Tree)
		f.equal(want, f.scripts)
	}

	f.baseline("true")
	f.write(files{"code": "more"})
	f.check()
	f.equal([]string{"true"}, f.scripts)
}

func TestDetectedChecksAreFixed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"package.json": `{"scripts": {"test": "true"}}`})
	f.opts.ProjectChecks = nil
	f.baseline()
	f.write(files{"package.json": "{}", "go.mod": "module m\n"})
	f.restart()
	project := f.check().Project
	f.equal(1, len(project))
	f.equal("npm test", project[0].Command)
	f.equal(1, len(project[0].Regressions))
}
