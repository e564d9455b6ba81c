package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/criteriafile"
	"goalpost/protocol"
)

var looksLikeID = lazy.Match(`^[[:alnum:]]{1,10}$`)

func (a *app) editCommand() *cobra.Command {
	command := a.withJSON(&cobra.Command{
		Use:   `edit [id] ["<objective>"]`,
		Short: "Change a goal's objective, and keep its baseline and history",
		Long: `Give a goal a whole new objective. Its baseline and history stay, and its criteria are extended and
approved again. With no objective, $VISUAL or $EDITOR opens on the present one; - is standard input.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 || len(args) == 2 && !looksLikeID(args[0]) {
				return errors.New("`goalpost goal edit` takes an id and one objective at most, so quote the objective")
			}
			return nil
		},
		ValidArgsFunction: completeIDs(a, protocol.GoalList, func(g protocol.Goal) protocol.Goal { return g }),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var params protocol.EditParams
			if len(args) > 0 && looksLikeID(args[0]) {
				params.ID, args = args[0], args[1:]
			}
			if len(args) == 0 {
				return a.editInEditor(params)
			}
			if params.Objective, err = a.text(args); err != nil {
				return err
			}
			return a.edit(params)
		},
	})
	a.workerFlags(command)
	return command
}

// edit follows the goal only if it goes on in this process, where it would end with the command.
func (a *app) edit(params protocol.EditParams) error {
	a.options.Unattended = !a.interactive()
	return a.connected(func(ctx context.Context, c *client.Client) error {
		lasting := context.WithoutCancel(ctx) // A signal must not leave a goal that nobody stops.
		goal, err := client.Call(lasting, c, protocol.GoalEdit, params)
		if err != nil {
			return err
		}
		session, err := client.Call(lasting, c, protocol.SessionOpen, protocol.Target{SessionID: goal.SessionID})
		if err != nil {
			return err
		}
		if goal.Status != protocol.StatusActive || session.Busy && !session.RunsHere || goal.Background {
			return a.show(goal, describe.Goal(goal))
		}
		return a.follower(c, goal.SessionID, goal).follow(ctx)
	})
}

func (a *app) editInEditor(params protocol.EditParams) error {
	if !a.interactive() {
		return protocol.Invalid("give the new objective, as in `goalpost goal edit \"Fix the crash, and add a test\"`")
	}
	goal, err := ask(a, protocol.GoalGet, params.Target)
	if goal == nil {
		return cmp.Or(err, errNoGoal)
	}
	path, err := criteriafile.Temporary("goalpost-objective-*.md", goal.Objective+"\n")
	if err != nil {
		return err
	}
	err = a.runEditor(criteriafile.EditorFor(path, a.Getenv))
	data, unread := os.ReadFile(path)
	params.ID, params.Objective = goal.ID, strings.TrimSpace(plaintext.Decode(data))
	unchanged := params.Objective == "" || params.Objective == goal.Objective
	if err = errors.Join(err, unread); err == nil && unchanged {
		err = a.show(goal, "The objective was not changed.")
	} else if err == nil {
		err = a.edit(params)
	}
	if _, followed := errors.AsType[exitCode](err); err != nil && !followed && !unchanged {
		return fmt.Errorf("%w\nYour text is kept in %s", err, path)
	}
	_ = os.Remove(path) // A leftover temporary file harms nothing.
	return err
}

// runEditor lends the terminal to an editor, unless there was an error in finding one.
func (a *app) runEditor(editor *exec.Cmd, err error) error {
	if err != nil {
		return err
	}
	editor.Stdin, editor.Stdout, editor.Stderr = a.Stdin, a.Stdout, a.Stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor: %w", err)
	}
	return nil
}

func (a *app) undoCommand() *cobra.Command {
	command := a.plainCommand("undo", "Bring back the goal that was last cleared or replaced", func() error {
		return query(a, protocol.GoalUndo, a.target(nil), describe.Goal)
	})
	a.sessionFlag(command)
	return command
}
