package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

var errNoGoal = errors.New("there is no goal in this project. Start one with `goalpost goal \"<objective>\"`")

// goalControls are the commands that act on a goal, whichever process runs it.
func (a *app) goalControls() []*cobra.Command {
	return []*cobra.Command{
		a.control("status", "Show a goal and the state of every criterion", a.status),
		a.listCommand(),
		a.control("pause", "Let the tool call under way finish, run the criteria and pause", a.pause),
		a.control("stop", "Kill what a goal runs now; it can be resumed", a.stop),
		a.resumeCommand(),
		a.editCommand(),
		a.control("verify", "Run the criteria again; exit 0 only if everything holds", a.verify),
		a.control("report", "Print a goal's last report", a.report),
		a.control("clear", "End a goal and forget it", a.clear),
		a.undoCommand(),
	}
}

func (a *app) control(name, short string, run func(protocol.Target) error) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:               name + " [id]",
		Short:             short,
		Args:              optionalID,
		ValidArgsFunction: completeIDs(a, protocol.GoalList, func(g protocol.Goal) protocol.Goal { return g }),
		RunE:              func(_ *cobra.Command, args []string) error { return run(a.target(args)) },
	})
}

func (a *app) listCommand() *cobra.Command {
	var page protocol.ListParams
	command := a.plainCommand("list", "List the project's goals, newest first", func() error {
		return query(a, protocol.GoalList, page, describe.Goals)
	})
	command.Flags().IntVar(&page.Limit, "limit", 100, "list at most `N` goals")
	return command
}

func (a *app) status(target protocol.Target) error {
	return query(a, protocol.GoalGet, target, describe.Status)
}

func (a *app) pause(target protocol.Target) error {
	defer a.explainDelay().Stop()
	return query(a, protocol.GoalPause, target, describe.Goal)
}

func (a *app) stop(target protocol.Target) error {
	defer a.explainDelay().Stop()
	return query(a, protocol.GoalStop, protocol.StopParams{Target: target}, describe.Goal)
}

// explainDelay speaks up when a control that is normally acknowledged at once is not.
func (a *app) explainDelay() *time.Timer {
	return time.AfterFunc(5*time.Second, func() {
		fmt.Fprintln(a.log, "Waiting for the process that runs the goal. If you suspended it with Ctrl-Z, continue it with fg.")
	})
}

func (a *app) verify(target protocol.Target) error {
	goal, err := askWatching(a, protocol.GoalVerify, target, a.askPermissions())
	if goal == nil {
		return cmp.Or(err, errNoGoal)
	}
	verdict := "✓ Everything holds."
	if !goal.Holds {
		verdict = "✗ Not everything holds."
	} else if len(goal.Unchecked) > 0 {
		verdict = "⚠ What was checked holds, but not everything could be checked."
	}
	return failUnless(goal.Holds, a.show(goal, describe.Status(goal)+"\n"+verdict))
}

func (a *app) report(target protocol.Target) error {
	report, err := ask(a, protocol.GoalReport, target)
	if report == nil {
		return cmp.Or(err, errors.New("there is no report yet: one is written each time a goal stops"))
	}
	return a.showReport(report, report.Markdown)
}

func (a *app) clear(target protocol.Target) error {
	defer a.explainDelay().Stop()
	return a.connected(func(ctx context.Context, c *client.Client) error {
		goal, err := client.Call(ctx, c, protocol.GoalGet, target)
		if err != nil { // a goal that cannot be read can still be cleared
			if _, err := client.Call(ctx, c, protocol.GoalClear, target); err != nil {
				return err
			}
			return a.show(nil, "Cleared the goal, which could not be read.")
		}
		if goal == nil {
			return a.show(nil, describe.NoGoal)
		}
		if _, err := client.Call(ctx, c, protocol.GoalClear, protocol.Target{ID: goal.ID}); err != nil {
			return err
		}
		return a.show(nil, "Cleared goal "+goal.ID+". `goalpost goal undo --session "+goal.SessionID+"` brings it back.")
	})
}
