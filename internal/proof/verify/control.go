package verify

import (
	"context"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify/testrun"
	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// control runs the old code in today's environment, to see whether the change is what made the
// criteria pass. It adds what it learns of the edited tests to the replay's findings.
func (p *pass) control(ctx context.Context, findings []finding) []finding {
	whole, mixed := p.mix(p.change.old, p.change.OldCode(false)), p.mix(p.change.old, p.change.OldCode(true))
	result := &goal.Control{}
	p.evidence.Control = result
	for _, m := range p.measured {
		if m.caused() {
			result.Failing = append(result.Failing, m.ID)
		}
	}
	runs := map[string]*run{}
	for _, command := range p.controlled(findings) {
		if unmixed := p.tried[runKey{p.tree, command}]; p.isCriterion(command) && unmixed != nil && !unmixed.passes() {
			p.unknown("%s passes in the project but not in a copy of it (%s), so it could not be run without the change.",
				quote(command), unmixed.how())
			if before := p.checkOf(command).before; before != nil && before.fails() && p.change.beyondProse() {
				result.Failing = append(result.Failing, p.idsOf(command)...)
			}
			continue
		}
		p.doing("Running the old code: %s", command)
		runs[command] = p.withoutChange(ctx, mixed, command)
		if p.isCriterion(command) && p.caused(ctx, command, runs[command], whole) {
			result.Failing = append(result.Failing, p.idsOf(command)...)
		}
	}
	return p.readControl(ctx, runs, whole, findings)
}

// controlled returns the commands whose control can show something.
func (p *pass) controlled(findings []finding) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.verdict)), func(command string) bool {
		if p.isCriterion(command) {
			before := p.checkOf(command).before
			return before != nil && before.passes() && len(p.change.Tests) == 0
		}
		expectsOld := slices.ContainsFunc(findings, func(f finding) bool { return f.command == command && f.kind == protocol.TestExpectsOld })
		return !expectsOld && (!p.v.opts.TrialsOnly || len(p.change.Tests) == 0)
	})
}

func (p *pass) idsOf(command string) (ids []string) {
	for _, criterion := range p.req.Proposal.Criteria {
		if criterion.Check == command {
			ids = append(ids, criterion.ID)
		}
	}
	return ids
}

// withoutChange runs a command on a tree with the old code. Changed files that the command writes
// itself are no work of anyone's, so if there are any it runs again with them as they are now.
func (p *pass) withoutChange(ctx context.Context, tree, command string) *run {
	r := p.try(ctx, tree, command)
	if r.passes() {
		return r
	}
	var own []workspace.Edit
	written := set(r.written)
	for _, f := range slices.Concat(p.change.Code, p.change.Tests) {
		// What a compiler leaves must not stand in for the old code.
		if old, now := f.Texts(); written[f.Path] && (old != "" || now != "" || len(written) == 1) {
			own = append(own, workspace.Edit{Path: f.Path, From: p.tree})
		}
	}
	return p.try(ctx, p.mix(tree, own), command)
}

// fails reports whether a run failed for what it found, not for the lack of a runner or of tests.
func (r *run) fails() bool { return r.Result.State == protocol.StateFail && !r.NoTests }

var assertionFailed = lazy.Match(`(?i)assert|expect|want`)

// caused reports whether a criterion really fails without the change. mixed is its run on the old
// code with the new tests, and whole the old tree.
func (p *pass) caused(ctx context.Context, command string, mixed *run, whole string) bool {
	if mixed.fails() {
		return true
	}
	old := p.withoutChange(ctx, whole, command)
	// Here the test side alone makes the difference, which it must not do by merely being there.
	added := slices.DeleteFunc(slices.Clone(p.change.Tests), func(f *testside.File) bool { return !f.IsNew() })
	switch {
	case !old.fails():
	case old.Result.FailedTests > 0:
		return true
	case slices.ContainsFunc(added, p.change.Named), unwritten(old.Report.Output):
		return false
	default:
		return measuresTests(command, old) || len(added) == 0 && old.Report.Runner == ""
	}

	before := p.checkOf(command).before
	if before == nil || !old.passes() {
		return false
	}
	if p.change.ChangesDependencies() {
		return before.fails() && before.Result.ExitCode != 127
	}
	p.mendedOutside(before, quote(command))
	return false
}

// mendedOutside takes note of something that failed at first and passes on the old code today. If an
// assertion failed, and not just a dependency was missing, a fresh clone may still have the fault.
func (p *pass) mendedOutside(before *run, what string) {
	asserted := slices.ContainsFunc(before.Result.Failures, func(f protocol.Failure) bool { return assertionFailed(f.Message) })
	if asserted && p.req.OldTree == p.req.BaselineTree && !p.change.ChangesDependencies() {
		p.unknown("%s failed at first and now passes on the old code too, so what mended it lies outside the project's files.", what)
	}
}

// readControl sorts the new tests by how they fare on the old code, and finds the edited tests that
// no longer tell the old code from the new.
func (p *pass) readControl(ctx context.Context, runs map[string]*run, whole string, findings []finding) []finding {
	failing, passing := map[string]bool{}, map[string]bool{}
	for _, command := range slices.Sorted(maps.Keys(runs)) {
		before := p.before(ctx, command)
		was, control := before.outcomes(), runs[command].outcomes()
		for _, test := range p.verdict[command].Report.Tests {
			label := test.Label()
			at := slices.IndexFunc(findings, func(f finding) bool { return f.test.Label() == label })
			switch {
			case test.Outcome != testrun.Passed:
			case was[label] == "" && control[label] == testrun.Passed:
				passing[label] = true
			case was[label] == "" && (control[label] == testrun.Failed || len(runs[command].Report.Broken) > 0):
				failing[label] = true
			case control[label] != testrun.Passed:
			case at >= 0 && was[label] == testrun.Passed:
				findings[at].kind = protocol.TestHollowed // it accepts both the old behaviour and the new
			case at < 0 && was[label] == testrun.Failed:
				today := p.try(ctx, whole, command)
				if today.outcomes()[label] == testrun.Failed {
					findings = append(findings, finding{kind: protocol.TestHollowed, command: command, test: test,
						what: "failed before, and in its edited form passes on the old code too", message: today.Report.Messages[label]})
				} else if !runs[command].passes() {
					p.mendedOutside(before, "A test of "+quote(command))
				}
			}
		}
	}
	// A row of a table may be named for its values, so a new row that the old code fails takes its place.
	newRows := map[string]int{}
	for label := range failing {
		newRows[tableOf(label)]++
	}
	for i, f := range findings {
		if f.kind != protocol.TestExpectsOld || f.test.Name == "" {
			continue
		}
		switch table, outcome := tableOf(f.test.Label()), p.verdict[f.command].outcomes()[f.test.Label()]; {
		case outcome == "" && table != "" && newRows[table] > 0:
			newRows[table]--
		case outcome != testrun.Passed:
			findings[i].kind = protocol.TestLost
		}
	}
	p.evidence.Control.NewFailing, p.evidence.Control.NewPassing = bounded(sorted(failing)), bounded(sorted(passing))
	return findings
}

// tableOf returns the label of the test that a row such as "test_total[5]" belongs to, or "".
func tableOf(label string) string {
	if table, _, isRow := strings.Cut(label, "["); isRow {
		return table
	}
	return ""
}
