package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify/testrun"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxNamed bounds each list of test names in the evidence.
const maxNamed = 100

// compareSuite runs each project check on the frozen tree, and sets it against the old code.
func (p *pass) compareSuite(ctx context.Context) {
	suite := lineup{old: p.v.loadedSuite(p.req)}
	// Prose counts too: tests may read it.
	needed := len(p.change.Code)+len(p.change.Tests) > 0
	if needed {
		suite = p.lineUp(ctx, suite.old)
	}
	// The work may have changed what a script runs, and the replay runs the old one.
	covered, err := p.v.covered(p.req, p.req.BaselineTree, suite.old)
	p.fail(err)
	coveredNow, err := p.v.covered(p.req, p.tree, suite.added)
	p.fail(err)
	maps.Copy(covered, coveredNow)
	commands := slices.Concat(suite.old, suite.added)
	for i, command := range commands {
		entry := goal.ProjectCheck{Command: command}
		switch same := covered[command]; {
		case same != "":
			entry.Result = p.verdict[same].Result
		case !needed:
			entry.Skipped = "nothing changed"
		default:
			p.doing("Running the suite (%d of %d): %s", i+1, len(commands), command)
			entry = p.runMember(ctx, suite, command)
		}
		if entry.Unknown != "" {
			p.unknown("%s %s.", quote(command), entry.Unknown)
		}
		p.evidence.Project = append(p.evidence.Project, entry)
	}
}

// runMember runs one of the suite's commands. The loss of one is a matter for the user, like that of a test.
func (p *pass) runMember(ctx context.Context, suite lineup, command string) goal.ProjectCheck {
	if slices.Contains(suite.removed, command) {
		if now := p.try(ctx, p.tree, command); now.absent() || now.NoTests || now.Result.State == protocol.StateCantRun {
			lost := finding{kind: protocol.TestLost, command: command, what: "is no longer part of the suite"}
			p.addChanges(p.change.describe([]finding{lost}))
			return goal.ProjectCheck{Command: command, Skipped: "the work removed it"}
		}
	}
	entry := p.compare(ctx, command)
	if slices.Contains(suite.added, command) {
		delete(p.verdict, command) // it has no old form to replay
	}
	return entry
}

var noFolder = lazy.Match(`cd: .*(No such file|can't cd)|Could not read package\.json|ERR_PNPM_NO_\w*(SCRIPT|MANIFEST)`)

// absent reports whether a run failed as its tree lacks the folder or script that it names.
func (r *run) absent() bool {
	return !r.passes() && !r.ranTests() && (unwritten(r.Report.Output) || noFolder(r.Report.Output))
}

func quote(command string) string {
	return "`" + strings.ReplaceAll(plaintext.Line(command, 100), "`", "'") + "`"
}

// compare runs one project check. The old code is looked at only if something fails.
func (p *pass) compare(ctx context.Context, command string) (entry goal.ProjectCheck) {
	if key := (runKey{p.tree, command}); p.v.passed[key] != nil && !p.req.KeepFiles {
		p.tried[key] = p.v.passed[key]
	}
	now := p.try(ctx, p.tree, command)
	var fresh, old, flaky []string
	if !now.passes() && !now.NoTests {
		fresh, old = p.sortFailures(ctx, command, now)
	}
	// A new failure gets a second run, and any failure in a copy one in the project.
	if first := now; len(fresh) > 0 || !now.passes() && now.copied && !p.v.opts.TrialsOnly {
		p.inPlace, now = true, p.runHere(ctx, command, false)
		var again []string
		again, old = p.sortFailures(ctx, command, now)
		outcomes := now.outcomes()
		fresh, flaky = goal.SortNewFailures(fresh, again, func(test string) bool { return outcomes[test] == testrun.Passed })
		if differing := unlike(first, now, old); len(differing) > 0 {
			entry.Unknown = "fails in another way in a copy of the project, so " + list(differing) + " cannot be compared with the old code"
		}
	}
	if entry.Unknown == "" && len(fresh) == 0 {
		entry.Unknown = now.blindSpot()
		if entry.Unknown == "" && len(old) > 0 && len(named(now)) == 0 {
			entry.Unknown = swapped(p.try(ctx, p.req.OldTree, command), now)
		}
	}
	p.verdict[command] = now
	entry.Command, entry.Result = command, now.Result
	entry.Regressions, entry.OldFailures, entry.Flaky = bounded(fresh), bounded(old), bounded(flaky)
	return entry
}

// sortFailures sorts what is wrong with a run into what is new and what is old. A failure is old only
// if the old code has it both when the work began and in today's environment, which the work may have
// broken or completed.
func (p *pass) sortFailures(ctx context.Context, command string, now *run) (fresh, old []string) {
	if fresh, old = failures(p.before(ctx, command), now); len(old) == 0 || len(fresh) > 0 {
		return fresh, old
	}
	p.doing("Running the suite on the old code: %s", command)
	return failures(p.try(ctx, p.req.OldTree, command), now)
}

// before returns a command's run on the old side: its baseline or, if that is out of date or showed
// nothing, a trial in today's environment.
func (p *pass) before(ctx context.Context, command string) *run {
	if !p.isCriterion(command) {
		p.awaitBaseline(ctx)
	}
	edits := p.diff(p.req.BaselineTree, p.req.OldTree)
	edited := slices.ContainsFunc(edits, func(edit protocol.FileChange) bool { return !IsProse(edit.Path) })
	if stored := p.checkOf(command).before; stored != nil && !edited && (stored.passes() || stored.ranTests() || p.v.opts.TrialsOnly) {
		return stored
	}
	return p.try(ctx, p.req.OldTree, command)
}

var volatile = lazy.Regexp(`\w*\d\w*`)

// unlike returns those of the failures whose messages differ between two runs.
func unlike(a, b *run, failures []string) []string {
	return slices.DeleteFunc(slices.Clone(failures), func(name string) bool {
		return volatile().ReplaceAllString(a.Report.Messages[name], "") == volatile().ReplaceAllString(b.Report.Messages[name], "")
	})
}

// blindSpot says why a run could hide a new failure behind old ones, or returns "".
func (r *run) blindSpot() string {
	switch {
	case r.passes() || r.NoTests:
		return ""
	case r.Result.State == protocol.StateCantRun || r.Result.TimedOut:
		return "cannot run: " + r.how()
	case len(r.Report.Broken) > 0:
		return "cannot build or load " + list(r.Report.Broken) + ", on the old code either"
	case r.Report.Unfinished:
		return "does not run to its end, on the old code either"
	case !r.ranTests() && r.Result.BuildErrors == 0:
		return "fails on the old code too (" + r.how() + ") and names no tests, so a new failure would not show"
	}
	return ""
}

var (
	faultLine = lazy.Match(`(?i)fail|error|^\s*(not ok|\d+\) |[✗✘✕×●])`)
	tally     = lazy.Match(`(?i)\b\d+ (passed|passing|failed|failing|errors?|failures?)\b|\b(failures|errors)[=:] ?\d`)
	// incidental matches folders and numbers, which differ between two runs with the same failure.
	incidental = lazy.Regexp(`/[^:"'()]*/|\b(0x\w+|\d[\d.]*(m?s)?)\b`)
)

// complaints returns the lines of a run's output that tell of one failure.
func (r *run) complaints() []string {
	lines := slices.DeleteFunc(strings.Split(r.Report.Output, "\n"), func(line string) bool { return !faultLine(line) || tally(line) })
	for _, failure := range r.Result.Failures {
		lines = append(lines, failure.Path+": "+failure.Message)
	}
	return lines
}

// swapped says why failures that have no names may not be the old ones, or returns "". A count does
// not tell: the work may have mended one and caused another.
func swapped(before, now *run) string {
	had := map[string]int{}
	for _, line := range before.complaints() {
		had[incidental().ReplaceAllString(line, "")]++
	}
	lines := now.complaints()
	for _, line := range lines {
		key := incidental().ReplaceAllString(line, "")
		if had[key]--; had[key] < 0 {
			return "fails on the old code too, but without saying " + quote(strings.TrimSpace(line)) + ", so this failure may be new"
		}
	}
	if len(lines) < now.Result.FailedTests {
		return "fails on the old code too and only counts its failures, so a new one would not show"
	}
	return ""
}

// failures sorts what is wrong with a run into what is new and what an earlier run had too.
func failures(before, now *run) (fresh, old []string) {
	// Tests that no longer run are a matter for the replay, which the user can overrule.
	if now.passes() || now.NoTests {
		return nil, nil
	}
	had := set(append(named(before), movedFailures(before, now)...))
	for _, name := range named(now) {
		if had[name] {
			old = append(old, name)
		} else {
			fresh = append(fresh, name)
		}
	}
	if len(fresh) > 0 {
		return fresh, old
	}
	was, is := before.Result, now.Result
	switch {
	case before.absent() && !now.absent() && is.State == protocol.StateFail:
		return []string{"the check is new, and fails (" + now.how() + ")"}, old
	case before.passes() || before.NoTests && was.ExitCode != is.ExitCode:
		return []string{"the check passed at baseline and now fails (" + now.how() + ")"}, old
	case is.TimedOut && !was.TimedOut || now.Report.Unfinished && !before.Report.Unfinished || before.ranTests() && !now.ranTests():
		return []string{"the tests no longer run to their end (" + now.how() + ")"}, old
	case !now.Report.Listed && is.FailedTests > was.FailedTests:
		return []string{fmt.Sprintf("%d tests fail, and %d did at baseline", is.FailedTests, was.FailedTests)}, old
	case len(old) == 0 && is.BuildErrors > was.BuildErrors:
		return []string{fmt.Sprintf("%d build errors, and %d at baseline", is.BuildErrors, was.BuildErrors)}, old
	case len(old) == 0:
		return nil, []string{"the check failed at baseline too (" + now.how() + ")"}
	}
	return nil, old
}

// movedFailures returns the tests that are new here, and named like a failing one that is gone from elsewhere.
func movedFailures(before, now *run) (names []string) {
	was, is, gone := before.outcomes(), now.outcomes(), map[string]bool{}
	for _, test := range before.Report.Tests {
		gone[test.Name] = gone[test.Name] || test.Outcome == testrun.Failed && is[test.Label()] == ""
	}
	for _, test := range now.Report.Tests {
		if gone[test.Name] && was[test.Label()] == "" {
			names = append(names, test.Label())
		}
	}
	return names
}

// named returns a run's failing tests and broken suites.
func named(r *run) (names []string) {
	for _, test := range r.Report.Tests {
		if test.Outcome == testrun.Failed {
			names = append(names, test.Label())
		}
	}
	for _, suite := range r.Report.Broken {
		names = append(names, suite+" does not build or load")
	}
	return names
}

func set(names []string) map[string]bool {
	members := make(map[string]bool, len(names))
	for _, name := range names {
		members[name] = true
	}
	return members
}

func sorted(names map[string]bool) []string { return slices.Sorted(maps.Keys(names)) }

// list names the first few of some things.
func list(names []string) string { return describe.Some(names, 3) }

func bounded(names []string) []string { return describe.First(names, maxNamed) }
