package brief

import (
	"fmt"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// ProgressEntry returns the progress log's entry for the iteration that has just been checked.
func ProgressEntry(state *goal.State, logged goal.LogIteration) string {
	heading := fmt.Sprintf("## Iteration %d", logged.Iteration)
	if !logged.Progress {
		heading += " (no progress)"
	}
	lines := []string{heading}
	for _, criterion := range state.Criteria() {
		if criterion.Result != nil {
			lines = append(lines, fmt.Sprintf("- %s: %s (%s)", criterion.ID, criterion.State, plaintext.Line(outcome(*criterion.Result), 200)))
		}
	}
	for _, fact := range state.Facts() {
		lines = append(lines, "- "+plaintext.Line(fact, 200))
	}
	if logged.Summary != "" {
		lines = append(lines, "> "+plaintext.Line(logged.Summary, 300))
	}
	return strings.Join(lines, "\n") + "\n"
}

// IterationNotice tells the user in a line how an iteration ended.
func IterationNotice(state *goal.State, logged goal.LogIteration) string {
	notice := fmt.Sprintf("Iteration %d", logged.Iteration)
	if view := state.View("", nil); len(view.Criteria) > 0 {
		notice += fmt.Sprintf(": %d of %d criteria pass", view.Passing(), len(view.Criteria))
	} else {
		notice += " ended"
	}
	for _, c := range measures(state) {
		if c.Result != nil && c.Result.Measurement != nil {
			notice += ", measured " + describe.Value(c.Result.Measurement)
		}
	}
	if !logged.Progress && state.Status != protocol.StatusComplete {
		notice += ", no progress"
	}
	return strings.Join(append([]string{notice + "."}, state.Facts()...), " ")
}

// IterationTitle names an iteration in the list of checkpoints.
func IterationTitle(state *goal.State) string {
	return fmt.Sprintf("Iteration %d: %s", state.Iteration, state.Objective)
}
