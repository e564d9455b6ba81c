package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// shipCommands take a goal's own change out of Goalpost.
func (a *app) shipCommands() []*cobra.Command {
	var unfinished bool
	params := func(target protocol.Target) protocol.CommitParams {
		return protocol.CommitParams{Target: target, Unfinished: unfinished}
	}
	commit := a.control("commit", "Commit just a goal's own change, with a message from its report", func(target protocol.Target) error {
		return query(a, protocol.GoalCommit, params(target), describe.Commit)
	})
	pr := a.control("pr", "Commit a goal's own change on a new branch, push it and open a pull request", func(target protocol.Target) error {
		return a.pullRequest(params(target))
	})
	for _, command := range []*cobra.Command{commit, pr} {
		command.Flags().BoolVar(&unfinished, "unfinished", false, "take a goal that has stopped short, or no longer holds")
	}
	return []*cobra.Command{a.control("diff", "Print a goal's own change as a patch", a.diff), commit, pr}
}

// diff writes the patch byte for byte, unless a terminal is to show it.
func (a *app) diff(target protocol.Target) error {
	diff, err := ask(a, protocol.GoalDiff, target)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.show(diff, "")
	case len(diff.Patch) == 0:
		fmt.Fprintln(a.log, "The goal's change is empty.")
	case isTerminal(a.Stdout):
		fmt.Fprintln(a.out, paint.For(a.Getenv).Diff(describe.Patch(string(diff.Patch))))
	default:
		_, _ = a.out.Write(diff.Patch) // the stream keeps a failure for the exit code
	}
	for _, note := range diff.Notes {
		fmt.Fprintln(a.log, "⚠", plaintext.Clean(note))
	}
	return nil
}

func (a *app) pullRequest(params protocol.CommitParams) error {
	pr, err := ask(a, protocol.GoalPullRequest, params)
	if err != nil {
		return err
	}
	text := describe.PullRequest(pr)
	if !pr.Opened {
		text = plaintext.Paragraphs(pr.Title, pr.Body+"\n"+text) // last, where it stays in sight
	}
	return failUnless(pr.Problem == "", a.show(pr, text))
}
