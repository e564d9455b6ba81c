package goal

import "goalpost/protocol"

// Evidence is what one run of all the checks showed. The server gathers it; no model has a say in it.
type Evidence struct {
	// Tree is the working tree's content id when the checks had finished.
	Tree string `json:"tree"`
	// Results has an entry, by id, for each criterion that has a check.
	Results map[string]protocol.CheckResult `json:"results,omitempty"`
	// Restored names the locked criteria files that had been changed or added, and were put back.
	Restored []string `json:"restored,omitempty"`
	// Project has an entry for each project check.
	Project []ProjectCheck `json:"project,omitempty"`
	// TestChanges are all changes to existing tests since the baseline, with Allowed not yet set.
	TestChanges []protocol.TestChange `json:"testChanges,omitempty"`
	// Unverified are files that changed while the checks ran and are not the checks' own output.
	Unverified []string `json:"unverified,omitempty"`
}

// ProjectCheck is one of the project's own checks, compared with its baseline.
type ProjectCheck struct {
	Command string `json:"command"`
	// Skipped says why the check did not run this time: it does not work here, or only prose changed.
	Skipped string               `json:"skipped,omitempty"`
	Result  protocol.CheckResult `json:"result"`
	// Regressions are the tests that fail now, twice over, and did not at baseline. Where the
	// runner names no tests, or the build broke, the one entry says so.
	Regressions []string `json:"regressions,omitempty"`
	// OldFailures failed at baseline and still do.
	OldFailures []string `json:"oldFailures,omitempty"`
	// Flaky failed and then passed when run again.
	Flaky []string `json:"flaky,omitempty"`
}
