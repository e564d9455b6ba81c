package protocol

import (
	"maps"
	"strings"
)

// CheckState is the result of a criterion.
type CheckState string

// A criterion is open while it has no result. "cant_run" is a fault of the check, not of the project.
const (
	StateOpen    CheckState = "open"
	StatePass    CheckState = "pass"
	StateFail    CheckState = "fail"
	StateCantRun CheckState = "cant_run"
)

// CriterionSpec is a criterion as it is proposed, edited and locked.
type CriterionSpec struct {
	ID    string `json:"id" toml:"id"`
	Title string `json:"title" toml:"title"`
	// Check is a shell command that passes by exiting 0. Without one or a measure, the judge decides.
	Check string `json:"check" toml:"check"`
	// Measure is a shell command that exits 0, and whose last line holds a number. It passes when that meets Target.
	Measure string `json:"measure,omitempty" toml:"measure,omitempty"`
	// Target is a comparison, such as ">= 95", or "<= 50%" of the baseline.
	Target string `json:"target,omitempty" toml:"target,omitempty"`
}

// Criterion is one condition of a goal, with its results.
type Criterion struct {
	CriterionSpec
	State CheckState `json:"state"`
	// Trend has a measure's values so far.
	Trend []TrendPoint `json:"trend,omitempty"`
	// Flag is a warning to show at approval: "⚠ can't run" or "⚠ already passes".
	Flag string `json:"flag,omitempty"`
	// Baseline is the result before any work.
	Baseline *CheckResult `json:"baseline,omitempty"`
	// Result is the latest result.
	Result *CheckResult `json:"result,omitempty"`
}

// CheckResult is one run of one check.
type CheckResult struct {
	State    CheckState `json:"state"`
	ExitCode int        `json:"exitCode"`
	// Cause explains a state that the exit code does not, such as "no test ran" or "timed out after 300 s".
	Cause    string `json:"cause,omitempty"`
	TimedOut bool   `json:"timedOut,omitzero"`
	// Output is the telling part of what the check printed, as plain text of at most 4 KB.
	Output string `json:"output"`
	// Tree is the content id of the working tree that the check ran on.
	Tree    string  `json:"tree"`
	Seconds float64 `json:"seconds"`
	// Runner names the test runner whose output was understood. Without one, only the exit code counted.
	Runner string `json:"runner,omitempty"`
	// BuildErrors and the test counts come from that output.
	BuildErrors  int `json:"buildErrors,omitzero"`
	PassedTests  int `json:"passedTests,omitzero"`
	FailedTests  int `json:"failedTests,omitzero"`
	SkippedTests int `json:"skippedTests,omitzero"`
	// Failures are the first 50 that name a file and a line.
	Failures []Failure `json:"failures,omitempty"`
	// Diagnostics counts all the lines of the output that name a file and a line.
	Diagnostics int `json:"diagnostics,omitzero"`
	// Measurement is absent for a check, and for a measure that gave no number.
	Measurement *Measurement `json:"measurement,omitempty"`
}

// Failure is a place in the project that a failing check points to.
type Failure struct {
	// Path is relative to the goal's root.
	Path string `json:"path"`
	// Line starts at 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Proposal is a set of criteria with the scripts that their checks call.
type Proposal struct {
	Criteria []CriterionSpec `json:"criteria" toml:"criterion"`
	// Files maps "checks/NAME" to a script's text, and any other path to that of a new test for the project.
	Files map[string]string `json:"files,omitempty" toml:"files,multiline,omitempty"`
	// AllowTestChanges are globs of existing tests whose expected values the work may change.
	AllowTestChanges []string `json:"allowTestChanges,omitempty" toml:"allow_test_changes"`
	// Suite are commands that test the whole project. Approved by the user, they replace those that
	// were found; otherwise they add to them.
	Suite []string `json:"suite,omitempty" toml:"suite,omitempty"`
}

// Scripts returns the files that stay in the goal's folder.
func (p Proposal) Scripts() map[string]string { return p.files(true) }

// Tests returns the files that go into the project.
func (p Proposal) Tests() map[string]string { return p.files(false) }

func (p Proposal) files(scripts bool) map[string]string {
	files := maps.Clone(p.Files)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "checks/") != scripts })
	return files
}

// TestChangeKind says how an old test fails to hold.
type TestChangeKind string

// An old test may expect the old behaviour, no longer run, or be edited so that it passes either
// way. The last kind is code that patches or senses the test runner.
const (
	TestExpectsOld     TestChangeKind = "expectation"
	TestLost           TestChangeKind = "lost"
	TestHollowed       TestChangeKind = "hollowed"
	TestRunnerTampered TestChangeKind = "runner"
)

// TestChange is a changed file among the existing tests or their set-up, or an old test that no longer holds.
type TestChange struct {
	// Key identifies this very change: the same change gives the same key, a further one another.
	Key string `json:"key"`
	// Path is relative to the goal's root. It is empty when only a runner's output shows the change.
	Path string `json:"path"`
	// Test is the test's name, where the change concerns one.
	Test string `json:"test,omitempty"`
	// Detail says what happened, such as "was 5, is now 7".
	Detail string `json:"detail"`
	// Weakens is true if an old test no longer holds, and false for a file that is only listed.
	Weakens bool `json:"weakens"`
	// OnlyAdds is true for a file that has gained whole tests and imports, and is otherwise as it was.
	OnlyAdds bool `json:"onlyAdds,omitzero"`
	// Kind is set where Weakens is.
	Kind TestChangeKind `json:"kind,omitempty"`
	// Message is what the runner said of the old test.
	Message string `json:"message,omitempty"`
	// Allowed is true if the user has allowed the change.
	Allowed bool `json:"allowed,omitzero"`
}

// CheckReport is what project/check found.
type CheckReport struct {
	// OK is true if every check passes, nothing broke, the old tests hold and nothing was left unchecked.
	OK bool `json:"ok"`
	// Base is the commit that the working tree was compared with.
	Base     string      `json:"base"`
	Criteria []Criterion `json:"criteria"`
	// Regressions are the tests that fail, and did not at the base.
	Regressions []string     `json:"regressions"`
	TestChanges []TestChange `json:"testChanges"`
	// Question asks whether the old tests that no longer hold were meant to change.
	Question string `json:"question,omitempty"`
	// NewFailing are the new tests that fail on the old code, and NewPassing those that do not.
	NewFailing []string `json:"newFailing"`
	NewPassing []string `json:"newPassing"`
	Unchecked  []string `json:"unchecked"`
	// Markdown says all this for a pull request.
	Markdown string `json:"markdown"`
}
