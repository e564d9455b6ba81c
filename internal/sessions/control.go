package sessions

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/conversation"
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
	view, err := d.control(func() error { return d.pause(goal.Pause{}) })
	if errors.Is(err, ErrNoGoal) {
		return nil, nil
	}
	return view, err
}

// pause also halts an ordinary turn, and the sorting of a message that might set the goal going again.
func (d *Driver) pause(event goal.Pause) error {
	if d.s.router.attendAfter = nil; d.state.Status != protocol.StatusComplete {
		d.s.operations.halt()
	}
	return d.apply(event)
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
	return d.control(func() error {
		_, setting, err := d.prepare(params.Limits)
		if err != nil {
			return err
		}
		return d.applyWaking(goal.Resume{Setting: setting, Limits: params.Limits, AllowTestChanges: params.AllowTestChanges}, nil)
	})
}

// Edit changes the objective.
func (d *Driver) Edit(params protocol.EditParams) (*protocol.Goal, error) {
	return d.control(func() error {
		tools, setting, err := d.prepare(protocol.LimitChanges{})
		if err != nil {
			return err
		}
		objective := tools.shell.Secrets().RedactTyped(strings.TrimSpace(params.Objective))
		return d.applyWaking(goal.Edited{Objective: objective, Setting: setting}, nil)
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
		tools, setting, err := d.prepare(protocol.LimitChanges{})
		if err != nil {
			return err
		}
		occasion := goal.OccasionAnswer
		if params.Decision == protocol.DecisionRewrite {
			occasion = goal.OccasionRewrite
		}
		decided := goal.Decided{PromptID: params.PromptID, Decision: params.Decision, Edited: params.Edited, Setting: setting}
		return d.applyWaking(decided, tools.words(params.Feedback, nil, occasion))
	})
}

// Answer settles a blocked goal's prompt.
func (d *Driver) Answer(params protocol.AnswerParams) (*protocol.Goal, error) {
	if err := checkMessage(params.Text); err != nil {
		return nil, err
	}
	return d.control(func() error { return d.answer(params, nil) })
}

func (d *Driver) answer(params protocol.AnswerParams, attachments []protocol.Attachment) (err error) {
	answered := goal.Answered{PromptID: params.PromptID, Choice: params.Choice}
	var tools *toolset
	if params.Choice != goal.ChoiceStop {
		tools, answered.Setting, err = d.prepare(protocol.LimitChanges{})
	} else if params.Text != "" { // stopping needs no model
		tools, err = d.s.toolsets.get()
	}
	if err != nil {
		return err
	}
	words := tools.words(params.Text, attachments, goal.OccasionAnswer)
	answered.InWords = words != nil
	return d.applyWaking(answered, words)
}

// prepare has a worker ready for a message, or an event that may set the goal going. An active goal's settings hold until it stops.
func (d *Driver) prepare(limits protocol.LimitChanges) (tools *toolset, setting goal.Setting, err error) {
	toolsets, maxCost := &d.s.toolsets, 0.0
	if d.state != nil {
		maxCost = d.state.Limits.With(limits).MaxCostUSD
	}
	if tools = toolsets.current; !d.active() {
		tools, err = toolsets.withWorker(maxCost)
	} else if maxCost > 0 {
		err = tools.checkPrices()
	}
	if err != nil {
		return nil, setting, err
	}
	return tools, toolsets.setting(tools), nil
}

// applyWaking is applyWith for an event that may set the goal going.
func (d *Driver) applyWaking(event goal.Event, words *conversation.Message) error {
	s, stopped, complete := d.s, !d.active(), d.state.Status == protocol.StatusComplete
	if err := d.applyWith(event, words); err != nil || !stopped || !d.active() {
		return err
	}
	s.toolsets.current.warnIgnored()
	if complete {
		s.conversation.BeginTask(d.state.ID, d.state.Objective)
	} else {
		s.conversation.ResumeTask(d.state.ID, d.state.Objective)
	}
	s.stored.saveLater()
	return s.stored.markUsed(d.state.Objective)
}
