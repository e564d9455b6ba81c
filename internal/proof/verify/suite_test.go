package verify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	tests := []string{
		"old: assert.fail()", "sum: assert.ok(!fs.existsSync('bug'))",
		"flaky: if (fs.existsSync(process.env.LOG)) { fs.rmSync(process.env.LOG); assert.fail() }",
	}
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

func TestAMendedFailureDoesNotExcuseAnotherThatHasNoName(t *testing.T) {
	t.Parallel()
	const counts = "Ran 2 tests in 0.001s\n\nFAILED (failures=1)\n"
	for name, c := range map[string]struct{ before, now, unchecked string }{
		"another test":   {"FAIL: test_1\n" + counts, "FAIL: test_2\n" + counts, "without saying `FAIL: test_2`"},
		"the same test":  {"FAIL: test_1 (3ms)\n" + counts, "FAIL: test_1 (12ms)\n" + counts, ""},
		"only counts":    {counts, counts, "only counts its failures"},
		"another error":  {"a.ts(1,1): error TS2304: No x.\n", "b.ts(1,1): error TS2304: No y.\n", "b.ts"},
		"an error moved": {"a.ts(1,1): error TS2304: No x.\n", "a.ts(7,1): error TS2304: No x.\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"said": c.before}, `echo "$(<said)"; exit 1`)
			f.baseline()
			f.write(files{"said": c.now, "code": ""})
			got := strings.Join(f.check().Unchecked, "\n")
			if !strings.Contains(got, c.unchecked) || c.unchecked == "" && got != "" {
				t.Errorf("unchecked: %q, want %q", got, c.unchecked)
			}
		})
	}
}

func TestTheSuiteRunsForProseToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "test ! -f greeting.md")
	f.baseline()
	f.write(files{"greeting.md": "words"})
	f.expectProject([]string{"the check passed at baseline and now fails (exit code 1)"}, nil, nil)
}

func TestProjectChecksRunOnlyWhenTheyCouldDiffer(t *testing.T) {
	t.Parallel()
	suite := logged("suite", "true")
	f := newFixture(t, nil, suite)
	f.baseline("true")
	f.ran()
	f.equal("nothing changed", f.check().Project[0].Skipped)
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

// members returns a fixture whose suite is found, in a workspace with the members a and b.
func members(t *testing.T) *fixture {
	t.Parallel()
	const manifest = `{"scripts": {"test": "node test.js"}}`
	f := newFixture(t, files{
		"package.json": `{"workspaces": ["*"]}`, "a/package.json": manifest, "b/package.json": manifest,
		"a/test.js": nodeTests("a: "), "b/test.js": nodeTests("b: "),
	})
	f.opts.ProjectChecks = nil
	f.baseline()
	return f
}

func TestWhatTheWorkAddsToTheSuiteIsRun(t *testing.T) {
	f := members(t)
	f.write(files{
		"c/package.json": `{"scripts": {"test": "node test.js"}}`, "c/test.js": nodeTests("c: assert.fail()"),
		"a/package.json": `{"scripts": {"test": "node test.js", "typecheck": "test -f typed"}}`,
	})
	f.equal([]string{"c/test.js: c", "the check is new, and fails (exit code 1)"}, f.check().Regressions())

	f.write(files{"c/test.js": nodeTests("c: "), "a/typed": ""})
	evidence := f.check()
	f.equal(4, len(evidence.Project))
	f.equal([]string(nil), slices.Concat(evidence.Regressions(), evidence.Unchecked, weakened(evidence)))
}

func TestWhatTheWorkRemovesFromTheSuiteIsALostTest(t *testing.T) {
	f := members(t)
	f.write(files{"a/package.json": "{}"})
	f.must(os.RemoveAll(filepath.Join(f.opts.Root, "b")))
	f.restart()
	evidence := f.check()
	f.equal([]string(nil), evidence.Regressions())
	for _, member := range []string{"a", "b"} {
		want := "`cd " + member + " && npm test` is no longer part of the suite"
		if got := strings.Join(weakened(evidence), "\n"); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestTheSuiteMovesToAnEnvironmentThatTheWorkMakes(t *testing.T) {
	t.Parallel()
	const test = "import os, tool, unittest\nclass T(unittest.TestCase):\n  def test_a(self): self.assertFalse(os.path.exists('bug'))\n"
	f := newFixture(t, files{".gitignore": ".venv\n", "test_a.py": test})
	f.opts.ProjectChecks = nil
	f.baseline()
	f.write(files{".venv/tool.py": "", ".venv/bin/python": "#!/bin/sh\nPYTHONPATH=$PYTHONPATH:.venv exec python3 \"$@\"\n", "bug": ""})
	evidence := f.check()
	f.equal([]string{"test_a.T: test_a"}, evidence.Regressions())
	f.equal([]string(nil), evidence.Unchecked)
}

func TestASuiteThatCouldNotRunAtFirstIsComparedLater(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{".gitignore": "node_modules\n",
			"a.test.js": "require('tool');\n" + nodeTests("sum: assert.ok(!fs.existsSync('bug'))")}, "node --test")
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
