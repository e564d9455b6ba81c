package brief

import (
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	md "goalpost/internal/text/markdown"
	"goalpost/protocol"
)

func measures(state *goal.State) []protocol.Criterion {
	return slices.DeleteFunc(state.Criteria(), func(c protocol.Criterion) bool { return c.Measure == "" })
}

// trends tells the worker where each measure has been going.
func (s Situation) trends() string {
	var lines []string
	for _, c := range measures(s.Goal) {
		line := c.ID + ": " + describe.Trend(c) + "."
		if best, has := s.Goal.Record.Numbers.Best[c.ID]; has && !c.Trend[len(c.Trend)-1].Best {
			line += " The last is no new best that counts: the best with nothing broken is " + describe.Value(&best) + "."
		}
		if c.Result != nil {
			line += " " + describe.MeasuredWithout(c.Result.Measurement)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return bullets("Measured so far:", lines)
}

// BestTitle names the best tree in the list of checkpoints.
func BestTitle(best goal.BestTree, criteria []protocol.CriterionSpec) string {
	return fmt.Sprintf("Best after iteration %d: %s", best.Iteration, bestValues(best, criteria))
}

func bestValues(best goal.BestTree, criteria []protocol.CriterionSpec) string {
	var values []string
	for _, c := range criteria {
		if m, has := best.Values[c.ID]; has {
			values = append(values, describe.Value(&m))
		}
	}
	return strings.Join(values, ", ")
}

// bestTree names the best tree of a goal that has stopped short, and the way back to it.
func bestTree(state *goal.State, files Files) string {
	best := state.Record.Numbers.Tree
	if best == nil || state.Status == protocol.StatusComplete {
		return ""
	}
	text := fmt.Sprintf("**Best so far: %s**, after iteration %d, with nothing broken (tree %s).",
		bestValues(*best, state.Proposal.Criteria), best.Iteration, md.Code(best.ID[:min(len(best.ID), 12)]))
	if files.BackToBest == "" {
		return text
	}
	return text + " The files have changed since. To bring it back: " + md.Code(files.BackToBest)
}

// beforeAndAfter returns a measure's values, to follow its name. It is empty for a check.
func beforeAndAfter(c protocol.Criterion) string {
	if c.Result == nil || c.Result.Measurement == nil {
		return ""
	}
	now := c.Result.Measurement
	if now.Old != 0 || c.Baseline == nil || c.Baseline.Measurement == nil {
		return ": " + describe.Value(now)
	}
	return ": " + describe.Value(c.Baseline.Measurement) + " → " + describe.Value(now)
}

// measureNotes say what the table has no room for.
func measureNotes(state *goal.State) (notes []string) {
	for _, c := range measures(state) {
		note := criterionName(c) + ": " + md.Text(describe.Trend(c)) + "."
		if c.Result != nil && c.Result.Measurement != nil {
			if m := c.Result.Measurement; m.Runs > 0 {
				note += " It varies with the load. Last: " + md.Text(describe.Measurement(m)) + "."
			}
			note += " " + md.Text(describe.MeasuredWithout(c.Result.Measurement))
		}
		notes = append(notes, strings.TrimSpace(note))
	}
	return notes
}
