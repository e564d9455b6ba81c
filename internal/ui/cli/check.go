package cli

import (
	"github.com/spf13/cobra"

	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

func (a *app) checkCommand() *cobra.Command {
	var params protocol.CheckParams
	command := a.plainCommand("check", "Judge the working tree against a branch, with no model and no goal", func() error {
		a.options.Unattended = !a.interactive()
		report, err := ask(a, protocol.ProjectCheck, params)
		if err != nil {
			return err
		}
		return failUnless(report.OK, a.showReport(report, report.Markdown))
	})
	command.Long = `Judge the working tree against its merge base with a branch. It runs the suite, the old tests on
the new code and the new tests on the old, changes no file, and prints Markdown for a pull request.

Exits 0 if nothing broke and the old tests hold, and 1 otherwise.`
	command.Example = `  goalpost check
  goalpost check --base origin/main --check "make lint"`
	flags := command.Flags()
	flags.StringVar(&params.Base, "base", "", "compare with the merge base of HEAD and `REF` (default: the main branch)")
	flags.StringArrayVar(&params.Checks, "check", nil, "a shell `COMMAND` that must exit 0, beside the suite (repeatable)")
	slash.CheckTimeoutFlag(flags, &params.TimeoutSeconds)
	slash.PermissionsFlag(flags, &a.options)
	completeChoices(command)
	return command
}
