package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"goalpost/internal/client"
	"goalpost/internal/describe"
	"goalpost/internal/plaintext"
	"goalpost/protocol"
)

// maxInputBytes bounds an objective or a message that is read from standard input.
const maxInputBytes = 1 << 20

func (a *app) goalCommand() *cobra.Command {
	var params protocol.StartParams
	var attach []string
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
  goalpost goal - < objective.md    # the objective is standard input
  goalpost goal -- pause            # the objective is the word "pause"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give an objective, as in `goalpost goal \"Fix the failing test\"`, or see the present goal with `goalpost goal status`")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if params.Objective, err = a.text(args); err != nil {
				return err
			}
			if params.Attachments, err = uploads(attach); err != nil {
				return err
			}
			if params.Background {
				return query(a, protocol.GoalStart, params, describe.InBackground)
			}
			return runGoal(a, protocol.GoalStart, params)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&params.Checks, "check", nil, "a shell `COMMAND` that must exit 0; skips drafting and approval (repeatable)")
	choiceFlag(command, &params.Verify, "verify", "the strongest stage of proof",
		string(protocol.VerifyCriteria), string(protocol.VerifyJudge), string(protocol.VerifyReport))
	attachFlag(command, &attach)
	flags.BoolVar(&params.Background, "bg", false, "work in the background, in a git worktree, and print the run's id")
	flags.BoolVar(&a.json, "json", false, "print events as JSON, one a line")
	a.workerFlags(command)
	limitFlags(command, &params.Limits, &params.AllowTestChanges)
	command.AddCommand(a.goalControls()...)
	return command
}

func (a *app) resumeCommand() *cobra.Command {
	var params protocol.ResumeParams
	command := a.control("resume", "Continue a goal with its limits renewed, or watch one that runs elsewhere", func(target protocol.Target) error {
		params.Target = target
		return runGoal(a, protocol.GoalResume, params)
	})
	a.workerFlags(command)
	limitFlags(command, &params.Limits, &params.AllowTestChanges)
	return command
}

// runGoal sets a goal going with the given request, and follows it until it stops.
func runGoal[P any](a *app, method protocol.Request[P, *protocol.Goal], params P) error {
	a.options.Unattended = !a.interactive()
	return a.connected(func(ctx context.Context, c *client.Client) error {
		// A signal must not abandon this call, or it would leave a goal that nobody stops.
		goal, err := client.Call(context.WithoutCancel(ctx), c, method, params)
		if err != nil {
			return err
		}
		if goal == nil {
			return errNoGoal
		}
		return a.follower(c, goal.SessionID, goal).followGoal(ctx)
	})
}

// text returns the words of the command line or, for "-", standard input.
func (a *app) text(args []string) (string, error) {
	if len(args) != 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	data, err := io.ReadAll(io.LimitReader(a.Stdin, maxInputBytes+1))
	if err != nil {
		return "", fmt.Errorf("reading standard input: %w", err)
	}
	if len(data) > maxInputBytes {
		return "", protocol.Invalid("standard input is over %d MB: pass long text with --attach", maxInputBytes>>20)
	}
	return strings.TrimSpace(plaintext.Decode(data)), nil
}

func attachFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVar(paths, "attach", nil, "attach an image or a text `FILE` (repeatable)")
}

// uploads makes paths absolute, since the server would read them from the project's root.
func uploads(paths []string) ([]protocol.Upload, error) {
	all := make([]protocol.Upload, len(paths))
	for i, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		all[i].Path = absolute
	}
	return all, nil
}
