package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"goalpost/internal/text/plaintext"
)

func (a *app) mcpCommand() *cobra.Command {
	command := &cobra.Command{Use: "mcp", Short: "Sign in to an MCP server, or out of it", Args: noArguments}
	command.Run = command.HelpFunc()
	command.AddCommand(&cobra.Command{
		Use:   "login NAME",
		Short: "Sign in with OAuth, in your browser",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			ctx, release := a.signalled()
			defer release()
			err := a.SignIn(ctx, args[0], func(address string) {
				fmt.Fprintf(a.out, "Open this address in a browser on this machine:\n%s\n", plaintext.Clean(address))
			})
			if err != nil {
				return err
			}
			return a.show(nil, "Signed in. A new conversation has the server's tools.")
		},
	}, &cobra.Command{
		Use:   "logout NAME",
		Short: "Forget a server's tokens",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			had, err := a.SignOut(args[0])
			if err != nil {
				return err
			}
			if !had {
				return a.show(nil, "You were not signed in.")
			}
			return a.show(nil, "Signed out.")
		},
	})
	return command
}
