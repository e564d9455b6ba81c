package verify

import (
	"context"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/proof/trial"
	"goalpost/protocol"
)

// confirm runs the criteria again on the frozen tree, where no save can reach them, as often as
// goal.Confirmation asks. A run that fails becomes its criterion's result.
func (p *pass) confirm(ctx context.Context) {
	for _, command := range p.commands {
		c := p.checkOf(command)
		c.uncached = true
		repeats := goal.Confirmation{
			PassedBefore: c.before != nil && c.before.passes(), KnownFlaky: p.v.knownFlaky(c.key()), SameFiles: p.started == p.tree,
		}
		if !repeats.Again() {
			continue
		}
		inTrial := p.remember(p.tree, command, p.repeatInTrial(ctx, c, &repeats))
		last := inTrial
		if repeats.FailedAtOnce() && !p.v.opts.TrialsOnly {
			last = p.blameTrial(ctx, c, inTrial)
		}
		if p.err != nil {
			return // a repeat that was cut short says nothing
		}
		if p.verdict[command] = last; !last.passes() {
			if repeats.SameFiles = last.Result.Tree == p.started || len(inTrial.written) > 0; repeats.Flaky() {
				p.noteFlaky(c, last)
			}
			return
		}
	}
}

// repeatInTrial returns the last repeat. Each sees what the one before it left.
func (p *pass) repeatInTrial(ctx context.Context, c check, repeats *goal.Confirmation) *run {
	last := p.attempt(func() (*run, error) {
		return p.v.inTrial(ctx, p.tree, func(t *trial.Trial) (last *run, _ error) {
			for repeats.Again() {
				last = p.alone(ctx, func() (*run, error) { return p.v.execute(ctx, c, t) })
				*repeats = repeats.After(last.passes(), last.took())
			}
			return last, p.err
		})
	})
	if repeats.Again() { // no trial could be set up
		*repeats = repeats.After(false, 0)
	}
	return last
}

// blameTrial follows a check that passed in the project and failed at once in a trial. The trial is
// at fault if that happens again and again. It returns the run that counts.
func (p *pass) blameTrial(ctx context.Context, c check, failed *run) (here *run) {
	p.inPlace = true
	for repeats := (goal.Confirmation{}); repeats.AgainInProject(); repeats = repeats.After(true, here.took()) {
		if here = p.runHere(ctx, c.command, true); !here.passes() {
			return here
		}
	}
	if p.tryAfresh(ctx, p.tree, c).passes() {
		return failed
	}
	return here
}

func (p *pass) noteFlaky(c check, r *run) {
	r.Result.State, r.Result.Cause = protocol.StateFail, goal.FlakyCause
	p.fail(p.v.update(func(stored *baselines) {
		if !slices.Contains(stored.Flaky, c.key()) {
			stored.Flaky = append(stored.Flaky, c.key())
		}
	}))
}
