package goal

import (
	"slices"
	"time"

	"goalpost/protocol"
)

// How often the old and the new code are each measured when a value varies: up to quickRounds to see
// a trend, and from sureRounds to maxRounds to meet a target.
const (
	quickRounds = 4
	sureRounds  = 6
	maxRounds   = 10
)

// Samples are a measure's values on the new code and, in turns with them, on the old.
type Samples struct {
	Target Target
	// Baseline has the values from before the work. It is empty if the measure gave none then.
	Baseline []float64
	Old, New []float64
	// Spent is the time that the runs on the new code have taken.
	Spent time.Duration
}

func differ(values []float64) bool {
	return len(values) > 0 && slices.Min(values) != slices.Max(values)
}

// Median returns 0 for no values.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Varies reports whether the old code, or the new, has given different values, as a timing does.
func (s Samples) Varies() bool { return differ(slices.Concat(s.Baseline, s.Old)) || differ(s.New) }

// reference is what a relative target is a share of. A value that varies depends on the machine's
// load too, so only the old code's runs of the same minutes will do.
func (s Samples) reference() float64 {
	if s.Varies() && len(s.Old) > 0 {
		return Median(s.Old)
	}
	return Median(s.Baseline)
}

func (s Samples) nearlyMet() bool { return s.Target.Meets(Median(s.New), s.reference()) }

// Again reports whether to measure both once more. There has been one run on the new code.
func (s Samples) Again() bool {
	switch rounds := len(s.New); {
	case !s.Varies():
		// A coarse timing can repeat itself by chance, so a pass is repeated like that of any check.
		return s.nearlyMet() && (rounds < 2 || rounds < maxRepeats && s.Spent < repeatTime)
	case rounds < quickRounds:
		return true
	case !s.nearlyMet():
		return false
	default:
		return rounds < maxRounds && s.Shortfall() != ""
	}
}

// noise returns the gain that chance may explain, and whether the new code gains more. This is the
// Mann-Whitney test: of all pairs of an old and a new run, the new one may lose so few that
// equal code does as well about once in a thousand times.
func (s Samples) noise() (noise float64, exceeded bool) {
	var gains []float64
	for _, old := range s.Old {
		for _, value := range s.New {
			gains = append(gains, s.Target.Gain(value, old))
		}
	}
	if len(gains) == 0 {
		return 0, false
	}
	slices.Sort(gains)
	mayLose := [maxRounds + 1]int{7: 1, 8: 4, 9: 7, 10: 10}[min(len(s.Old), len(s.New), maxRounds)]
	return Median(gains) - gains[mayLose], gains[mayLose] > 0
}

// Shortfall says why the samples do not show that the target is met. It is empty if they do.
func (s Samples) Shortfall() string {
	switch {
	case len(s.New) == 0 || s.Target.Relative && len(s.Baseline) == 0:
		return "there is no value to compare"
	case !s.nearlyMet():
		if m := s.Measurement(); s.Target.Gain(m.Bound, m.Value) < m.Noise {
			return "it misses the target by less than the noise, so a larger gain is needed to tell"
		}
		return ShortOfTarget
	case len(s.New) < 2 || s.Varies() && len(s.New) < sureRounds:
		return "it was not measured often enough to be sure"
	case !s.Varies():
		return ""
	}
	meeting := 0
	for _, value := range s.New {
		if s.Target.Meets(value, s.reference()) {
			meeting++
		}
	}
	// A guard needs no gain, nor does something that could not be measured before.
	needsGain := len(s.Baseline) > 0 && !s.Target.Meets(Median(s.Baseline), Median(s.Baseline))
	switch _, gains := s.noise(); {
	case !needsGain:
	case len(s.Old) < sureRounds:
		return "its value varies, and the old code can no longer be measured beside it"
	case !gains:
		return "its gain over the old code is within the noise"
	case 4*meeting < 3*len(s.New):
		return "fewer than three runs in four meet the target"
	}
	return ""
}

// ShortOfTarget is the plainest Shortfall, which the value and the target show by themselves.
const ShortOfTarget = "it is short of the target"

// OldMeets reports whether the old code meets the target today, so that the work is not what does.
func (s Samples) OldMeets() bool {
	return len(s.Old) > 0 && s.Target.Meets(Median(s.Old), s.reference())
}

// Measurement sums the samples up.
func (s Samples) Measurement() *protocol.Measurement {
	m := &protocol.Measurement{Value: Median(s.New), Bound: s.Target.Bound(s.reference())}
	if s.Varies() && len(s.Old) > 0 {
		m.Runs, m.Old = len(s.New), Median(s.Old)
		m.Noise, _ = s.noise()
	}
	return m
}
