package protocol

import "cmp"

// Measure is a number that a goal is to reach.
type Measure struct {
	// Measure is a shell command that exits 0, and whose last line holds the number.
	Measure string `json:"measure"`
	// Target is a comparison, such as ">= 95", or "<= 50%" of the baseline.
	Target string `json:"target"`
}

// Measurement is the number that a measure gave.
type Measurement struct {
	// Value is the median, if the runs differ.
	Value float64 `json:"value"`
	// Unit is that of the baseline, such as "%" or "ms", if the measure prints one that Goalpost knows.
	Unit string `json:"unit,omitempty"`
	// Bound is the value that the target asks for.
	Bound float64 `json:"bound"`
	// Runs is set if the value varies. The old and the new code were then measured in turns, each this often.
	Runs int `json:"runs,omitzero"`
	// Old is the old code's median in those turns. A gain of no more than Noise may be chance.
	Old   float64 `json:"old,omitzero"`
	Noise float64 `json:"noise,omitzero"`
	// Without names the files whose edits were left out, since they change how the value is measured.
	Without []string `json:"without,omitempty"`
}

// TrendPoint is a measure's value after an iteration. Iteration 0 is the baseline.
type TrendPoint struct {
	Iteration int     `json:"iteration"`
	Value     float64 `json:"value"`
	// Old is set, on every point, once the value has varied. It is the old code's value under the same load, or else the
	// baseline. Such points compare only as shares of it.
	Old float64 `json:"old,omitzero"`
	// Best is true if it was better than any before it, beyond the noise and with nothing broken.
	Best bool `json:"best,omitzero"`
}

// Command returns the criterion's check or measure. It is empty if the judge decides.
func (c CriterionSpec) Command() string { return cmp.Or(c.Check, c.Measure) }
