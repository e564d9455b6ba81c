package goal_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/goal"
)

func TestTargets(t *testing.T) {
	const baseline = 80
	for text, values := range map[string]struct{ meets, misses float64 }{
		">= 95": {95, 94.9}, ">95": {96, 95}, "<= 0": {0, 1}, "≤ -1.5": {-2, -1}, "<= 50%": {40, 41}, "< 100 %": {79, 80},
		">= 200%": {160, 159}, ">= 95% of the baseline": {76, 75}, "<= 50% of baseline": {40, 41},
	} {
		target, err := goal.ParseTarget(text)
		if err != nil || !target.Meets(values.meets, baseline) || target.Meets(values.misses, baseline) || target.Meets(math.NaN(), baseline) {
			t.Errorf("%s: %+v, %v", text, target, err)
		}
	}
	for text, want := range map[string]string{
		"": "not a comparison", "95": "not a", "== 3": "not a", ">=": "not a", "<= NaN": "not a", "< inf": "not a", "<= 5ms": "no unit",
		">= 95%": "two meanings", ">= 100%": "two meanings",
	} {
		if _, err := goal.ParseTarget(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// passRate times code that takes a share of the old code's time, on a machine with 10% of noise and a rare stall.
func passRate(t *testing.T, text string, share float64) float64 {
	target, err := goal.ParseTarget(text)
	expect.OK(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	timing := func(cost float64) float64 {
		if random.IntN(20) == 0 {
			cost *= 3
		}
		return cost * (1 + 0.1*random.NormFloat64())
	}
	const attempts = 5000
	passes := 0
	for range attempts {
		s := goal.Samples{Target: target, Baseline: []float64{timing(1), timing(1)}}
		for len(s.New) == 0 || s.Again() {
			s.New, s.Old = append(s.New, timing(share)), append(s.Old, timing(1))
		}
		if s.Shortfall() == "" {
			passes++
		}
	}
	return float64(passes) / attempts
}

func TestNoiseRarelyMeetsATargetAndARealGainUsuallyDoes(t *testing.T) {
	for _, c := range []struct {
		target          string
		share, from, to float64
	}{{"< 100%", 1, 0, 0.004}, {"<= 95%", 1, 0, 0.004}, {"<= 50%", 0.6, 0, 0.01}, {"<= 50%", 0.35, 0.94, 1}, {"<= 150%", 1, 0.97, 1}} {
		rate := passRate(t, c.target, c.share)
		if t.Logf("%+v: %.4f", c, rate); rate < c.from || rate > c.to {
			t.Errorf("code that takes %g of the time meets %s at the rate %g", c.share, c.target, rate)
		}
	}
}

func TestAMissWithinTheNoiseSaysSo(t *testing.T) {
	s := goal.Samples{Target: goal.Target{Number: 50, Relative: true}, Baseline: []float64{220, 230}, Old: []float64{70, 84, 88, 99}}
	s.New = []float64{40, 44, 46, 60}
	expect.Holds(t, s.Shortfall(), "by less than the noise")
	s.Old, s.New = []float64{85, 86, 86, 87}, []float64{70, 71, 71, 72}
	expect.Equal(t, s.Shortfall(), goal.ShortOfTarget)
}
