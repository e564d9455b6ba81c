package describe

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestAMeasureShowsItsTrendAndTarget(t *testing.T) {
	c := protocol.Criterion{ID: "m1", Title: "Small", Measure: "size", Target: "<= 50%", State: protocol.StateFail}
	expect.Equal(t, Trend(c), "no value (target <= 50%)")
	for i, value := range []float64{1234567.4, 9000, 800, 700.123456, 650, 640, 630, 620} {
		c.Trend = append(c.Trend, protocol.TrendPoint{Iteration: i, Value: value})
	}
	c.Result = &protocol.CheckResult{Output: "620 kB", Measurement: &protocol.Measurement{Value: 620, Unit: "kB", Bound: 500}}
	expect.Equal(t, Criterion(c), `✗ m1: Small [fail]
    $ size
    1234567 → … → 700.12 → 650 → 640 → 630 → 620 kB (target <= 50% of the baseline, which is 500 kB)`)
	if text := Approval(&protocol.Goal{Criteria: []protocol.Criterion{c}}); !strings.Contains(text, "$ size\n    target <= 50%") {
		t.Errorf("the approval lacks the measure or its target:\n%s", text)
	}
}

func TestABaselineShowsTheLineThatItWasReadFrom(t *testing.T) {
	baseline := &protocol.CheckResult{Output: "TOTAL 90%\n\n4 files skipped.", Measurement: &protocol.Measurement{Value: 4}}
	c := protocol.Criterion{Measure: "coverage report", Target: ">= 97", Baseline: baseline, Trend: []protocol.TrendPoint{{Value: 4}}}
	for _, text := range []string{Criterion(c), Approval(&protocol.Goal{Criteria: []protocol.Criterion{c}})} {
		expect.Holds(t, text, "read from: 4 files skipped.")
	}
}
