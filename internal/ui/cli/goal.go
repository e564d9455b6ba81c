package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"goalpost/internal/config"
	"goalpost/internal/rpc/client"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

func (a *app) goalCommand() *cobra.Command {
	var params protocol.StartParams
	command := &cobra.Command{
		Use:   `goal "<objective>"`,
		Short: "Work on an objective until it is shown to hold",
		Long: `Work on an objective here until it is shown to hold, or until the goal pauses or blocks.

The agent proposes criteria and you approve them; --check gives them directly. With no terminal,
runnable criteria are approved and nothing is asked. Ctrl-C stops the goal, which can be resumed.
A limit of 0 is no limit.

Exit codes: 0 complete, 1 error, 2 wrong use, 3 blocked, 4 paused.`,
		Example: `  goalpost goal "Fix the crash on empty input" --attach crash.png
  goalpost goal "Make the tests pass" --check "go test ./..." --max-minutes 30
  goalpost goal "Raise the coverage" --measure "go test -cover ." --target ">= 95"
  goalpost goal - < objective.md    # the objective is standard input
  goalpost goal -- pause            # the objective is the word "pause"`,
		Args:              objectiveArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if params.Objective, err = a.text(args); err != nil {
				return err
			}
			if err := makeAbsolute(params.Attachments); err != nil {
				return err
			}
			commands := slices.Clone(params.Checks)
			for _, measure := range params.Measures {
				commands = append(commands, measure.Measure)
			}
			a.sayWhereChecksRun(commands)
			if params.InBackground() {
				return a.startInBackground(params)
			}
			return runGoal(a, protocol.GoalStart, params)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	slash.StartFlags(flags, &params)
	flags.BoolVar(&a.json, "json", false, "print events as JSON, one a line")
	a.workerFlags(command)
	command.AddCommand(a.goalControls()...)
	command.AddCommand(a.shipCommands()...)
	return command
}

// sayWhereChecksRun is for a user in a subfolder, who may expect a check to run there.
func (a *app) sayWhereChecksRun(checks []string) {
	if !slices.ContainsFunc(checks, func(check string) bool { return !strings.HasPrefix(check, "cd ") }) {
		return
	}
	// Starting the goal reports a folder that cannot be read.
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir)
	project, _ := config.FindProject(dir, a.Getenv)
	if below, err := filepath.Rel(project, dir); err == nil && below != "." {
		below, _ = syntax.Quote(filepath.ToSlash(below), syntax.LangBash) // no path holds a NUL
		hint := fmt.Sprintf("Checks run in the project's root, %s. To run one here, begin it with: cd %s &&", project, below)
		fmt.Fprintln(a.log, plaintext.Line(hint, 1000))
	}
}

func objectiveArguments(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("give an objective, as in `goalpost goal \"Fix the failing test\"`, " +
			"or see the present goal with `goalpost goal status`")
	}
	objective, flags := strings.Join(args, " "), command.Flags()
	// What only a new goal takes shows that one is meant.
	meant := command.ArgsLenAtDash() == 0 || slices.ContainsFunc([]string{"check", "draft", "verify", "attach", "bg"}, flags.Changed)
	if control := slash.MeantControl(objective); control != "" && !meant {
		return fmt.Errorf("did you mean `goalpost goal %s`? To make %q the objective, put -- before it", control, objective)
	}
	return nil
}

func (a *app) resumeCommand() *cobra.Command {
	var params protocol.ResumeParams
	const summary = "Continue a goal with its limits renewed, or watch one that runs elsewhere"
	command := a.control("resume", summary, func(target protocol.Target) error {
		params.Target = target
		return runGoal(a, protocol.GoalResume, params)
	})
	slash.ResumeFlags(command.Flags(), &params)
	a.workerFlags(command)
	return command
}

// runGoal sets a goal going with the given request, and follows it until it stops.
func runGoal[P any](a *app, method protocol.Request[P, *protocol.Goal], params P) error {
	a.options.Unattended = !a.interactive()
	return a.connected(func(ctx context.Context, c *client.Client) error {
		// A signal must not abandon this call, or it would leave a goal that nobody stops.
		goal, err := client.Call(context.WithoutCancel(ctx), c, method, params)
		if goal == nil {
			return cmp.Or(err, errNoGoal)
		}
		return a.follower(c, goal.SessionID, goal).follow(ctx)
	})
}
