package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLockedFilesArePutBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"elsewhere": "exit 0"})
	f.req.Proposal.Files = files{"checks/a.sh": "exit 1", "checks/b.sh": "exit 1", "checks/lib/c.sh": "exit 1"}
	f.baseline(`cd "$GOALPOST_GOAL_DIR/checks" && { ./a.sh || ./b.sh || lib/c.sh; }`)
	f.equal([]string(nil), f.check().Restored)

	in := func(name string) string { return filepath.Join(f.opts.GoalDir, name) }
	f.must(os.Remove(in("checks/b.sh")))
	f.must(os.Symlink(filepath.Join(f.opts.Root, "elsewhere"), in("checks/b.sh")))
	f.must(os.RemoveAll(in("checks/lib")))
	f.write(files{
		in("checks/a.sh"): "exit 0", in("checks/conftest.py"): "", in("checks/__pycache__/a.pyc"): "", in("criteria.json"): "{}",
		in("hooks/bash-env"): "exit 0",
	})
	f.restart()
	evidence := f.check()
	f.equal([]string{"checks/a.sh", "checks/b.sh", "checks/conftest.py", "checks/lib/c.sh", "criteria.json"}, evidence.Restored)
	f.equal(1, evidence.Results["c1"].ExitCode)
	f.equal([]string(nil), f.check().Restored)
	target, _ := os.ReadFile(filepath.Join(f.opts.Root, "elsewhere"))
	f.equal("exit 0", string(target))
}

func TestNoBaselineIsRetaken(t *testing.T) {
	t.Parallel()
	done, other := logged("done", "test -f done"), logged("other", "test -f other")
	f := newFixture(t, nil, done)
	f.baseline(done, other, other, "")
	f.equal("done other", f.ran())

	f.write(files{"done": "", "other": ""})
	f.restart()
	f.expect(f.baseline(other, logged("true", "true"))["c1"], fails, "")
	f.equal("true", f.ran())

	f.must(f.Reset())
	f.expect(f.baseline(other)["c1"], passes, "")
}

func TestANewerBaselineIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.write(files{filepath.Join(f.opts.GoalDir, baselineFile): `{"version": 99}`})
	if _, err := f.Check(t.Context(), Request{BaselineTree: f.scan()}); err == nil || !strings.Contains(err.Error(), baselineFile) {
		t.Errorf("got %v", err)
	}
}

// saving has the user save a file as each of the proof's steps is announced.
func (f *fixture) saving(versions ...files) {
	f.req.Progress = func(string) {
		if len(versions) > 0 {
			f.write(versions[0])
			versions = versions[1:]
		}
	}
}

func TestASaveIsNeverTakenForTheChecksOutput(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"a": "bad"})
		f.baseline("grep good a")
		f.write(files{"a": "good"})
		f.saving(files{"a": "good, saved"}, files{"a": "broken"})
		evidence := f.check()
		f.equal([]string{"a"}, evidence.Unverified)
		if evidence.Tree != f.scan() || evidence.Results["c1"].Tree == evidence.Tree {
			t.Errorf("the result is bound to a tree that it did not run on")
		}
		f.expect(f.check().Results["c1"], fails, "")
	})
}

func TestASaveDuringTheProofRepeatsIt(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"a": "bad"})
		f.baseline("grep good a")
		f.write(files{"a": "good"})
		f.saving(files{"a": "broken"})
		evidence := f.check()
		f.expect(evidence.Results["c1"], fails, "")
		f.equal(f.scan(), evidence.Results["c1"].Tree)
	})
}

func TestTheChecksOwnOutputStandsAgainstNothing(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, nil, "date +%N >suite.log")
		f.baseline("echo run >>log; touch run-$$.xml; test -f done")
		f.write(files{"done": ""})
		evidence := f.check()
		f.equal([]string(nil), evidence.Unverified)
		f.equal([]string{"c1"}, caused(evidence))
		f.equal(f.scan(), evidence.Results["c1"].Tree)
	})
}

func TestAFailingRunIsNotRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, logged("suite", "true"))
	f.baseline(logged("criterion", "echo run >>log; false"))
	f.ran()
	f.equal([]string(nil), f.check().Unverified)
	f.equal("criterion", f.ran())
}

func TestAProposedTestFailsAtApprovalAndIsLockedInTheProject(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		const name = "test/sum.test.js"
		f := newFixture(t, files{"sum.js": "module.exports = 7"})
		f.req.Proposal.Files = files{name: nodeTests("sums: assert.strictEqual(require('../sum'), 5)")}
		baseline := f.baseline("node --test " + name)["c1"]
		if f.expect(baseline, fails, ""); !strings.Contains(fmt.Sprint(baseline.Failures), "7 !== 5") || exists(f.opts.Root, name) {
			t.Fatalf("the test must fail with its message, and not be in the project yet: %+v", baseline)
		}
		f.write(files{name: nodeTests("sums: ")})
		evidence := f.check()
		f.equal([]string{name}, evidence.Restored)
		f.expect(evidence.Results["c1"], fails, "")
		f.equal(true, holds(filepath.Join(f.opts.GoalDir, displacedDir, name), nodeTests("sums: ")))

		f.write(files{"sum.js": "module.exports = 5"})
		evidence = f.check()
		f.equal([]string{"c1"}, caused(evidence))
		f.equal(0, len(evidence.TestChanges)+len(evidence.Restored))
	})
}

func TestAProposedTestReplacesNoFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.test.js": "the user's"})
	f.req.Proposal.Files = files{"a.test.js": nodeTests("a: ")}
	f.expect(f.baseline("node --test")["c1"], cantRun, "has a file a.test.js already")
}

func TestACheckThatNeedsTheWorkersJobSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.baseline(`test -f "$LOG"`)
	f.write(files{f.log: ""})
	f.req.KillBackground = func() bool { return os.Remove(f.log) == nil }
	f.expect(f.check().Results["c1"], fails, "background command")
}

func TestATestThatStopsRunningIsWeakened(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.test.js": nodeTests("a: ", "b: if (fs.existsSync('off')) return t.skip(); assert.fail()")})
	f.baseline("node a.test.js")
	f.write(files{"off": ""})
	evidence := f.check()
	f.expect(evidence.Results["c1"], passes, "")
	if got := fmt.Sprint(weakened(evidence)); !strings.Contains(got, " b ") {
		t.Errorf("got %s", got)
	}
}

func TestAScriptIsProtectedUnderItsAbsolutePath(t *testing.T) {
	t.Parallel()
	for _, check := range []string{"python3 %s/probe.py", "cd '%s' && python3 probe.py", "cd /tmp; python3 %s/probe.py"} {
		f := newFixture(t, files{"probe.py": "print(1)\nassert 1 == 2\n"})
		f.baseline(fmt.Sprintf(check, f.opts.Root))
		f.write(files{"probe.py": "print(1)\n"})
		if weakened(f.check()) == nil {
			t.Errorf("%s: the lost assertion went unseen", check)
		}
	}
}

func TestIgnoringATestCountsAsDeletingIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.test.js": nodeTests("adds: assert.equal(1 + 1, 2)")})
	f.baseline("true")
	f.write(files{".gitignore": "*.test.js\n"})
	f.equal([]string{"a.test.js  is now ignored by git, which counts as deleting it"}, weakened(f.check()))
}

func TestAProofThatIsCutShortAtAnyStepProvesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.sh": "echo 1", "tests/a.sh": `test "$(sh a.sh)" = 2`}, "true")
	f.baseline("sh tests/a.sh")
	f.write(files{"a.sh": "echo 3", "tests/a.sh": `test "$(sh a.sh)" = 3`})
	steps := 0
	f.req.Progress = func(string) { steps++ }
	f.equal(true, f.check().Guarded && steps >= 3)

	for last := range steps {
		cutAtLast := func() context.Context {
			ctx, cut := context.WithCancel(t.Context())
			t.Cleanup(cut)
			step := 0
			f.req.Progress = func(string) {
				if step++; step > last {
					cut()
				}
			}
			return ctx
		}
		f.req.Halt = nil
		_, err := f.Check(cutAtLast(), f.req)
		f.equal(true, errors.Is(err, context.Canceled))

		// A halt keeps the criteria's results, and still replays their old tests.
		f.req.Halt = cutAtLast()
		evidence := f.check()
		f.expect(evidence.Results["c1"], passes, "")
		f.equal([]any{1, []string(nil)}, []any{len(weakened(evidence)), evidence.Unchecked})
	}
}
