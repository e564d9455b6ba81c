// Package testrun finds out which tests a command really ran, from the test
// runners' own output and reports.
package testrun

// Outcome is how one test ended.
type Outcome string

// The outcomes. Skipped also covers expected failures and to-dos: tests whose
// result does not count.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Test is one test that a runner reported.
type Test struct {
	// Suite is the package, project-relative file or class that holds the test.
	Suite   string  `json:"suite,omitempty"`
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
}
