package verify

import (
	"context"
	"errors"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/proof/trial"
)

// inTrial returns the run that use makes in a trial of a tree. A trial that cannot be set up gives a run that says so.
func (v *Verifier) inTrial(ctx context.Context, tree string, use func(*trial.Trial) (*run, error)) (*run, error) {
	t, err := v.site.Open(ctx, tree)
	if err != nil {
		r := notRun(fmt.Sprintf("no copy of the project could be made: %v", err))
		r.Result.Tree, r.copied = tree, true
		return r, ctx.Err()
	}
	r, err := use(t)
	if err == nil {
		r.Result.Tree = tree
		r.written, err = t.Written()
	}
	return r, errors.Join(err, t.Close())
}

// try runs a check as a trial of a tree.
func (v *Verifier) try(ctx context.Context, tree string, c check) (*run, error) {
	return v.inTrial(ctx, tree, func(t *trial.Trial) (*run, error) { return v.execute(ctx, c, t) })
}

// Probe runs the review's commands as trials of a tree.
func (v *Verifier) Probe(ctx context.Context, tree string, commands []string) (probes []goal.Probe, err error) {
	for _, command := range commands {
		r := notRun("it holds no command")
		if !isBlank(command) {
			r, err = v.try(ctx, tree, check{command: command, baselineTree: tree, timeout: v.opts.Timeout, answers: map[string]error{}})
		}
		if err != nil {
			return nil, err
		}
		probes = append(probes, goal.Probe{Command: command, Result: r.Result})
	}
	return probes, nil
}
