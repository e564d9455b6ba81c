package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/ui/tui"
	"goalpost/protocol"
)

// openInterface runs the terminal interface on a session, or on a new one if target is nil.
func (a *app) openInterface(target *protocol.Target) error {
	a.options.Confirms = true
	return a.connected(func(ctx context.Context, c *client.Client) error {
		return tui.Run(ctx, c, tui.Options{Target: target, Version: a.Version, Input: a.Stdin, Output: a.Stdout, Getenv: a.Getenv})
	})
}

func (a *app) doctorCommand() *cobra.Command {
	command := a.plainCommand("doctor", "Say what is set up and what is missing", func() error {
		setup, err := ask(a, protocol.ProjectDoctor, protocol.None{})
		if err != nil {
			return err
		}
		missing := slices.ContainsFunc(setup.Findings, func(f protocol.Finding) bool { return f.Health == protocol.HealthMissing })
		return failUnless(!missing, a.show(setup, describe.Setup(setup)))
	})
	command.Long = command.Short + ". Exits 1 if something is missing that stops goals from running."
	a.workerFlags(command)
	return command
}

func (a *app) trustCommand() *cobra.Command {
	command := a.plainCommand("trust", "Trust this project's configuration as it is now", func() error {
		return query(a, protocol.ProjectTrust, protocol.None{}, func(settings []string) string {
			if len(settings) == 0 {
				return "Trusted. This turns on no further setting."
			}
			return "Trusted. This turns on:\n  " + strings.Join(settings, "\n  ")
		})
	})
	command.Long = `Trust this project's .goalpost/config.toml, .mcp.json and .vscode/mcp.json as they are now. Until then
they cannot loosen permissions, redirect a model or start programs. Read them first.`
	return command
}

func (a *app) serveCommand() *cobra.Command {
	command := bareCommand("serve", "Speak JSON-RPC on standard input and output, framed as LSP", func() error {
		return a.onStandardStreams(a.Serve)
	})
	command.Flags().Bool("stdio", false, "changes nothing; language clients pass it")
	command.Flag("stdio").Hidden = true
	return command
}

// onStandardStreams runs a server on standard input and output, until it returns. A signal ends its context.
func (a *app) onStandardStreams(serve func(context.Context, io.ReadWriteCloser) error) error {
	ctx, release := a.signalled()
	defer release()
	// Closing standard input would not end a read that is under way. Closing a pipe does.
	input, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, a.Stdin)
		feed.CloseWithError(err)
	}()
	err := serve(ctx, struct {
		io.ReadCloser
		io.Writer
	}{input, a.Stdout})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
