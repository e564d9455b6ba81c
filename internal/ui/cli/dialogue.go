package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/criteriafile"
	"goalpost/protocol"
)

// dialogue puts questions to the user, a line at a time. A nil one never asks.
type dialogue struct {
	app    *app
	client *client.Client
	lines  *lines
	input  *lineReader

	// question is on the screen, waiting for its answer.
	question *client.Question
	// rewriting says that the next line is feedback for a rewrite.
	rewriting bool
	// words were typed with a decision that is not yet made.
	words string
	edits criteriafile.File
}

var errNotUnderstood = errors.New("that is not one of the answers")

func (d *dialogue) asking() bool { return d != nil && d.question != nil }

func (d *dialogue) typed() <-chan typedLine {
	if d == nil {
		return nil
	}
	return d.input.lines
}

// drop forgets the question on the screen.
func (d *dialogue) drop() {
	if d != nil {
		d.question, d.rewriting, d.words = nil, false, ""
	}
}

func (d *dialogue) close() {
	if d != nil {
		d.edits.Remove()
	}
}

// pose shows q unless it is on the screen already. A nil q withdraws the question, which happens
// when another client has answered it.
func (d *dialogue) pose(q *client.Question, goal *protocol.Goal) {
	if d == nil || q != nil && d.question != nil && q.ID == d.question.ID {
		return
	}
	if d.question != nil {
		d.lines.step("")
	}
	d.drop()
	if d.question = q; q == nil {
		return
	}
	d.lines.step("\n" + d.lines.palette.Bold(plaintext.Clean(q.Text)))
	if q.Detail != "" {
		d.lines.step(describe.Indent(q.Detail, "  "))
	}
	if q.Kind == protocol.PromptApproval {
		d.lines.newResults(goal)
		d.lines.step(describe.Indent(describe.Approval(goal), "  "))
		d.edits.Use(q.Proposal)
		_ = d.showEdit() // A mistake in it is named once it is used.
	} else {
		for i, choice := range q.Choices {
			d.lines.step(fmt.Sprintf("  %d. %s", i+1, plaintext.Line(choice.Label, 200)))
		}
		if len(q.Choices) > 0 {
			d.lines.step(d.lines.palette.Dim("  Words for the worker go after a colon, as in 1: your words"))
		}
	}
	d.invite()
}

// invite says what can be typed, and waits for it.
func (d *dialogue) invite() {
	var invitation string
	switch q := d.question; {
	case d.rewriting:
		invitation = "What should change?"
	case q.Kind == protocol.PromptApproval:
		invitation = "[a]pprove, [e]dit, [r]ewrite or [c]ancel?"
	case len(q.Choices) == 0:
		invitation = "Your answer (Ctrl-C leaves it for later):"
	case q.AcceptsText:
		invitation = "A number, or your own answer:"
	default:
		invitation = "A number:"
	}
	fmt.Fprint(d.lines.steps, d.lines.palette.Accent(invitation)+" ")
	d.input.request()
}

// hear takes a line as the answer, and asks again if it will not do. It returns false once the
// user has ended the input.
func (d *dialogue) hear(ctx context.Context, line typedLine) bool {
	d.input.reading = false
	if line.closed || d.question == nil {
		return !line.closed
	}
	settled, err := d.settle(ctx, line.text)
	if settled && err == nil {
		d.drop()
		return true
	}
	if err != nil {
		d.lines.step("⚠ " + plaintext.Clean(err.Error()))
	}
	d.invite()
	return true
}

func (d *dialogue) settle(ctx context.Context, text string) (settled bool, err error) {
	q := d.question
	if text == "" {
		return false, nil
	}
	if q.Kind == protocol.PromptApproval {
		return d.decide(ctx, text)
	}
	chosen, words := splitChoice(text)
	for i, choice := range q.Choices {
		if chosen == strconv.Itoa(i+1) || strings.EqualFold(chosen, choice.Label) {
			return true, d.client.Answer(ctx, q, choice.ID, words)
		}
	}
	if !q.AcceptsText {
		return false, errNotUnderstood
	}
	return true, d.client.Answer(ctx, q, "", text)
}

// splitChoice parts a choice from the words that go with it, as in "2: but keep the old name".
func splitChoice(text string) (choice, words string) {
	choice, words, _ = strings.Cut(text+" ", ": ")
	return strings.TrimSpace(choice), strings.TrimSpace(words)
}

func (d *dialogue) decide(ctx context.Context, text string) (settled bool, err error) {
	choice, words := splitChoice(text)
	if d.rewriting {
		choice, words, d.rewriting = "rewrite", text, false
	}
	params := protocol.ApproveParams{Target: d.question.Target, PromptID: d.question.ID, Feedback: plaintext.Paragraphs(d.words, words)}
	switch strings.ToLower(choice) {
	case "a", "approve", "y", "yes":
		params.Decision = protocol.DecisionApprove
	case "c", "cancel", "n", "no":
		params.Decision = protocol.DecisionCancel
	case "r", "rewrite":
		params.Decision = protocol.DecisionRewrite
	case "e", "edit":
		d.words = params.Feedback
		return false, d.edit()
	default:
		return false, errNotUnderstood
	}
	if params.Decision != protocol.DecisionCancel {
		if params.Edited, err = d.edits.Read(); err != nil {
			d.words = params.Feedback
			return false, err
		}
	}
	if d.rewriting = params.Decision == protocol.DecisionRewrite && params.Feedback == ""; d.rewriting {
		return false, nil
	}
	_, err = client.Call(ctx, d.client, protocol.GoalApprove, params)
	return true, err
}

func (d *dialogue) edit() error {
	if err := d.app.runEditor(d.edits.Editor(d.app.Getenv)); err != nil {
		return err
	}
	return d.showEdit()
}

func (d *dialogue) showEdit() error {
	edited, err := d.edits.Read()
	if edited != nil {
		d.lines.step(describe.Indent(describe.Edited(edited), "  "))
	}
	return err
}

// askPermissions returns a watcher for a request that runs a goal's checks, which wait for any permission that they
// need. An active goal's questions are left to whoever follows it. With nobody there, a refusal would count against the goal.
func (a *app) askPermissions() func(context.Context, *client.Client, client.Event) error {
	d, lastID := &dialogue{app: a, lines: a.newLines(a.out), input: newLineReader(a.Stdin)}, ""
	return func(ctx context.Context, c *client.Client, event client.Event) error {
		change, _ := event.Params.(protocol.SessionChange)
		mirror := client.MirrorOf(&change.Session)
		q := mirror.Question()
		if q == nil || q.OfGoal || q.ID == lastID || mirror.Goal != nil && mirror.Goal.Status == protocol.StatusActive {
			return nil
		}
		if !a.interactive() {
			return fmt.Errorf("nothing was verified, since nobody is there to ask: %s\n%s", q.Text, q.Detail)
		}
		d.client, lastID = c, q.ID
		for d.pose(q, nil); d.asking() && ctx.Err() == nil; {
			select {
			case line := <-d.typed():
				if !d.hear(ctx, line) {
					return errInterrupted
				}
			case <-ctx.Done():
			}
		}
		return nil
	}
}
