// Package testrun finds out which tests a command really ran, from the test
// runners' own output and reports.
//
// To add a runner:
//
//  1. Add a row to runners. A name and a summary pattern are enough for counts.
//  2. For names, have hooks/shims/reporter ask it for JUnit XML, TAP or TRX, and name the reader in the
//     row. A runner that writes none of them needs a hook that writes the lines that readEvents takes.
//  3. Add a sample project with its commands as testdata/NAME.txtar, name it in real_e2e_test.go, and
//     record it with `go test -tags e2e -run Real -update`. `make test` replays the recordings, and
//     `make e2e` compares them with real runs.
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

// Label identifies the test, wherever the project lies.
func (t Test) Label() string {
	if t.Suite == "" {
		return t.Name
	}
	return t.Suite + ": " + t.Name
}
