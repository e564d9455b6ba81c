package cli

import (
	"context"
	"errors"
	"fmt"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// startInBackground starts a run. At a terminal it offers to stay until the run needs no approval any more.
func (a *app) startInBackground(params protocol.StartParams) error {
	goal, err := ask(a, protocol.GoalStart, params)
	if err != nil {
		return err
	}
	if goal.Phase == protocol.PhaseDrafting && !params.Approve && params.After == "" && a.interactive() {
		err := a.connected(func(ctx context.Context, c *client.Client) error {
			question := fmt.Sprintf("Run %s drafts criteria, and then waits for your approval. Stay for that? [Y/n]", goal.ID)
			if answer := newLineReader(a.Stdin).ask(ctx, a.out, question); ctx.Err() != nil || answer == "n" || answer == "no" {
				return nil //nolint:nilerr // Ctrl-C is a no
			}
			f := a.follower(c, goal.SessionID, goal)
			f.detaches, f.untilWork = true, true
			if err := f.untilFinished(ctx); err != nil {
				return err
			}
			if goal = f.mirror.Goal; goal != nil && goal.Status == protocol.StatusActive {
				return nil
			}
			code := f.exitCode(false)
			f.display.end(f.mirror, code)
			return code
		})
		if err != nil {
			return err
		}
	}
	return a.show(goal, fmt.Sprintf("%s Follow it with `goalpost attach %s`.\n%[2]s", describe.Started(goal, params), goal.ID))
}

// applyRun shows what was applied at once, since verifying the merged files may take long.
func (a *app) applyRun(id string) error {
	a.options.Unattended = !a.interactive()
	shown := false
	showEarly := func(_ context.Context, _ *client.Client, event client.Event) error {
		if early, is := event.Params.(protocol.Applied); is && !a.json {
			a.say(describe.Applied(early) + "\n" + describe.VerifyingMerge)
			shown = true
		}
		return nil
	}
	applied, err := askWatching(a, protocol.RunApply, protocol.RunParams{ID: id}, showEarly)
	switch {
	case err != nil && shown:
		return errors.New("the run is applied, but verifying the merged files was cut short. Apply it again to verify them")
	case err != nil:
		return err
	case shown:
		a.say(describe.Merged(applied.Merged))
	default:
		err = a.show(applied, describe.Applied(applied))
	}
	return failUnless(applied.Merged == nil || !applied.Merged.Broken, err)
}
