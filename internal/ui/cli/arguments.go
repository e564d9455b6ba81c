package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxInputBytes bounds an objective or a message that is read from standard input.
const maxInputBytes = 1 << 20

// noArguments is for a command that takes only flags, or the name of a command under it.
func noArguments(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !command.HasAvailableSubCommands() {
		return fmt.Errorf("`%s` takes no arguments, so not %q", command.CommandPath(), args[0])
	}
	hint := ""
	command.SuggestionsMinimumDistance = 2
	if like := command.SuggestionsFor(args[0]); len(like) > 0 {
		hint = fmt.Sprintf(". Did you mean `%s %s`?", command.CommandPath(), like[0])
	} else if !command.HasParent() && len(strings.Fields(strings.Join(args, " "))) > 1 {
		hint = ". An objective goes after `goalpost goal`, and a message after `goalpost run`"
	}
	return fmt.Errorf("unknown command %q%s", args[0], hint)
}

// errEmptyID is most often an unset shell variable, which must not stand for whatever is newest.
var errEmptyID = errors.New("the id is empty")

// optionalID accepts one id at most.
func optionalID(command *cobra.Command, args []string) error {
	switch {
	case slices.Contains(args, ""):
		return errEmptyID
	case len(args) > 1 && command.Parent().Name() == "goal":
		return fmt.Errorf("`%s` takes one id at most. To use these words as an objective, quote them", command.CommandPath())
	case len(args) > 1:
		return fmt.Errorf("`%s` takes one id at most", command.CommandPath())
	}
	return nil
}

func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// target picks the goal whose id is the argument, else the session of --session, else the default.
func (a *app) target(args []string) protocol.Target {
	return protocol.Target{SessionID: a.session, ID: optional(args)}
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

// makeAbsolute is for the paths of attachments, which the server would read from the project's root.
func makeAbsolute(uploads []protocol.Upload) (err error) {
	for i := 0; i < len(uploads) && err == nil; i++ {
		uploads[i].Path, err = filepath.Abs(uploads[i].Path)
	}
	return err
}

// completeIDs completes the first argument from a list that the server returns.
func completeIDs[P, R any](a *app, list protocol.Request[P, []R], goalOf func(R) protocol.Goal) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			var everything P
			rows, _ := ask(a, list, everything) // A shell has no place for an error.
			for _, row := range rows {
				ids = append(ids, cobra.CompletionWithDesc(goalOf(row).ID, plaintext.Line(goalOf(row).Objective, 60)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
