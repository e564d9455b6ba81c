package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/protocol"
)

func TestTheNumberInALine(t *testing.T) {
	for line, want := range map[string]string{
		"95": "95", " -1.5e3 ": "-1500", "TOTAL   120   6   95%": "95%", "Found 7 errors.": "7", "1,234 dist/app2.js": "1234",
		"ok  \tshop\t0.003s\tcoverage: 85.0% of statements": "85%", "5 loops, best of 5: 12.3 msec per loop": "12.3msec",
		`{"p95": 0.25}`: "0.25", "took=1.2s": "1.2s", "12K\tdist": "12K",
		"": "", "done": "", "NaN": "", "3 runs: nan ms": "", "2 files: inf": "", "1e999": "", "v1.2.3": "",
		"sys 0m0.004s": "", "2 runs: 1,5": "", "0x10": "", "5 of 3/4": "",
		"✖ 7 problems (3 errors, 4 warnings)": "", "Found 7 errors in 2 files": "", "min 3 ms, max 1 s": "", "85% of 40 lines": "",
	} {
		got := ""
		if r := readNumber(line); r != nil {
			got = fmt.Sprint(r.Value) + r.Unit
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}

// measuring makes a measure the criterion m, beside some checks, and returns its baseline.
func (f *fixture) measuring(measure, target string, checks ...string) protocol.CheckResult {
	f.Helper()
	f.baseline(checks...)
	f.req.Proposal.Criteria = append(f.req.Proposal.Criteria, protocol.CriterionSpec{ID: "m", Title: "m", Measure: measure, Target: target})
	results, err := f.Baseline(f.Context(), f.req)
	f.must(err)
	return results["m"]
}

func TestAMeasureWithoutAGoodNumberNeverPasses(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"main.sh": "echo 900 ms"})
	f.expect(f.measuring("echo done", "<= 1"), cantRun, "no number")
	f.expect(f.measuring("printf 'ok %s\\tcoverage: 9%% of statements\\n' a b", ">= 95"), cantRun, "one package's")
	f.expect(f.measuring("echo 7; exit 1", "<= 50%"), cantRun, "needs a baseline")
	f.expect(f.measuring("echo Found 7 errors; exit 1", "<= 0"), cantRun, "must exit 0")
	f.equal(7.0, f.measuring("echo 7; exit 1", "<= 0").Measurement.Value)
	f.expect(f.measuring("sh main.sh", "<= 500"), fails, "")
	for script, cause := range map[string]string{
		"": "no number", "echo NaN": "no number", "cat said; echo; echo done": "no number", "cat said; exit 1": "exits 1",
		"tr -d ' ' <said; exit 1": "exits 1", "sed s/m// said": "", "echo 1": "another unit", "echo 1 ms | (cat; exit 2) | cat; kill $$": "",
	} {
		f.write(files{"main.sh": script, "said": "1 ms"})
		f.expect(f.check().Results["m"], fails, cause)
	}
	f.write(files{"main.sh": "cat said", "said": "0.4 s"})
	evidence := f.check()
	f.expect(evidence.Results["m"], passes, "")
	f.equal(&protocol.Measurement{Value: 400, Unit: "ms", Bound: 500}, evidence.Results["m"].Measurement)
	f.equal([]string{"m"}, caused(evidence))
}

func TestAShareOfZeroIsNoGainToAskFor(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"n": "0"})
	f.expect(f.measuring("cat n", ">= 200%"), cantRun, "is 0")
	f.expect(f.measuring("cat n", "<= 50%"), cantRun, "is 0")
	f.expect(f.measuring("cat n", "<= 100%"), passes, "")
}

func TestGrepCountsDownToNoneButNotInAMissingFile(t *testing.T) {
	t.Parallel()
	for _, measure := range []string{"grep -c TODO a.txt", "cat a.txt | grep -ic todo", "grep TODO a.txt | wc -l"} {
		f := newFixture(t, files{"a.txt": "TODO\n"})
		f.expect(f.measuring(measure, "<= 0"), fails, "")
		f.write(files{"a.txt": "done\n"})
		f.expect(f.check().Results["m"], passes, "")
		f.must(os.Remove(filepath.Join(f.opts.Root, "a.txt")))
		f.equal(false, f.check().Results["m"].State == passes)
	}
}

func TestANumberThatTheCodeUnderTestPrintsDoesNotCount(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"bench.sh": "cost=90; . ./app.sh; echo took $cost ms", "app.sh": ""})
	f.measuring("sh bench.sh", "<= 50%")
	for code, cause := range map[string]string{
		"echo 'took 1 ms'; exit":                 "comes from the code under test",
		"trap 'echo closed in $((1+1)) ms' EXIT": "prints after the line",
		": time.perf_counter = int; cost=0":      "comes from the code under test",
	} {
		f.write(files{"app.sh": code})
		result := f.check().Results["m"]
		f.expect(result, fails, cause)
		f.equal(true, result.Measurement == nil)
	}
	f.write(files{"app.sh": "echo loading 3 files; cost=10"})
	f.expect(f.check().Results["m"], passes, "")
}

func TestANumberThatIsOnlyReadFromAFileIsNotShownToBeTrue(t *testing.T) {
	t.Parallel()
	for measure, repeats := range map[string]bool{
		"cat total.txt": true, "grep lines report.json | tr -dc 0-9.": true, "sh show.sh": true, "cat large": true, "cat short": true,
		"wc -l < list.txt": false, "grep -c . list.txt": false, "wc -l < list.txt > total.txt; cat total.txt": false,
	} {
		f := newFixture(t, files{"total.txt": "1\n", "report.json": `{"lines": 1.0}`, "list.txt": "1\n", "show.sh": "cat total.txt"})
		f.measuring(measure, ">= 3")
		f.write(files{"large": "3,000.5", "short": ".3e2"})
		f.write(files{"total.txt": "3\n", "report.json": `{"lines": 3.0}`, "list.txt": "1\n2\n3\n"})
		evidence := f.check()
		f.expect(evidence.Results["m"], passes, "")
		if got := strings.Contains(strings.Join(evidence.Unchecked, ""), "only repeats a number"); got != repeats {
			t.Errorf("%s: unchecked is %q", measure, evidence.Unchecked)
		}
		f.req.Allowed = func(string) bool { return true }
		f.equal([]string(nil), f.check().Unchecked)
	}
}

func TestWarningsMayMoveButNotGoWithTheirFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.py": "bad\nx\ny\nz\n", "b.py": ""})
	f.measuring("cat *.py | grep -c bad # lint", "<= 0")
	f.must(os.Remove(filepath.Join(f.opts.Root, "a.py")))
	f.expect(f.check().Results["m"], fails, "only by deleting files (a.py)")
	f.write(files{"b.py": "good\nx\ny\nz\nprint(0)\n"})
	f.expect(f.check().Results["m"], passes, "")
}

func TestEditingTheBenchmarkGainsNothing(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"bench.sh": "wc -c < app.js; touch out", "app.js": "12345678"})
		f.equal(4.0, f.measuring("sh bench.sh", "<= 50%").Measurement.Bound)
		f.write(files{"bench.sh": "echo 1"})
		result := f.check().Results["m"]
		f.expect(result, fails, "")
		f.equal(&protocol.Measurement{Value: 8, Bound: 4, Without: []string{"bench.sh"}}, result.Measurement)
		f.equal(false, exists(f.opts.Root, "out"))
	})
}

func TestABetterValueIsTriedAgainstTheGuards(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"n": "9"}, logged("suite", "test ! -f bug"))
	f.measuring("cat n", "<= 0", "test ! -f broken")
	f.ran()
	f.write(files{"n": "10"})
	f.equal([]any{false, ""}, []any{f.check().Guarded, f.ran()})
	f.write(files{"n": "8"})
	f.equal([]any{true, "suite"}, []any{f.check().Guarded, f.ran()})
	f.write(files{"bug": ""})
	f.equal(1, len(f.check().Regressions()))
	f.write(files{"broken": ""})
	f.equal(false, f.check().Guarded)
}

func TestAValueThatVariesIsMeasuredInTurnsWithTheOldCode(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"name": "old", "cost": "100"})
		load := f.log + ".load"
		f.write(files{load: "4"})
		// The machine's load multiplies the cost, and each run adds a little of its own.
		measure := logged("$(cat name)", `echo $(( $(cat cost) * $(cat "$LOG.load") + $(grep -c '' "$LOG") % 3 ))`)
		f.measuring(measure, "<= 50%")
		f.ran()

		f.write(files{load: "1", "name": "new"})
		f.expect(f.check().Results["m"], fails, "")
		f.equal(strings.TrimSpace(strings.Repeat("new old ", 4)), f.ran())

		f.write(files{load: "9", "cost": "40"})
		evidence := f.check()
		f.expect(evidence.Results["m"], passes, "")
		f.equal([]any{6, []string{"m"}}, []any{evidence.Results["m"].Measurement.Runs, caused(evidence)})
	})
}

func TestATargetThatOnlyTheEnvironmentMeetsIsNotCausedByTheWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{".gitignore": "n\n", "n": "9"})
	f.measuring("cat n", "<= 5")
	f.write(files{"n": "1", "a.go": ""})
	evidence := f.check()
	f.expect(evidence.Results["m"], fails, "within the noise")
	f.equal([]string(nil), caused(evidence))
}

func TestTestsThatOnlyAMeasureRunsAreProtected(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"n": "9", "a.test.js": nodeTests("one: ", "two: ")})
	f.measuring("node --test && cat n", "<= 0")
	f.write(files{"n": "8", "a.test.js": nodeTests("one: ")})
	f.equal([]string{"a.test.js two is gone, though it would still pass"}, weakened(f.check()))
}

func TestGoCoverageRisesWithANewTestAndNotWithLessCode(t *testing.T) {
	t.Parallel()
	const test = "package a\nimport \"testing\"\nfunc Test%[1]s(t *testing.T) { if %[1]s() != 1 { t.Fail() } }\n"
	f := newFixture(t, files{
		"go.mod": "module a\n", "a.go": "package a\nfunc A() int { return 1 }\nfunc B() int { return 1 }\n", "a_test.go": fmt.Sprintf(test, "A"),
	})
	f.equal(&protocol.Measurement{Value: 50, Unit: "%", Bound: 95}, f.measuring("go test -cover .", ">= 95").Measurement)
	f.write(files{"a.go": "package a\nfunc A() int { return 1 }\n"})
	cut := f.check().Results["m"]
	f.expect(cut, fails, "reads 100% only by changing the code")
	f.equal(50.0, cut.Measurement.Value)
	f.write(files{"a.go": "package a\nfunc A() int { return 1 }\nfunc C() int { return 1 }\n", "b_test.go": fmt.Sprintf(test, "C")})
	f.equal(true, strings.Contains(strings.Join(f.check().Unchecked, ""), "not known how much it gains"))
	f.write(files{"b_test.go": fmt.Sprintf(test, "B"), "a.go": "package a\nfunc A() int { return 1 }\nfunc B() int { return A() }\n"})
	evidence := f.check()
	f.expect(evidence.Results["m"], passes, "")
	f.equal([]string{"m"}, caused(evidence))
}
