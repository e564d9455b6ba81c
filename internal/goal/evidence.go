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
	// Project has an entry for each project check, once the criteria pass.
	Project []ProjectCheck `json:"project,omitempty"`
	// TestChanges are all changes to existing tests since the baseline, with Allowed not yet set.
	TestChanges []protocol.TestChange `json:"testChanges,omitempty"`
	// Unverified are files that changed after the tree was frozen.
	Unverified []string `json:"unverified,omitempty"`
	// Control is nil until the criteria pass and nothing has broken.
	Control *Control `json:"control,omitempty"`
	// Guarded is true if the suite and the old tests were run, and no criterion is worse than at baseline.
	Guarded bool `json:"guarded,omitzero"`
	// Unchecked says what could not be run, a sentence each.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Control is what running the old code showed.
type Control struct {
	// Failing are the ids of the criteria that really fail without the change.
	Failing []string `json:"failing,omitempty"`
	// NewFailing are the new tests that fail on the old code, and NewPassing those that do not.
	NewFailing []string `json:"newFailing,omitempty"`
	NewPassing []string `json:"newPassing,omitempty"`
}

// Regressions returns the new failures of all project checks.
func (e Evidence) Regressions() (all []string) {
	for _, check := range e.Project {
		all = append(all, check.Regressions...)
	}
	return all
}

// ProjectCheck is one of the project's own checks, compared with its baseline.
type ProjectCheck struct {
	Command string `json:"command"`
	// Skipped says why the check did not run this time: nothing but prose has changed.
	Skipped string               `json:"skipped,omitempty"`
	Result  protocol.CheckResult `json:"result"`
	// Regressions are the tests that fail now, twice over, and did not at baseline. Where the
	// runner names no tests, or the build broke, the one entry says so.
	Regressions []string `json:"regressions,omitempty"`
	// OldFailures failed at baseline and still do.
	OldFailures []string `json:"oldFailures,omitempty"`
	// Unknown says why a new failure could go unseen, if one could.
	Unknown string `json:"unknown,omitempty"`
	// Flaky failed and then passed when run again.
	Flaky []string `json:"flaky,omitempty"`
}
