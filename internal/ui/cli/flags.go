package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"goalpost/internal/text/slash"
)

// workerFlags comes after a command's other flags, since it also has the shell complete their choices.
func (a *app) workerFlags(command *cobra.Command) {
	slash.WorkerFlags(command.Flags(), &a.options)
	completeChoices(command)
}

func completeChoices(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, is := flag.Value.(*slash.Checked); is && value.Choices != nil {
			// This fails only for an unknown flag or a second registration.
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(value.Choices, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

func (a *app) sessionFlag(command *cobra.Command) {
	command.Flags().Var(&slash.Checked{Kind: "ID", Parse: func(id string) error {
		if a.session = id; id == "" {
			return errEmptyID
		}
		return nil
	}}, "session", "use the session with this ID")
}

// withJSON adds --json to a command that prints a result with show.
func (a *app) withJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return command
}
