package goal

import (
	"cmp"
	"maps"
	"slices"

	"goalpost/protocol"
)

// Numbers is what the measures have shown since the baseline. Its maps are by criterion.
type Numbers struct {
	// Trends have the value after each iteration that gave one, and Best the best that counted.
	Trends map[string][]protocol.TrendPoint `json:"trends,omitempty"`
	Best   map[string]protocol.Measurement  `json:"best,omitempty"`
	Tree   *BestTree                        `json:"tree,omitempty"`
}

// BestTree is the tree with the best values on which nothing was broken.
type BestTree struct {
	ID        string                          `json:"id"`
	Iteration int                             `json:"iteration"`
	Values    map[string]protocol.Measurement `json:"values"`
}

// KeepBest asks for a checkpoint of the best tree, which is the working tree.
type KeepBest struct{ BestTree }

func (KeepBest) effect() {}

// rank is positive if a measurement is better than another beyond the noise, and negative if it is worse.
// Timings from different minutes are compared through the old code's, which ran beside each.
func rank(target Target, now, earlier *protocol.Measurement) int {
	if now == nil || earlier == nil {
		return cmp.Compare(count(now != nil), count(earlier != nil))
	}
	over := earlier.Value
	if now.Runs > 0 && earlier.Old != 0 {
		over *= now.Old / earlier.Old
	}
	gain := target.Gain(now.Value, over)
	return count(gain > now.Noise) - count(-gain > now.Noise)
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// recordNumbers adds the iteration's values to the trends, and reports whether one is a new best.
// A value counts only if the guards held.
func (m *machine) recordNumbers() (progress bool) {
	numbers := &m.Record.Numbers
	trends, best, values := map[string][]protocol.TrendPoint{}, map[string]protocol.Measurement{}, map[string]protocol.Measurement{}
	maps.Copy(trends, numbers.Trends)
	maps.Copy(best, numbers.Best)
	held := m.guardsHeld()
	var tree string
	better, worse := false, false
	for _, criterion := range m.Proposal.Criteria {
		target, err := ParseTarget(criterion.Target)
		if err != nil {
			continue // it has no measure
		}
		id, result := criterion.ID, m.Evidence.Results[criterion.ID]
		now := result.Measurement
		if numbers.Tree != nil {
			order := rank(target, now, m.orBaseline(numbers.Tree.Values, id))
			better, worse = better || order > 0, worse || order < 0 && result.State != protocol.StatePass
		}
		if now == nil {
			continue
		}
		point := protocol.TrendPoint{Iteration: m.Iteration, Value: now.Value, Old: now.Old}
		if point.Best = held && rank(target, now, m.orBaseline(best, id)) > 0; point.Best {
			best[id], progress = *now, true
		}
		trends[id] = withLatest(trends[id], point, maxHistory)
		values[id], tree = *now, result.Tree
	}
	if len(values) == 0 {
		return false
	}
	numbers.Trends, numbers.Best = trends, best
	if held && !worse && (better || numbers.Tree == nil && progress) {
		numbers.Tree = &BestTree{ID: tree, Iteration: m.Iteration, Values: values}
		m.do(KeepBest{*numbers.Tree})
	}
	return progress
}

// orBaseline returns a criterion's entry or else its baseline, which is its own old side. It is nil if that gave no number.
func (s *State) orBaseline(values map[string]protocol.Measurement, id string) *protocol.Measurement {
	if value, known := values[id]; known {
		return &value
	}
	if baseline := s.Baselines[id].Measurement; baseline != nil {
		return &protocol.Measurement{Value: baseline.Value, Old: baseline.Value}
	}
	return nil
}

// guardsHeld reports whether the latest checks showed that nothing is broken which held at baseline.
func (s *State) guardsHeld() bool {
	e := s.Evidence
	return e.Guarded && len(e.Restored)+len(e.Regressions())+len(s.Weakenings()) == 0 &&
		!slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool {
			return s.Baselines[c.ID].State == protocol.StatePass && e.Results[c.ID].State != protocol.StatePass
		})
}

// trend returns a measure's values from the baseline on.
func (s *State) trend(id string) (points []protocol.TrendPoint) {
	if baseline := s.Baselines[id].Measurement; baseline != nil {
		points = append(points, protocol.TrendPoint{Value: baseline.Value})
	}
	points = append(points, s.Record.Numbers.Trends[id]...)
	if slices.ContainsFunc(points, func(point protocol.TrendPoint) bool { return point.Old != 0 }) {
		for i, point := range points {
			points[i].Old = cmp.Or(point.Old, points[0].Value)
		}
	}
	return points
}
