package describe

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestAMeasureShowsItsTrendAndTarget(t *testing.T) {
	c := protocol.Criterion{CriterionSpec: protocol.CriterionSpec{ID: "m1", Title: "Small", Measure: "size", Target: "<= 50%"},
		State: protocol.StateFail}
	expect.Equal(t, Trend(c), "no value (target <= 50%)")
	for i, value := range []float64{1234567.4, 9000, 800, 700.123456, 650, 640, 630, 620} {
		c.Trend = append(c.Trend, protocol.TrendPoint{Iteration: i, Value: value})
	}
	c.Result = &protocol.CheckResult{Output: "620 kB", Measurement: &protocol.Measurement{Value: 620, Unit: "kB", Bound: 500}}
	expect.Equal(t, Criterion(c), `✗ m1: Small [fail]
    $ size
    1234567 → … → 700.12 → 650 → 640 → 630 → 620 kB (target <= 50% of the baseline, so <= 500 kB)`)
	if text := Approval(&protocol.Goal{Criteria: []protocol.Criterion{c}}); !strings.Contains(text, "$ size\n    target <= 50%") {
		t.Errorf("the approval lacks the measure or its target:\n%s", text)
	}
}

func TestABaselineShowsTheLineThatItWasReadFrom(t *testing.T) {
	baseline := &protocol.CheckResult{Output: "TOTAL 90%\n\n4 files skipped.", Measurement: &protocol.Measurement{Value: 4}}
	c := protocol.Criterion{CriterionSpec: protocol.CriterionSpec{Measure: "coverage report", Target: ">= 97"},
		Baseline: baseline, Trend: []protocol.TrendPoint{{Value: 4}}}
	for _, text := range []string{Criterion(c), Approval(&protocol.Goal{Criteria: []protocol.Criterion{c}})} {
		expect.Holds(t, text, "read from: 4 files skipped.")
	}
}

func TestTimingsFromDifferentLoadsAreShownAsShares(t *testing.T) {
	m := &protocol.Measurement{Value: 73.65, Old: 232.75, Unit: "ms", Bound: 116.38, Runs: 6, Noise: 41}
	c := protocol.Criterion{CriterionSpec: protocol.CriterionSpec{Measure: "bench", Target: "<= 50%"},
		Result: &protocol.CheckResult{Measurement: m}}
	c.Trend = []protocol.TrendPoint{{Value: 228, Old: 228}, {Value: 45.3, Old: 86}, {Value: m.Value, Old: m.Old}}
	expect.Equal(t, Trend(c), "100% → 52.7% → 31.6% of the old code's value (target <= 50%)")
	c.Target = "< 80"
	expect.Holds(t, Trend(c), "value, now 73.65 ms (target < 80)")
	expect.Holds(t, Measurement(m), "73.65 ms, 31.6% of the old code's 232.75 ms, medians of 6 runs")
}

func TestDiagnosticsThatAreNotShownAreCounted(t *testing.T) {
	result := &protocol.CheckResult{Failures: make([]protocol.Failure, 35), Diagnostics: 36}
	expect.Holds(t, Criterion(protocol.Criterion{CriterionSpec: protocol.CriterionSpec{Check: "lint"}, Result: result}), "… and 16 more")
}
