package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

func (a *app) runCommand() *cobra.Command {
	var name string
	var attachments []protocol.Upload
	command := &cobra.Command{
		Use:   `run "<message>"`,
		Short: "Send one message and print the answer",
		Long: `Send one message and wait for the turn to end. The answer goes to standard output, and the
agent's steps to standard error. This never starts a goal. With --session, a message can wake a
paused goal or answer a blocked one; the exit code is then the goal's.`,
		Example: `  goalpost run "Where is the retry logic?"
  git diff | goalpost run -
  goalpost run --command goal pause`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := a.text(args)
			if err != nil {
				return err
			}
			if name != "" {
				text = "/" + strings.TrimPrefix(name, "/") + " " + text
			}
			words := strings.Fields(text)
			if len(words) == 0 {
				return protocol.Invalid("the message is empty: give one, as in `goalpost run \"Explain main.go\"`")
			}
			if strings.EqualFold(words[0], "/goal") {
				return a.goalControlOnly(strings.Join(words[1:], " "))
			}
			if len(words) == 1 && strings.EqualFold(words[0], "/fork") {
				return a.fork(a.target(nil))
			}
			if err := makeAbsolute(attachments); err != nil {
				return err
			}
			return a.send(protocol.SendParams{SessionID: a.session, Text: text, Attachments: attachments})
		},
	}
	command.Flags().StringVar(&name, "command", "", "run the slash command `NAME`; goal shows the goal, or takes pause or clear")
	command.Flags().BoolVar(&a.json, "json", false, "print events as JSON, one a line")
	slash.AttachFlag(command.Flags(), &attachments)
	a.sessionFlag(command)
	a.workerFlags(command)
	return command
}

// goalControlOnly refuses whatever would set a goal going, since run ends with its one turn.
func (a *app) goalControlOnly(argument string) error {
	switch argument {
	case "":
		return a.status(a.target(nil))
	case "pause":
		return a.pause(a.target(nil))
	case "clear":
		return a.clear(a.target(nil))
	}
	return protocol.Invalid("`goalpost run --command goal` shows the goal, and takes only pause or clear. " +
		"To start or resume a goal, use `goalpost goal`")
}

func (a *app) send(params protocol.SendParams) error {
	a.options.Unattended = !a.interactive()
	return a.connected(func(ctx context.Context, c *client.Client) error {
		result, err := client.Call(context.WithoutCancel(ctx), c, protocol.SessionSend, params)
		switch {
		case err != nil:
			return err
		case result.Rewind != nil:
			return a.show(result, describe.Rewind(*result.Rewind)+"\nNothing was changed. To do it, use `goalpost rewind`.")
		case result.Reply != "" || result.SessionID == "":
			return a.show(result, result.Reply)
		}
		return a.follower(c, result.SessionID, nil).follow(ctx)
	})
}
