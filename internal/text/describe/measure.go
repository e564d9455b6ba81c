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

// Measurement returns a value and, if it varies, how it compares with the old code's.
func Measurement(m *protocol.Measurement) string {
	if m.Runs == 0 {
		return Number(m.Value, m.Unit)
	}
	return fmt.Sprintf("%s against %s on the old code, medians of %d runs in turns, noise %s",
		Number(m.Value, m.Unit), Number(m.Old, m.Unit), m.Runs, Number(m.Noise, m.Unit))
}

// Target returns a criterion's target and, if that is relative, the value that it comes to.
func Target(c protocol.Criterion) string {
	target := "target " + oneLine(c.Target)
	if m := measured(c); m != nil && strings.Contains(c.Target, "%") {
		return strings.TrimSuffix(target, " of the baseline") + " of the baseline, which is " + Number(m.Bound, m.Unit)
	}
	return target
}

// Trend returns a measure's values from the baseline on and its target, as in "71 → 78 → 84 (target >= 95)".
func Trend(c protocol.Criterion) string {
	const shown = 6
	var values []string
	for i, point := range c.Trend {
		if hidden := len(c.Trend) - shown; i == 0 || i > hidden {
			values = append(values, Number(point.Value, ""))
		} else if i == hidden {
			values = append(values, "…")
		}
	}
	if m := measured(c); m != nil && len(values) > 0 {
		values[len(values)-1] = Number(c.Trend[len(c.Trend)-1].Value, m.Unit)
	}
	return cmp.Or(strings.Join(values, " → "), "no value") + " (" + Target(c) + ")"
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
