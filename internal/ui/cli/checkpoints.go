package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

func (a *app) checkpointsCommand() *cobra.Command {
	command := a.plainCommand("checkpoints", "List the latest conversation's checkpoints", func() error {
		return query(a, protocol.CheckpointList, a.target(nil), describe.Checkpoints)
	})
	a.sessionFlag(command)
	return command
}

func (a *app) rewindCommand() *cobra.Command {
	var params protocol.RewindParams
	var yes bool
	command := a.withJSON(&cobra.Command{
		Use:   "rewind [N|undo]",
		Short: "Return files, the conversation or both to a checkpoint",
		Long: `Return files, the conversation or both to checkpoint N, or to the latest. "undo" reverses the last
rewind. Files that you changed yourself are kept unless you choose them.

It shows a preview and asks. With no terminal it only shows the preview, unless you pass --yes.`,
		ValidArgs: []string{"undo"},
		Args: func(command *cobra.Command, args []string) (err error) {
			if params.Undo = optional(args) == "undo"; len(args) == 1 && !params.Undo {
				if params.Number, err = strconv.Atoi(args[0]); err != nil || params.Number < 1 {
					return fmt.Errorf("%q is neither undo nor a checkpoint's number, which `goalpost checkpoints` lists", args[0])
				}
			}
			return cobra.MaximumNArgs(1)(command, args)
		},
		RunE: func(*cobra.Command, []string) error {
			params.Target = a.target(nil)
			return a.connected(func(ctx context.Context, c *client.Client) error { return a.rewind(ctx, c, params, yes) })
		},
	})
	flags := command.Flags()
	flags.BoolVar(&params.Files, "files", false, "rewind the files")
	flags.BoolVar(&params.Conversation, "conversation", false, "rewind the conversation; with neither flag, both are rewound")
	flags.StringArrayVar(&params.Include, "include", nil, "also rewind this `FILE` of yours, named as in the preview (repeatable)")
	flags.StringArrayVar(&params.Exclude, "keep", nil, "leave this `FILE` as it is, named as in the preview (repeatable)")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	a.sessionFlag(command)
	return command
}

func (a *app) rewind(ctx context.Context, c *client.Client, given protocol.RewindParams, yes bool) (err error) {
	var preview protocol.RewindPreview
	if !yes {
		if preview, err = client.Call(ctx, c, protocol.CheckpointPreview, given.CheckpointParams); err != nil {
			return err
		}
		if !a.interactive() {
			return a.show(preview, describe.Rewind(preview)+"\nNothing was changed. Add --yes to rewind.")
		}
	}
	for input := newLineReader(a.Stdin); ; {
		params := given
		if !yes {
			a.say(describe.Rewind(preview))
			if !a.confirmRewind(ctx, input, &params, preview) {
				a.say("Nothing was changed.")
				return nil
			}
			// A goal may have taken a newer checkpoint while the user was reading.
			params.Number, params.Plan = preview.Number, preview.Plan
		}
		// Once begun, a rewind is better finished than cut short.
		if preview, err = client.Call(context.WithoutCancel(ctx), c, protocol.CheckpointRewind, params); err != nil {
			return err
		} else if !preview.Outdated {
			return a.show(preview, describe.Rewound(preview))
		}
	}
}

// confirmRewind asks whatever the flags have left open, and completes params.
func (a *app) confirmRewind(ctx context.Context, input *lineReader, params *protocol.RewindParams, preview protocol.RewindPreview) bool {
	agrees := func(question string) bool {
		answer := input.ask(ctx, a.out, question+" [y/N]")
		return answer == "y" || answer == "yes"
	}
	if params.Files || params.Conversation || params.Undo {
		if !agrees("Rewind?") {
			return false
		}
	} else {
		switch input.ask(ctx, a.out, "Rewind [b]oth, only the [f]iles, only the [c]onversation, or [N]othing?") {
		case "b", "both", "y", "yes":
		case "f", "files":
			params.Files = true
		case "c", "conversation":
			params.Conversation = true
		default:
			return false
		}
	}
	touchesFiles := params.Files || !params.Conversation
	if n := len(preview.UserFiles); n > 0 && touchesFiles && len(params.Include) == 0 &&
		agrees("Also rewind the "+describe.Count(n, "file")+" that you changed?") {
		params.Include = preview.UserFiles
	}
	return ctx.Err() == nil
}
