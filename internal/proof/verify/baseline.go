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
	results, taken := map[string]protocol.CheckResult{}, map[string]protocol.CheckResult{}
	occupied := Occupied(v.opts.Root, req.Proposal, req.Placed)
	for _, criterion := range req.Proposal.Criteria {
		result, kept := req.Baselines[criterion.ID]
		switch {
		case criterion.Command() == "":
			continue
		case kept:
		case occupied != nil:
			result = notRun(occupied.Error()).Result
		case criterion.Measure != "":
			result, err = v.baselineMeasure(ctx, req, criterion)
		default:
			if result, kept = taken[criterion.Check]; !kept {
				result, err = v.baselineCheck(ctx, req, criterion.Check)
				taken[criterion.Check] = result
			}
		}
		if results[criterion.ID] = result; err != nil {
			return nil, err
		}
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

// baselineCheck returns a check's result before the work.
func (v *Verifier) baselineCheck(ctx context.Context, req Request, command string) (protocol.CheckResult, error) {
	r, err := v.baselineRun(req, v.checkOf(req, command), func(c check, oldSide string) (*run, error) {
		// The proposal's tests reach the project only once they are approved.
		if len(req.Proposal.Tests()) > 0 || req.Late || v.opts.TrialsOnly {
			return v.try(ctx, oldSide, c)
		}
		return v.executeInPlace(ctx, c)
	})
	if err != nil {
		return protocol.CheckResult{}, err
	}
	result := r.Result
	if result.TimedOut && req.Accepted {
		result.State = protocol.StateFail
	}
	return result, nil
}

// baselineRun returns a criterion's stored baseline, or else takes and stores one. One that could not run, or gave
// no number, is taken again: what it lacked may be there now.
func (v *Verifier) baselineRun(req Request, c check, take func(c check, oldSide string) (*run, error)) (*run, error) {
	withTests := len(req.Proposal.Tests()) > 0
	if c.worked() && !withTests && !c.before.WithTests && (!c.measure || c.before.Reading != nil) {
		return c.before, nil
	}
	tree, err := v.oldSide(req)
	if err != nil {
		return nil, err
	}
	c.before = nil
	r, err := take(c, tree)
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
