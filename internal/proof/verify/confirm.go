package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"goalpost/internal/proof/trial"
	"goalpost/protocol"
)

// A criterion that has turned green runs again: at least once, and up to maxRepeats times within repeatTime.
const (
	maxRepeats = 5
	repeatTime = 10 * time.Second
)

const flakyCause = "it passed and then failed on the same files: it is flaky, or cannot be run twice"

// confirm runs the criteria again on the frozen tree, where no save can reach them and no luck is
// likely to last. A run that fails becomes its criterion's result.
func (p *pass) confirm(ctx context.Context) error {
	for _, command := range p.commands {
		c := p.checkOf(command)
		c.uncached = true
		repeats := maxRepeats
		if c.before != nil && c.before.passes() {
			repeats = 1
			if p.started == p.tree {
				continue
			}
		}
		last, runs, err := p.repeatInTrial(ctx, c, repeats)
		if err == nil && !last.passes() && runs == 1 && !p.v.opts.TrialsOnly {
			last, err = p.blameTrial(ctx, c)
		}
		if err != nil {
			return err
		}
		if p.verdict[command] = last; !last.passes() {
			return p.failedAgain(c, last)
		}
	}
	return nil
}

// repeatInTrial runs a check until it fails or has passed often enough. Each run sees what the one before it left.
func (p *pass) repeatInTrial(ctx context.Context, c check, repeats int) (last *run, runs int, err error) {
	deadline, flaky := time.Now().Add(repeatTime), p.v.knownFlaky(c.key())
	written, err := p.v.inTrial(ctx, p.tree, func(t *trial.Trial) (err error) {
		for ; runs < repeats; runs++ {
			if last != nil && (!last.passes() || !flaky && time.Until(deadline).Seconds() < last.Result.Seconds) {
				break
			}
			if last, err = p.alone(ctx, func() (*run, error) { return p.v.execute(ctx, c, t) }); err != nil {
				return err
			}
		}
		return nil
	})
	if _, is := errors.AsType[*noTrial](err); is {
		last, err = p.v.try(ctx, p.tree, c)
		runs = 1
	} else if err == nil {
		last.Result.Tree, last.written = p.tree, written
	}
	if err == nil {
		p.tried[runKey{p.tree, c.command}] = last
	}
	return last, runs, err
}

// blameTrial follows a check that passed in the project and failed at once in a trial. The trial is
// at fault if that happens again and again. It returns the run that counts.
func (p *pass) blameTrial(ctx context.Context, c check) (here *run, err error) {
	failed := p.tried[runKey{p.tree, c.command}]
	p.inPlace = true
	for runs, deadline := 0, time.Now().Add(repeatTime); runs < 2 || runs < maxRepeats && time.Now().Before(deadline); runs++ {
		if here, err = p.runHere(ctx, c.command, true); err != nil || !here.passes() {
			return here, err
		}
	}
	if again, err := p.v.try(ctx, p.tree, c); err != nil || again.passes() {
		return failed, err
	}
	return here, nil
}

// failedAgain marks a criterion as flaky, unless its files were changed between its runs.
func (p *pass) failedAgain(c check, r *run) error {
	if r.Result.Tree != p.started && len(p.tried[runKey{p.tree, c.command}].written) == 0 {
		return nil
	}
	r.Result.State, r.Result.Cause = protocol.StateFail, flakyCause
	return p.v.update(func(stored *baselines) {
		if !slices.Contains(stored.Flaky, c.key()) {
			stored.Flaky = append(stored.Flaky, c.key())
		}
	})
}
