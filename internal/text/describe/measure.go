package describe

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"goalpost/protocol"
)

// Number returns a measured value with all of its whole part, and otherwise five significant digits.
func Number(value float64, unit string) string {
	if math.Abs(value) < 1e5 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 5, 64), 64)
	} else {
		value = math.Round(value)
	}
	if unit != "" && unit != "%" {
		unit = " " + unit
	}
	return strconv.FormatFloat(value, 'f', -1, 64) + unit
}

// share returns a value as a percentage of the old code's.
func share(value, old float64) string { return Number(math.Round(1000*value/old)/10, "%") }

// Value returns a measured value and, if it varies with the machine's load, its share of the old code's, which does not.
func Value(m *protocol.Measurement) string {
	if m.Old == 0 {
		return Number(m.Value, m.Unit)
	}
	return Number(m.Value, m.Unit) + ", " + share(m.Value, m.Old) + " of the old code's " + Number(m.Old, m.Unit)
}

// Measurement is Value with how it was taken, if it varies.
func Measurement(m *protocol.Measurement) string {
	if m.Runs == 0 {
		return Value(m)
	}
	return fmt.Sprintf("%s, medians of %d runs in turns, noise %s", Value(m), m.Runs, Number(m.Noise, m.Unit))
}

// Target returns a criterion's target and, if that is a share of a value that stays put, what it comes to.
func Target(c protocol.Criterion) string {
	target, m := oneLine(c.Target), measured(c)
	percent, _, relative := strings.Cut(target, "%")
	switch {
	case !relative || m == nil:
		return "target " + target
	case m.Runs > 0:
		return "target " + percent + "%"
	}
	comparison := strings.TrimRight(percent, "0123456789. ")
	return fmt.Sprintf("target %s%% of the baseline, so %s %s", percent, comparison, Number(m.Bound, m.Unit))
}

// Trend returns a measure's values from the baseline on and its target, as in "71 → 78 → 84 (target >= 95)".
// Values that vary were taken under different loads, so they are given as shares of the old code's.
func Trend(c protocol.Criterion) string {
	const shown = 6
	if len(c.Trend) == 0 {
		return "no value (" + Target(c) + ")"
	}
	var values []string
	first, last := c.Trend[0], c.Trend[len(c.Trend)-1]
	latest := Number(last.Value, cmp.Or(measured(c), &protocol.Measurement{}).Unit)
	for i, point := range c.Trend {
		switch hidden := len(c.Trend) - shown; {
		case i > 0 && i < hidden:
		case i > 0 && i == hidden:
			values = append(values, "…")
		case first.Old != 0:
			values = append(values, share(point.Value, point.Old))
		case i == len(c.Trend)-1:
			values = append(values, latest)
		default:
			values = append(values, Number(point.Value, ""))
		}
	}
	trend := strings.Join(values, " → ")
	if first.Old != 0 {
		if trend += " of the old code's value"; !strings.Contains(c.Target, "%") {
			trend += ", now " + latest
		}
	}
	return trend + " (" + Target(c) + ")"
}

// measured returns a criterion's latest measurement, or nil.
func measured(c protocol.Criterion) *protocol.Measurement {
	for _, result := range []*protocol.CheckResult{c.Result, c.Baseline} {
		if result != nil && result.Measurement != nil {
			return result.Measurement
		}
	}
	return nil
}

// MeasuredWithout says which edits a measurement leaves out, or returns "".
func MeasuredWithout(m *protocol.Measurement) string {
	if m == nil || len(m.Without) == 0 {
		return ""
	}
	return "Edits to what measures, and new comments that hide code from it, do not count. They were left out in: " +
		oneLine(strings.Join(m.Without, ", ")) + "."
}

func (p *page) measure(c protocol.Criterion) {
	p.line("    %s", Trend(c))
	m := measured(c)
	if m != nil && len(c.Trend) == 1 {
		p.source(c.Baseline)
	}
	if m != nil && m.Runs > 0 {
		p.line("    %s", Measurement(m))
	}
	if without := MeasuredWithout(m); without != "" {
		p.line("    %s", without)
	}
	// A value that is only short of its target needs no explaining.
	if r := cmp.Or(c.Result, c.Baseline); r != nil && (r.Measurement == nil || r.ExitCode != 0) {
		p.result(r, outputLines)
	} else if r != nil && r.Cause != "" {
		p.line("    %s", oneLine(r.Cause))
	}
}

// source shows the line that a baseline was read from if it says more than the number, which may be the wrong one.
func (p *page) source(baseline *protocol.CheckResult) {
	if baseline == nil {
		return
	}
	output := strings.TrimSpace(baseline.Output)
	if line := output[strings.LastIndex(output, "\n")+1:]; len(strings.Fields(line)) > 2 {
		p.line("    read from: %s", oneLine(line))
	}
}
