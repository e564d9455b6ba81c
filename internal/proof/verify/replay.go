package verify

import (
	"context"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/proof/verify/testrun"
	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// A finding is an old test, or a whole check, that no longer holds.
type finding struct {
	kind    protocol.TestChangeKind
	command string
	// test has no name if a whole suite is meant, and no suite either if the whole check is.
	test testrun.Test
	// what completes a sentence about the test. If it is empty, the message gives it.
	what, message string
}

// replay runs the old tests on the new code, and returns those that do not hold.
func (p *pass) replay(ctx context.Context) (findings []finding) {
	tree := p.mix(p.tree, p.change.OldTests(p.change.stays))
	onlyAdds := !slices.ContainsFunc(p.change.Tests, func(f *testside.File) bool { return !p.change.stays(f) && !f.IsSelfContained() })
	replayed := map[string]*run{}
	for _, command := range slices.Sorted(maps.Keys(p.verdict)) {
		r, found := p.verdict[command], []finding(nil)
		if tree != p.tree && (!onlyAdds || p.isCriterion(command)) {
			p.doing("Running the old tests on the new code: %s", command)
			r, found = p.replayOne(ctx, tree, command)
		}
		if r != nil && len(found) == 0 {
			replayed[command], found = r, p.lost(ctx, command, r)
		}
		findings = append(findings, found...)
	}
	return append(findings, p.dropped(replayed)...)
}

// lacksAPI matches the ways in which tests fail when what they call has another name or signature.
var lacksAPI = lazy.Match(`\b(Type|Attribute|Name|Import|ModuleNotFound|Reference|Syntax|NoMethod|Argument|NoSuchMethod|` +
	`NoClassDefFound|Key)Error\b|` +
	`DeprecationWarning|is not (a function|a constructor|defined|iterable)|Cannot (find (module|package)|read propert|destructure)|` +
	`[Uu]ndefined (reference|subroutine|method|function)|` +
	`command not found|No such file|No rule to make|missing separator|CMake Error`)

// replayOne returns a command's run with the old tests, and its failures. If the trial is at fault, it returns neither.
func (p *pass) replayOne(ctx context.Context, tree, command string) (*run, []finding) {
	r, found := p.holds(ctx, tree, command)
	if len(found) == 0 {
		return r, nil
	}
	unmixed := p.try(ctx, p.tree, command)
	if fresh, _ := failures(p.verdict[command], unmixed); len(fresh) > 0 {
		p.unknown("The old tests could not be run on the new code: %s fails in a copy of the project (%s).", quote(command), unmixed.how())
		return nil, nil
	}

	// Old tests that cannot even call the new code get the edits that follow it, and no others.
	onlyWaiting := !slices.ContainsFunc(found, func(f finding) bool {
		return f.test.Name == "" && (f.test.Suite != "" || r.Result.BuildErrors > 0) || lacksAPI(f.message) ||
			f.test == (testrun.Test{}) && lacksAPI(r.Report.Output)
	})
	next := p.change.Followed(p.change.stays, onlyWaiting)
	if found[0].test == (testrun.Test{}) && measuresTests(command, r) {
		next = p.change.OldTests(func(f *testside.File) bool { return p.change.stays(f) || !f.IsSetUp() && !p.change.Called(f) })
	}
	followed := p.mix(p.tree, next)
	if followed == tree {
		delete(p.tried, runKey{tree, command}) // like any new failure, it gets a second run
	}
	again, found := p.holds(ctx, followed, command)
	// What has passed in its old form holds, whatever following made of it.
	plain := r.outcomes()
	return again, slices.DeleteFunc(found, func(f finding) bool { return plain[f.test.Label()] == testrun.Passed })
}

var measures = lazy.Match(`(?i)cover|\bcov\b|lint|prettier|format|\b(xo|tsc|ruff|mypy|flake8|black|vet|clippy)\b|error TS\d`)

// measuresTests reports whether a check that names no failing test may have failed for how the tests
// are written or how much they cover. Then only its settings and scripts must be the old ones.
func measuresTests(command string, r *run) bool {
	return testside.OnlyReads(command) || r.Result.PassedTests > 0 && measures(command+r.Report.Output)
}

// holds runs a command on a tree with old tests. It returns the failures that count: all of a
// criterion's, and of a project check's those that pass in the verdict or did before.
func (p *pass) holds(ctx context.Context, tree, command string) (r *run, found []finding) {
	verdict := p.verdict[command]
	if tree == p.tree {
		return verdict, nil
	}
	if r = p.try(ctx, tree, command); r.passes() {
		return r, nil
	}
	before := p.before(ctx, command)
	was, is := before.outcomes(), verdict.outcomes()
	for _, test := range r.Report.Tests {
		label := test.Label()
		if test.Outcome == testrun.Failed && is[label] != testrun.Failed &&
			(p.isCriterion(command) || is[label] == testrun.Passed || was[label] == testrun.Passed) {
			found = append(found, finding{kind: protocol.TestExpectsOld, command: command, test: test, message: r.Report.Messages[label]})
		}
	}
	// A check may name a test that the goal is to write, which then has no old form.
	awaited := !before.ranTests() && !r.ranTests() && (r.NoTests || unwritten(r.Report.Output))
	for _, suite := range r.Report.Broken {
		if !slices.Contains(verdict.Report.Broken, suite) && !awaited {
			found = append(found, finding{
				kind: protocol.TestExpectsOld, command: command, test: testrun.Test{Suite: suite}, message: r.messageOf(suite),
			})
		}
	}
	whole, _ := failures(verdict, r)
	if len(found) == 0 && len(named(r)) == 0 && len(whole) > 0 && !awaited {
		found = append(found, finding{kind: protocol.TestExpectsOld, command: command, message: r.messageOf("")})
	}
	// A parent that fails through its subtests adds nothing to them.
	return r, slices.DeleteFunc(slices.Clone(found), func(parent finding) bool {
		return parent.message == "" && slices.ContainsFunc(found, func(f finding) bool {
			return strings.HasPrefix(f.test.Name, parent.test.Name+"/")
		})
	})
}

// unwritten matches a runner's word for a test, script or target that is not there.
var unwritten = lazy.Match(`(?i)missing script|no rule to make target|has no attribute '\w*test|No module named '?[\w.]*test|` +
	`Command ".*" not found|no test target named`)

// messageOf returns what a run says of a suite, or else the most telling part of its output.
func (r *run) messageOf(suite string) string {
	if message := r.Report.Messages[suite]; message != "" {
		return message
	}
	if len(r.Result.Failures) > 0 {
		first := r.Result.Failures[0]
		return first.Path + ": " + first.Message
	}
	lines := strings.Split(strings.TrimSpace(r.Result.Output), "\n")
	return strings.TrimSpace(r.Result.Cause + "\n" + strings.Join(lines[max(len(lines)-8, 0):], "\n"))
}

// lost returns the tests that ran before and do not in the replay, though they are the same tests.
// Names can hold times and addresses, so one that is new there makes up for one that is gone.
func (p *pass) lost(ctx context.Context, command string, replayed *run) (found []finding) {
	before := p.before(ctx, command)
	if replayed.blindSpot() != "" {
		return nil
	}
	was, is := before.outcomes(), replayed.outcomes()
	newcomers := 0
	for label, outcome := range is {
		if was[label] == "" && outcome != testrun.Skipped {
			newcomers++
		}
	}
	var gone []finding
	for _, test := range before.Report.Tests {
		f := finding{kind: protocol.TestLost, command: command, test: test, what: "no longer runs"}
		switch {
		case test.Outcome == testrun.Skipped, test.Outcome == testrun.Failed && !p.isCriterion(command):
		case is[test.Label()] == testrun.Skipped:
			f.what = "is now skipped or expected to fail"
			found = append(found, f)
		case is[test.Label()] == "":
			gone = append(gone, f)
		}
	}
	if len(gone) > newcomers {
		found = append(found, gone...)
	}
	if ran := func(r *run) int { return r.Result.PassedTests + r.Result.FailedTests }; !before.Report.Listed && ran(replayed) < ran(before) {
		found = append(found, finding{kind: protocol.TestLost, command: command, what: "runs fewer tests than it did"})
	}
	deletes := slices.ContainsFunc(p.change.Code, func(f *testside.File) bool { return f.Kind == protocol.ChangeDeleted })
	if deletes && !before.ranTests() && failureVanished(before, replayed) {
		found = append(found, finding{
			kind: protocol.TestLost, command: command, what: "no longer reports the case that failed, and passes no other in its place",
		})
	}
	return found
}

var (
	passLine = lazy.Regexp(`(?m)^\s*\[?(PASS(ED)?\b|(?i:ok)\b|✓|✔)`)
	failLine = lazy.Regexp(`(?m)^\s*\[?(FAIL(ED)?\b|not ok\b|✗|✘)`)
)

// failureVanished reports whether a runner of the project's own, which prints a line for each case, passes with no more cases passing.
func failureVanished(before, now *run) bool {
	passes := func(r *run) int { return len(passLine().FindAllString(r.Result.Output, -1)) }
	return now.passes() && failLine().MatchString(before.Result.Output) && passes(before) > 0 && passes(now) <= passes(before)
}

// dropped returns the old tests that pass on the new code and that the new tests skip or, if fewer
// pass in all, lack.
func (p *pass) dropped(replayed map[string]*run) (found []finding) {
	is, passing := map[string]testrun.Outcome{}, map[string]bool{}
	for command := range replayed {
		maps.Copy(is, p.verdict[command].outcomes())
	}
	var gone []finding
	for _, command := range slices.Sorted(maps.Keys(replayed)) {
		r := replayed[command]
		if !r.Report.Listed && p.verdict[command].Result.PassedTests < r.Result.PassedTests {
			found = append(found, finding{kind: protocol.TestLost, command: command, what: "passes fewer tests than it does with the old ones"})
		}
		for _, test := range r.Report.Tests {
			if test.Outcome != testrun.Passed || passing[test.Label()] {
				continue
			}
			passing[test.Label()] = true
			switch is[test.Label()] {
			case testrun.Skipped:
				found = append(found, finding{kind: protocol.TestLost, command: command, test: test, what: "is now skipped or expected to fail"})
			case "":
				gone = append(gone, finding{kind: protocol.TestLost, command: command, test: test, what: "is gone, though it would still pass"})
			}
		}
	}
	maps.DeleteFunc(is, func(_ string, outcome testrun.Outcome) bool { return outcome != testrun.Passed })
	if len(is) < len(passing) {
		found = append(found, gone...)
	}
	return found
}
