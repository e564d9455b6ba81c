package verify

import (
	"context"
	"fmt"
	"math"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// shortcutShare is how much of a gain may come from a shortcut, since honest work also drops some dead code.
const shortcutShare = 0.25

var (
	missesFile = lazy.Match(`(?m)^(e?grep|rg|wc|cat|du|find|ls|stat|gzip): .*No such file`)
	// endsInCount matches a measure whose number no code under test can print.
	endsInCount = lazy.Match(`(^|\|) *(wc|grep -\w*c)[^|;&]*$`)
)

// whyForged says why the number of a measure's latest run is not the measure's own, or returns "".
func (m *measured) whyForged(change *change) string {
	if m.before == nil || m.before.Reading == nil {
		return ""
	}
	before, now := m.before.Result.Output, m.last.Result.Output
	switch file, line := change.Forging(m.last.Report.LastLine, change.allows); {
	case file != "" && !endsInCount(m.Measure):
		return change.redact(fmt.Sprintf("its number comes from the code under test: %s adds %s", file, quote(line)))
	case displaced(before, now):
		return "something now prints after the line that held its number at baseline"
	case missesFile(now) && !missesFile(before):
		return "it no longer finds a file that it measured at baseline"
	}
	return ""
}

// doubtRepeated takes note of a met target whose number the measure only reads from a file that the work wrote, which
// shows when another is put there. No run tells a number that a tool wrote from a made-up one, so it is not refused.
func (p *pass) doubtRepeated(ctx context.Context, m *measured, c check, tree string) {
	if m.result.State != protocol.StatePass || !m.improved() {
		return
	}
	value := math.Abs(readNumber(m.last.Report.LastLine).Value) // in the unit that was printed
	other := math.Floor(value) + 37                             // too far off for the file's size to explain
	paths, edits := p.change.Renumbered(value, other, p.change.allows)
	if len(edits) == 0 {
		return
	}
	r := p.tryAfresh(ctx, p.mix(tree, edits), c)
	if read := readNumber(r.Report.LastLine); read != nil && math.Abs(read.Value) == other {
		p.unknown("%s only repeats a number that the work wrote into %s, so nothing shows that the number is true.",
			quote(m.Measure), list(paths))
	}
}

// discount measures a better tree without its shortcut. If the gain rests on that, the result has the other value and fails.
func (p *pass) discount(ctx context.Context, m *measured, c check, tree string, cut testside.Shortcut) {
	target, baseline := m.samples.Target, goal.Median(m.samples.Baseline)
	if len(cut.Undo) == 0 || len(m.samples.Baseline) == 0 || target.Meets(baseline, baseline) || !m.improved() {
		return
	}
	plain := p.read(ctx, p.mix(tree, cut.Undo), c)
	if plain.Reading == nil { // as when a new test needs the new code
		p.unknown("%s gives no number without the changes to %s, so it is not known how much it gains by %s.",
			quote(m.Measure), list(cut.Paths), cut.What)
		return
	}
	now, value := m.result.Measurement, plain.Reading.Value
	if !target.Meets(value, baseline) && target.Gain(now.Value, value) > shortcutShare*target.Gain(now.Value, baseline) {
		m.result.State, m.result.Cause = protocol.StateFail, fmt.Sprintf(
			"it reads %s only by %s (%s). That counts if the user allows it, with --allow-test-changes FILE",
			describe.Number(now.Value, now.Unit), cut.What, list(cut.Paths))
		now.Value = value
	}
}
