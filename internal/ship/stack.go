package ship

import (
	"context"
	"fmt"
	"slices"
)

// StackOn has a run's commit follow that of the run whose result it started from. Without that work it is not what was verified.
func (w *Work) StackOn(ctx context.Context, runID string) error {
	r, err := openRepository(ctx, w.Project, w.Environ)
	if err != nil {
		return err
	}
	defer r.close()
	branch := r.branchOf(ctx, Work{GoalID: runID})
	if tip := r.resolve(ctx, "refs/heads/"+branch); tip != "" {
		w.Run.Start, w.Notes = tip, append(slices.Clip(w.Notes), "It builds on the branch "+branch+".")
	} else if r.resolve(ctx, "refs/heads/"+r.branchOf(ctx, *w)) == "" {
		return fmt.Errorf("run %s builds on run %s, whose work is on no branch of its own. If you have applied that run, apply this one "+
			"too. Otherwise first run `goalpost goal commit %[2]s`", w.GoalID, runID)
	}
	return nil
}
