package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

func (a *app) sessionsCommand() *cobra.Command {
	return a.plainCommand("sessions", "List the project's conversations, latest first", func() error {
		return query(a, protocol.SessionList, protocol.ListParams{}, describe.Sessions)
	})
}

func (a *app) forkCommand() *cobra.Command {
	command := a.withJSON(&cobra.Command{
		Use:   "fork [goal-id]",
		Short: "Copy a conversation and its goal into a new session",
		Args:  optionalID,
		RunE:  func(_ *cobra.Command, args []string) error { return a.fork(a.target(args)) },
	})
	a.sessionFlag(command)
	return command
}

func (a *app) fork(target protocol.Target) error {
	fork, err := ask(a, protocol.SessionFork, target)
	if fork == nil {
		return cmp.Or(err, errors.New("there is no conversation to fork in this project"))
	}
	return a.show(fork, fmt.Sprintf("Forked. Open the copy with `goalpost --session %s`.\n%[1]s", fork.ID))
}
