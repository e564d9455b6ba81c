package verify

import (
	"context"
	"errors"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/proof/trial"
	"goalpost/protocol"
)

// confirm runs the criteria again on the frozen tree, where no save can reach them, as often as
// goal.Confirmation asks. A run that fails becomes its criterion's result.
func (p *pass) confirm(ctx context.Context) error {
	for _, command := range p.commands {
		c := p.checkOf(command)
		c.uncached = true
		repeats := goal.Confirmation{
			PassedBefore: c.before != nil && c.before.passes(), KnownFlaky: p.v.knownFlaky(c.key()), SameFiles: p.started == p.tree,
		}
		if !repeats.Again() {
			continue
		}
		last, err := p.repeatInTrial(ctx, c, &repeats)
		if err == nil && repeats.FailedAtOnce() && !p.v.opts.TrialsOnly {
			last, err = p.blameTrial(ctx, c)
		}
		if err != nil {
			return err
		}
		if p.verdict[command] = last; !last.passes() {
			repeats.SameFiles = last.Result.Tree == p.started || len(p.tried[runKey{p.tree, command}].written) > 0
			return p.noteFlaky(c, last, repeats)
		}
	}
	return nil
}

// repeatInTrial returns the last repeat. Each sees what the one before it left.
func (p *pass) repeatInTrial(ctx context.Context, c check, repeats *goal.Confirmation) (last *run, err error) {
	written, err := p.v.inTrial(ctx, p.tree, func(t *trial.Trial) (err error) {
		for repeats.Again() {
			if last, err = p.alone(ctx, func() (*run, error) { return p.v.execute(ctx, c, t) }); err != nil {
				return err
			}
			*repeats = repeats.After(last.passes(), last.took())
		}
		return nil
	})
	if _, is := errors.AsType[*noTrial](err); is {
		if last, err = p.v.try(ctx, p.tree, c); err == nil {
			*repeats = repeats.After(last.passes(), last.took())
		}
	} else if err == nil {
		last.Result.Tree, last.written = p.tree, written
	}
	if err == nil {
		p.tried[runKey{p.tree, c.command}] = last
	}
	return last, err
}

// blameTrial follows a check that passed in the project and failed at once in a trial. The trial is
// at fault if that happens again and again. It returns the run that counts.
func (p *pass) blameTrial(ctx context.Context, c check) (here *run, err error) {
	failed := p.tried[runKey{p.tree, c.command}]
	p.inPlace = true
	for repeats := (goal.Confirmation{}); repeats.AgainInProject(); repeats = repeats.After(true, here.took()) {
		if here, err = p.runHere(ctx, c.command, true); err != nil || !here.passes() {
			return here, err
		}
	}
	if again, err := p.v.try(ctx, p.tree, c); err != nil || again.passes() {
		return failed, err
	}
	return here, nil
}

func (p *pass) noteFlaky(c check, r *run, repeats goal.Confirmation) error {
	if !repeats.Flaky() {
		return nil
	}
	r.Result.State, r.Result.Cause = protocol.StateFail, goal.FlakyCause
	return p.v.update(func(stored *baselines) {
		if !slices.Contains(stored.Flaky, c.key()) {
			stored.Flaky = append(stored.Flaky, c.key())
		}
	})
}
