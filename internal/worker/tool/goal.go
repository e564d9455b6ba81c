package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goalpost/internal/goal/frame"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// hostStep is a step that the host carries out. Its answer becomes the text of the result.
func hostStep(title string, result Result, run func() (string, error)) (step, error) {
	return step{title: title, run: func(context.Context) (_ Result, err error) {
		result.Text, err = run()
		return result, err
	}}, nil
}

// final is the result of a step that ends the turn if the host accepts it.
func final(closing string) Result { return Result{Final: true, Closing: closing, shown: Recorded} }

// Recorded is all that needs saying of a final call.
const Recorded = "Recorded."

type criteriaArguments struct {
	Criteria         []protocol.CriterionSpec
	Files            map[string]string
	AllowTestChanges []string
	Suite            []string
	Services         []service
}

func (in invocation) goalCriteria(a criteriaArguments) (step, error) {
	titles := make([]string, len(a.Criteria))
	for i, criterion := range a.Criteria {
		titles[i] = criterion.Title
	}
	proposal := protocol.Proposal{Criteria: a.Criteria, Files: a.Files, AllowTestChanges: a.AllowTestChanges, Suite: a.Suite}
	proposal, err := withServices(proposal, a.Services)
	if err != nil {
		return step{}, err
	}
	return hostStep(strings.Join(titles, "; "), final(""), func() (string, error) { return in.Host.Propose(proposal) })
}

func (in invocation) goalReport(a struct{ Status, Reason string }) (step, error) {
	if a.Status = ownState(a.Status); a.Status == "done" {
		a.Status = "complete"
	}
	if a.Status != "complete" && a.Status != "blocked" {
		return step{}, fmt.Errorf(`status must be "complete" or "blocked", not %q`, a.Status)
	}
	return hostStep(a.Status, final(a.Reason), func() (string, error) { return in.Host.Report(a.Status, a.Reason) })
}

func (in invocation) todo(a struct{ Items []frame.TodoChange }) (step, error) {
	changes := make([]string, len(a.Items))
	for i, item := range a.Items {
		a.Items[i].State = protocol.FrameItemState(ownState(string(item.State)))
		changes[i] = strings.Join([]string{item.ID, item.Title, string(item.State)}, " ")
	}
	return hostStep(strings.Join(changes, "; "), Result{}, func() (string, error) { return in.Host.Todo(a.Items) })
}

// ownState translates other agents' words for how far a piece of work is.
func ownState(given string) string {
	switch given = bare(strings.TrimSpace(given)); given {
	case "pending", "inprogress":
		return "open"
	case "complete", "completed":
		return "done"
	case "cancelled", "canceled":
		return "withdrawn"
	}
	return given
}

func (in invocation) question(a struct{ Question string }) (step, error) {
	if in.Mode != worker.Chat {
		return step{title: a.Question}, errors.New("nobody is asked during a goal. " +
			"Make the safe, reversible choice yourself, say which you made, and go on")
	}
	return hostStep(a.Question, Result{}, func() (string, error) { return in.Host.Ask(in.Halt, a.Question) })
}

func (in invocation) task(a struct{ Prompt string }) (step, error) {
	if strings.TrimSpace(a.Prompt) == "" {
		return step{}, errors.New("the prompt is empty; say what the worker is to do and hand back")
	}
	return step{title: a.Prompt, run: func(ctx context.Context) (Result, error) { return in.Delegate(ctx, a.Prompt) }}, nil
}
