package protocol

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
	ID    string `json:"id"`
	Title string `json:"title"`
	// Check is a shell command that passes by exiting 0. Without one, the judge decides.
	Check string `json:"check"`
}

// Criterion is one condition of a goal, with its results.
type Criterion struct {
	ID    string     `json:"id"`
	Title string     `json:"title"`
	Check string     `json:"check"`
	State CheckState `json:"state"`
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
	Criteria []CriterionSpec `json:"criteria"`
	// Files maps "checks/NAME" to the script's text.
	Files map[string]string `json:"files,omitempty"`
	// AllowTestChanges are globs of existing tests that the work may weaken or remove.
	AllowTestChanges []string `json:"allowTestChanges,omitempty"`
}

// TestChange is one change, since the baseline, to an existing test or to a runner's set-up.
type TestChange struct {
	// Key identifies this very change: the same change gives the same key, a further one another.
	Key string `json:"key"`
	// Path is relative to the goal's root. It is empty when only a runner's output shows the change.
	Path string `json:"path"`
	// Test is the test's name, where the change concerns one.
	Test string `json:"test,omitempty"`
	// Detail says what happened, such as "is now skipped".
	Detail string `json:"detail"`
	// Weakens is false for an honest change, such as an added assertion.
	Weakens bool `json:"weakens"`
	// Allowed is true once the user has allowed a weakening.
	Allowed bool `json:"allowed,omitzero"`
}
