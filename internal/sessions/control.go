package sessions

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/proof/verify"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// ErrNoGoal is the error of a command that needs a goal in a session that has none.
var ErrNoGoal = errors.New("there is no goal: start one with /goal <objective>, or `goalpost goal \"<objective>\"`")

// Goal returns the session's goal, or nil, with its unverified files as they are now.
func (d *Driver) Goal(ctx context.Context) (view *protocol.Goal, err error) {
	if err := d.s.Refresh(); err != nil {
		return nil, err
	}
	d.s.edits.look(ctx)
	d.s.locked(func() { view = d.view() })
	return view, nil
}

// Report returns the goal's last report, or nil.
func (d *Driver) Report() (*protocol.Report, error) {
	d.s.mu.Lock()
	defer d.s.mu.Unlock()
	if err := d.s.refresh(); err != nil || d.state == nil {
		return nil, err
	}
	path := d.s.host.Home.ReportPath(d.state.ID)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &protocol.Report{Markdown: string(text), Path: path}, err
}

// control takes mu, runs a command on the goal, and returns the goal as the command left it.
func (d *Driver) control(command func() error) (view *protocol.Goal, err error) {
	err = d.s.owning(func() error {
		if d.state == nil {
			return ErrNoGoal
		}
		defer func() { view = d.view() }()
		return command()
	})
	return view, err
}

// Pause lets the tool call under way finish, and pauses once the checks have run.
func (d *Driver) Pause() (*protocol.Goal, error) {
	view, err := d.control(func() error { return d.apply(goal.Pause{}) })
	if errors.Is(err, ErrNoGoal) {
		return nil, nil
	}
	return view, err
}

// Stop kills what the session runs, pauses an active goal for the given reason, and waits for the end.
func (d *Driver) Stop(ctx context.Context, code protocol.ReasonCode) (view *protocol.Goal, err error) {
	var killed operations
	err = d.s.owning(func() error {
		killed = d.s.operations
		if killed.kill(); d.state == nil {
			return nil
		}
		defer func() { view = d.view() }()
		return d.apply(goal.Stop{Code: code})
	})
	if err != nil {
		return nil, err
	}
	return view, killed.wait(ctx)
}

// Resume continues the goal, or starts a complete one over.
func (d *Driver) Resume(params protocol.ResumeParams) (*protocol.Goal, error) {
	return d.control(func() error { return d.resume(params) })
}

func (d *Driver) resume(params protocol.ResumeParams) error {
	return d.wake(params.Limits, func(setting goal.Setting) goal.Event {
		return goal.Resume{Setting: setting, Limits: params.Limits, AllowTestChanges: params.AllowTestChanges}
	})
}

// Approve settles a pending approval.
func (d *Driver) Approve(params protocol.ApproveParams) (*protocol.Goal, error) {
	if params.Edited != nil {
		if err := verify.ValidateProposal(*params.Edited); err != nil {
			return nil, protocol.Invalid("%v", err)
		}
	}
	if err := checkMessage(params.Feedback); err != nil {
		return nil, err
	}
	return d.control(func() error {
		err := d.wake(protocol.LimitChanges{}, func(setting goal.Setting) goal.Event {
			return goal.Decided{
				PromptID: params.PromptID, Decision: params.Decision, Edited: params.Edited, Feedback: params.Feedback, Setting: setting,
			}
		})
		if err == nil && params.Decision == protocol.DecisionRewrite && params.Feedback != "" {
			err = d.s.conversation.Show(protocol.Item{Kind: protocol.ItemUser, Text: params.Feedback})
		}
		return err
	})
}

// Answer settles a blocked goal's prompt.
func (d *Driver) Answer(params protocol.AnswerParams) (*protocol.Goal, error) {
	if err := checkMessage(params.Text); err != nil {
		return nil, err
	}
	return d.control(func() error { return d.answer(params, nil) })
}

func (d *Driver) answer(params protocol.AnswerParams, attachments []protocol.Attachment) error {
	s := d.s
	answered := goal.Answered{PromptID: params.PromptID, Choice: params.Choice, Text: params.Text, Attachments: attachments}
	if params.Choice == goal.ChoiceStop {
		return d.apply(answered) // stopping needs no model
	}
	err := d.wake(protocol.LimitChanges{}, func(setting goal.Setting) goal.Event {
		params.Text = s.toolsets.current.shell.Secrets().RedactTyped(params.Text)
		answered.Setting, answered.Text = setting, params.Text
		return answered
	})
	if err == nil && params.Text != "" {
		message := protocol.Item{ID: store.NewID(), Kind: protocol.ItemUser, Text: params.Text, Attachments: attachments}
		err = s.conversation.Show(message)
		s.launch(&operation{tools: s.toolsets.current, goalID: d.state.ID, parallel: true}, func(op *operation) error {
			op.reframe(message, false)
			return nil
		})
	}
	return err
}

// wake applies an event that may set the goal going, with a worker ready for it.
func (d *Driver) wake(limits protocol.LimitChanges, event func(goal.Setting) goal.Event) error {
	s := d.s
	tools, err := s.toolsets.withWorker(d.state.Limits.With(limits).MaxCostUSD)
	if err != nil {
		return err
	}
	stopped, complete := !d.active(), d.state.Status == protocol.StatusComplete
	if err := d.apply(event(s.toolsets.setting(tools))); err != nil || !stopped {
		return err
	}
	s.toolsets.warnIgnored(tools)
	if complete || s.conversation.Branch().Frame.GoalID != d.state.ID {
		d.beginTask(d.state.ID, d.state.Objective)
	}
	return s.stored.markUsed(d.state.Objective)
}

func (d *Driver) beginTask(goalID, objective string) {
	d.s.conversation.Reframe(func(f frame.Frame) frame.Frame { return f.NewTask(goalID, objective) })
	d.s.saveLater()
}
