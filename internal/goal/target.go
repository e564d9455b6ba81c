package goal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Target is what a measure's value must reach.
type Target struct {
	// Higher is true if higher values are better, and Strict if the number itself falls short.
	Higher, Strict bool
	Number         float64
	// Relative makes Number a percentage of the baseline.
	Relative bool
}

// ParseTarget reads a comparison such as ">= 95" or "<= 50%".
func ParseTarget(text string) (Target, error) {
	rest := strings.NewReplacer("≥", ">=", "≤", "<=", " the ", "", " ", "").Replace(text)
	t := Target{Higher: strings.HasPrefix(rest, ">")}
	compares := t.Higher || strings.HasPrefix(rest, "<")
	rest, orEqual := strings.CutPrefix(rest[min(len(rest), 1):], "=")
	rest, explicit := strings.CutSuffix(rest, "ofbaseline")
	rest, t.Relative = strings.CutSuffix(rest, "%")
	number, err := strconv.ParseFloat(rest, 64)
	t.Number, t.Strict = number, !orEqual
	switch {
	case !compares || err != nil || math.IsNaN(number) || math.IsInf(number, 0) || explicit && !t.Relative:
		return t, fmt.Errorf("the target %.80q is not a comparison such as '>= 95', or '<= 50%%' of the baseline. "+
			"Its number has no unit: it is in the one that the measure prints", text)
	case t.Relative && t.Higher && !explicit && (number < 100 || number == 100 && orEqual):
		// Read as a share of the baseline it would hold before any work, which is rarely what is meant.
		return t, fmt.Errorf("the target %.80q has two meanings: for that value leave out the %%, or else add 'of the baseline'", text)
	}
	return t, nil
}

// ValidateMeasure reports what is wrong with a measure and its target, if anything.
func ValidateMeasure(measure, target string) error {
	if strings.TrimSpace(measure) == "" {
		return errors.New("a target needs a measure: a shell command whose last line holds a number")
	}
	if target == "" {
		return errors.New("a measure needs a target, such as '>= 95', or '<= 50%' of the baseline")
	}
	_, err := ParseTarget(target)
	return err
}

// Bound returns the value that the target asks for.
func (t Target) Bound(baseline float64) float64 {
	if t.Relative {
		return baseline + math.Abs(baseline)*(t.Number-100)/100
	}
	return t.Number
}

// Gain returns by how much a value is better than another. It is negative if the value is worse.
func (t Target) Gain(value, over float64) float64 {
	if t.Higher {
		return value - over
	}
	return over - value
}

// Meets reports whether a value meets the target.
func (t Target) Meets(value, baseline float64) bool {
	order := cmp.Compare(t.Gain(value, t.Bound(baseline)), 0) // NaN comes first
	return order > 0 || order == 0 && !t.Strict
}
