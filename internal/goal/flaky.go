package goal

import (
	"slices"
	"time"
)

// A criterion that has turned green runs again: at least once, and up to maxRepeats times within repeatTime.
const (
	maxRepeats = 5
	repeatTime = 10 * time.Second
)

// FlakyCause explains a criterion whose runs disagree.
const FlakyCause = "it passed and then failed on the same files: it is flaky, or cannot be run twice"

// Confirmation follows the repeats of a check that has passed, so that luck does not complete a goal.
type Confirmation struct {
	// PassedBefore is true if the check passed at baseline too, and KnownFlaky if its runs have ever disagreed.
	PassedBefore, KnownFlaky bool
	// SameFiles is true if the repeats get the files on which it passed, apart from what it writes itself.
	SameFiles bool

	runs        int
	spent, last time.Duration
	failed      bool
}

// After returns the confirmation after one more repeat.
func (c Confirmation) After(passed bool, took time.Duration) Confirmation {
	c.runs, c.spent, c.last, c.failed = c.runs+1, c.spent+took, took, c.failed || !passed
	return c
}

// Again reports whether the check is to run once more.
func (c Confirmation) Again() bool {
	switch {
	case c.failed:
		return false
	case c.PassedBefore:
		return c.runs == 0 && !c.SameFiles
	}
	return c.runs == 0 || c.runs < maxRepeats && (c.KnownFlaky || c.spent+c.last <= repeatTime)
}

// FailedAtOnce reports whether the first repeat failed, which the place where it ran may explain.
func (c Confirmation) FailedAtOnce() bool { return c.failed && c.runs == 1 }

// AgainInProject is Again for the repeats that test that explanation, of which there are at least two.
func (c Confirmation) AgainInProject() bool {
	return !c.failed && (c.runs < 2 || c.runs < maxRepeats && c.spent < repeatTime)
}

// Flaky reports whether the runs disagree. The criterion then fails. So it does if other files made it fail.
func (c Confirmation) Flaky() bool { return c.failed && c.SameFiles }

// SortNewFailures divides the suite's new failures into those that a second run confirms and those that
// are flaky. Only passing clears a failure: a second run that stops sooner does not.
func SortNewFailures(first, second []string, passedSecond func(test string) bool) (lasting, flaky []string) {
	if len(first) == 0 {
		return second, nil
	}
	for _, test := range first {
		if slices.Contains(second, test) || len(second) > 0 && !passedSecond(test) {
			lasting = append(lasting, test)
		} else {
			flaky = append(flaky, test)
		}
	}
	return lasting, flaky
}
