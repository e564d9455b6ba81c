package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

var errNoRun = errors.New("there is no background run in this project. Start one with `goalpost goal --bg \"<objective>\"`")

func (a *app) runsCommand() *cobra.Command {
	list := a.plainCommand("list", "List the project's background runs, newest first", func() error {
		return query(a, protocol.RunList, protocol.None{}, describe.Runs)
	})

	var renewed protocol.ResumeParams
	resume := a.runControl("resume", "Continue a run in the background", func(id string) error {
		// Any other goal would work in this process, which is about to end.
		if goal, _ := ask(a, protocol.GoalGet, protocol.Target{ID: id}); goal != nil && !goal.Background {
			return protocol.Invalid("goal %s is not a background run: use `goalpost goal resume %[1]s`", goal.ID)
		}
		renewed.ID = id
		return query(a, protocol.GoalResume, renewed, describe.InBackground)
	})
	slash.ResumeFlags(resume.Flags(), &renewed)
	a.workerFlags(resume)

	apply := a.runControl("apply", "Bring a run's work into the checkout, or change nothing on a conflict", a.applyRun)

	force := false
	remove := a.runControl("rm", "Delete a run with its worktree and branch", func(id string) error {
		return query(a, protocol.RunRemove, protocol.RunParams{ID: id, Force: force},
			func(protocol.None) string { return "Removed run " + id + "." })
	})
	remove.Flags().BoolVarP(&force, "force", "f", false, "discard work that was not applied")

	return group("runs", "Manage the background runs that `goalpost goal --bg` starts",
		list, a.attachCommand(), resume, apply, remove, a.workCommand())
}

// workCommand is the process of a background run. Only a server starts it.
func (a *app) workCommand() *cobra.Command {
	return &cobra.Command{Use: "work", Hidden: true, Args: noArguments, RunE: func(*cobra.Command, []string) error {
		return a.onStandardStreams(a.Work)
	}}
}

// runControl returns a command that acts on the run that its argument names, else on the newest.
func (a *app) runControl(name, short string, run func(id string) error) *cobra.Command {
	command := a.control(name, short, func(target protocol.Target) error {
		if target.ID != "" {
			return run(target.ID)
		}
		runs, err := ask(a, protocol.RunList, protocol.None{})
		if len(runs) == 0 {
			return cmp.Or(err, errNoRun)
		}
		return run(runs[0].ID)
	})
	command.ValidArgsFunction = completeIDs(a, protocol.RunList, func(r protocol.Run) protocol.Goal { return r.Goal })
	return command
}

func (a *app) attachCommand() *cobra.Command {
	return a.runControl("attach", "Watch a background run and answer it; leaving does not stop it", func(id string) error {
		target := protocol.Target{ID: id}
		if a.interactive() {
			return a.openInterface(&target)
		}
		return a.connected(func(ctx context.Context, c *client.Client) error {
			session, err := client.Call(ctx, c, protocol.SessionOpen, target)
			if session == nil || session.Metadata.Goal == nil {
				return cmp.Or(err, errNoGoal)
			}
			f := a.follower(c, session.ID, session.Metadata.Goal)
			f.detaches = true
			return f.follow(ctx)
		})
	})
}

func (a *app) jobsCommand() *cobra.Command {
	list := a.plainCommand("list", "List the project's scheduled jobs", func() error {
		return query(a, protocol.JobList, protocol.None{}, describe.Jobs)
	})
	serve := bareCommand("serve", "Start a background run for each job as it falls due, until interrupted", func() error {
		ctx, release := a.signalled()
		defer release()
		return a.ServeJobs(ctx, a.options, func(text string) { a.say(time.Now().Format(time.DateTime) + " " + text) })
	})
	a.workerFlags(serve)
	return group("jobs", "Manage scheduled goals", list, serve)
}
