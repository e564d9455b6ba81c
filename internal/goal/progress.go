package goal

import (
	"cmp"
	"maps"
	"slices"

	"goalpost/protocol"
)

// maxSeenTrees is how far back a repeated tree is recognised.
const maxSeenTrees = 200

// Record is the best that the work has reached. Progress is beating it.
type Record struct {
	// Best has each criterion's shortest distance so far, by id.
	Best map[string]Distance `json:"best,omitempty"`
	// Counts has each criterion's best counts so far, by id, and Numbers what the measures have shown.
	Counts  map[string]Counts `json:"counts,omitempty"`
	Numbers Numbers           `json:"numbers,omitzero"`
	// Regressions is the fewest that there have been since there last were none.
	Regressions int `json:"regressions,omitzero"`
	ClosedItems int `json:"closedItems,omitzero"`
	// Trees are the ids, shortened, of the trees that iterations have ended on.
	Trees []string `json:"trees,omitempty"`
}

// Distance is how far a check is from passing.
type Distance struct {
	Hurdle Hurdle `json:"hurdle"`
	// Count is the number of build errors or failing tests, as the hurdle implies.
	Count int `json:"count,omitzero"`
}

// Hurdle is what stops a check from passing. Lower is nearer.
type Hurdle int

// The hurdles. A failure that no runner explains ranks last, since nothing shows how near it is.
const (
	HurdleNone Hurdle = iota
	HurdleTests
	HurdleBuild
	HurdleUnknown
)

func distance(result protocol.CheckResult) Distance {
	switch {
	case result.State == protocol.StatePass:
		return Distance{Hurdle: HurdleNone}
	case result.State == protocol.StateFail && result.BuildErrors > 0:
		return Distance{HurdleBuild, result.BuildErrors}
	case result.State == protocol.StateFail && result.FailedTests > 0:
		return Distance{HurdleTests, result.FailedTests}
	}
	return Distance{Hurdle: HurdleUnknown}
}

func (d Distance) shorterThan(other Distance) bool {
	return cmp.Or(cmp.Compare(d.Hurdle, other.Hurdle), cmp.Compare(d.Count, other.Count)) < 0
}

// Counts show progress in a check that keeps failing for the same kind of reason.
type Counts struct {
	// Diagnostics is the fewest while no test failed. It is 0 until there have been any, since a crash has none either.
	Diagnostics int `json:"diagnostics,omitzero"`
	// PassedTests is the most.
	PassedTests int `json:"passedTests,omitzero"`
}

// with returns the counts after a result, and whether that beats them.
func (c Counts) with(result protocol.CheckResult) (next Counts, beaten bool) {
	next = Counts{c.Diagnostics, max(c.PassedTests, result.PassedTests)}
	if result.FailedTests == 0 && result.Diagnostics > 0 && !result.TimedOut {
		next.Diagnostics = min(cmp.Or(c.Diagnostics, result.Diagnostics), result.Diagnostics)
	}
	return next, next.PassedTests > c.PassedTests || next.Diagnostics < c.Diagnostics
}

// recordCounts reports whether a check that has never passed has better counts than ever.
func (m *machine) recordCounts() (progress bool) {
	counts := map[string]Counts{}
	for _, criterion := range m.Proposal.Criteria {
		best, known := m.Record.Counts[criterion.ID]
		if !known {
			best, _ = best.with(m.Baselines[criterion.ID])
		}
		var beaten bool
		counts[criterion.ID], beaten = best.with(m.Evidence.Results[criterion.ID])
		progress = progress || beaten && criterion.Check != "" && m.Record.Best[criterion.ID].Hurdle != HurdleNone
	}
	m.Record.Counts = counts
	return progress
}

// recordProgress reports whether the iteration got further than any before it, and updates the record.
func (m *machine) recordProgress(closedItems int) bool {
	progress, failing := m.recordNumbers(), false
	if len(m.Evidence.Restored) > 0 || len(m.Weakenings()) > 0 {
		return false
	}
	best := map[string]Distance{}
	maps.Copy(best, m.Record.Best)
	for id, result := range m.Evidence.Results {
		if _, known := best[id]; !known {
			best[id] = distance(m.Baselines[id])
		}
		if now := distance(result); now.shorterThan(best[id]) {
			best[id], progress = now, true
		}
		failing = failing || result.State != protocol.StatePass
	}
	m.Record.Best = best
	progress = m.recordCounts() || progress

	// The suite runs only once the criteria pass.
	regressions := len(m.Evidence.Regressions())
	if fewer := regressions < m.Record.Regressions; !failing && (fewer || m.Record.Regressions == 0) {
		m.Record.Regressions, progress = regressions, progress || fewer
	}

	tree := m.Evidence.Tree[:min(len(m.Evidence.Tree), 12)]
	newTree := m.Evidence.Tree != m.BaselineTree && !slices.Contains(m.Record.Trees, tree)
	if newTree {
		m.Record.Trees = withLatest(m.Record.Trees, tree, maxSeenTrees)
	}
	closedItem := closedItems > m.Record.ClosedItems
	m.Record.ClosedItems = max(closedItems, m.Record.ClosedItems)

	return progress || (!failing && regressions == 0 && (newTree || closedItem))
}
