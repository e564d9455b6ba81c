package verify

import (
	"context"
	"slices"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

// Baseline writes the criteria's scripts and returns, by id, each check's result before the work.
func (v *Verifier) Baseline(ctx context.Context, req Request) (map[string]protocol.CheckResult, error) {
	release, err := v.checking.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if _, err := v.prepare(req.Proposal); err != nil {
		return nil, err
	}
	if err := v.load(req); err != nil {
		return nil, err
	}
	results, taken := map[string]protocol.CheckResult{}, map[string]*run{}
	occupied := Occupied(v.opts.Root, req.Proposal, req.Placed)
	for _, criterion := range req.Proposal.Criteria {
		if criterion.Command() == "" {
			continue
		}
		if earlier, ok := req.Baselines[criterion.ID]; ok {
			results[criterion.ID] = earlier
			continue
		}
		if occupied != nil {
			results[criterion.ID] = notRun(occupied.Error()).Result
			continue
		}
		if criterion.Measure != "" {
			if results[criterion.ID], err = v.baselineMeasure(ctx, req, criterion); err != nil {
				return nil, err
			}
			continue
		}
		if taken[criterion.Check] == nil {
			if taken[criterion.Check], err = v.takeBaseline(ctx, req, criterion.Check); err != nil {
				return nil, err
			}
		}
		result := taken[criterion.Check].Result
		if result.TimedOut && req.Accepted {
			result.State = protocol.StateFail
		}
		results[criterion.ID] = result
	}
	// The checks may have left files beside their scripts.
	_, err = v.lock(req.Proposal)
	return results, err
}

func (v *Verifier) checkOf(req Request, command string) check {
	c := check{
		command: command, files: req.Proposal.Scripts(), baselineTree: req.BaselineTree, accepted: req.Accepted,
		timeout: v.opts.Timeout, answers: map[string]error{},
	}
	c.before = v.baselineOf(c.key())
	return c
}

// takeBaseline runs a criterion's check, unless its baseline is stored. One that could not run is
// tried again: what it lacked may be there now.
func (v *Verifier) takeBaseline(ctx context.Context, req Request, command string) (r *run, err error) {
	c, withTests := v.checkOf(req, command), len(req.Proposal.Tests()) > 0
	if c.worked() && !withTests && !c.before.WithTests {
		return c.before, nil
	}
	c.before = nil
	// The proposal's tests reach the project only once they are approved.
	if withTests || req.Late || v.opts.TrialsOnly {
		var tree string
		if tree, err = v.oldSide(req); err == nil {
			r, err = v.try(ctx, tree, c)
		}
	} else {
		r, err = v.executeInPlace(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	r.WithTests = withTests
	return r, v.update(func(stored *baselines) { stored.Runs[c.key()] = r })
}

func (v *Verifier) executeInPlace(ctx context.Context, c check) (*run, error) {
	tree, err := v.opts.Tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.execute(ctx, c, nil)
	if err == nil {
		r.Result.Tree = tree
	}
	return r, err
}

// Suite returns the commands that guard the whole project.
func (v *Verifier) Suite(req Request) ([]string, error) {
	if err := v.load(req); err != nil {
		return nil, err
	}
	return v.loadedSuite(req), nil
}

func (v *Verifier) loadedSuite(req Request) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	// Only a person may replace what was found.
	if len(req.Proposal.Suite) > 0 && req.Accepted {
		return req.Proposal.Suite
	}
	return slices.Concat(v.stored.Project, without(req.Proposal.Suite, v.stored.Project))
}

// BaselineSuite runs the project checks on the baseline, as trials, so the work need not wait for it.
// It returns the results of those that were not stored already.
func (v *Verifier) BaselineSuite(ctx context.Context, req Request) (taken []goal.ProjectCheck, err error) {
	release, err := v.baselining.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	suite, err := v.Suite(req)
	if err == nil {
		err = v.writeHooks(nil)
	}
	if err != nil {
		return nil, err
	}
	covered, err := v.covered(req, req.BaselineTree, suite)
	if err != nil {
		return nil, err
	}
	for _, command := range suite {
		if v.baselineOf(command) != nil || covered[command] != "" {
			continue
		}
		c := v.checkOf(req, command)
		c.timeout = v.opts.SuiteTimeout
		r, err := v.try(ctx, req.BaselineTree, c)
		if err != nil {
			return nil, err
		}
		err = v.update(func(stored *baselines) {
			if stored.Runs[command] == nil { // a criterion's own baseline may have come first
				stored.Runs[command] = r
			}
		})
		if err != nil {
			return nil, err
		}
		taken = append(taken, goal.ProjectCheck{Command: command, Result: r.Result, Unknown: r.blindSpot()})
	}
	return taken, nil
}
