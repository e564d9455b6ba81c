package sessions

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// ErrNoGoal is the error of a command that needs a goal in a session that has none.
var ErrNoGoal = errors.New("there is no goal: start one with /goal <objective>, or `goalpost goal \"<objective>\"`")

// control runs a command on the session's goal, and returns the goal as the command left it.
func (s *Session) control(command func() error) (view *protocol.Goal, err error) {
	err = s.owning(func() error {
		if s.goal == nil {
			return ErrNoGoal
		}
		defer func() { view = s.goalView() }()
		return command()
	})
	return view, err
}

// Pause lets the tool call under way finish, and pauses once the checks have run.
func (s *Session) Pause() (*protocol.Goal, error) {
	view, err := s.control(func() error { return s.apply(goal.Pause{}) })
	if errors.Is(err, ErrNoGoal) {
		return nil, nil
	}
	return view, err
}

// Stop kills what the session runs, pauses an active goal for the given reason, and waits for the end.
func (s *Session) Stop(ctx context.Context, code protocol.ReasonCode) (view *protocol.Goal, err error) {
	var killed []*job
	err = s.owning(func() error {
		killed = s.jobs
		s.killJobs()
		if s.goal == nil {
			return nil
		}
		defer func() { view = s.goalView() }()
		return s.apply(goal.Stop{Code: code})
	})
	if err != nil {
		return nil, err
	}
	return view, waitFor(ctx, killed)
}

// Clear ends the goal and forgets it.
func (s *Session) Clear(ctx context.Context) error {
	var killed []*job
	err := s.owning(func() error {
		if s.goal == nil {
			return nil
		}
		// This is the step that counts. It frees space, and a session may name a goal that is gone.
		if err := s.host.Home.ForgetGoal(s.goal.ID); err != nil {
			return err
		}
		s.stored.GoalID = ""
		s.saveLater()
		s.eachGoalJob(func(j *job) { killed = append(killed, j) })
		s.retireGoal(false)
		s.goalStamp = store.Stamp{}
		s.say(protocol.ItemNotice, "The goal was cleared.")
		if s.Background() {
			s.say(protocol.ItemNotice, "The run's files are kept: `goalpost runs apply %s` brings them into the checkout.", s.ID)
		}
		s.setFrame(s.branch.frame.NewTask("", ""))
		s.releaseIfIdle()
		s.publishGoal()
		return nil
	})
	if err != nil {
		return err
	}
	return waitFor(ctx, killed)
}

// Resume continues the goal, or starts a complete one over.
func (s *Session) Resume(params protocol.ResumeParams) (*protocol.Goal, error) {
	return s.control(func() error { return s.resume(params) })
}

func (s *Session) resume(params protocol.ResumeParams) error {
	return s.wake(params.Limits, func(setting goal.Setting) goal.Event {
		return goal.Resume{Setting: setting, Limits: params.Limits, AllowTestChanges: params.AllowTestChanges}
	})
}

// Approve settles a pending approval.
func (s *Session) Approve(params protocol.ApproveParams) (*protocol.Goal, error) {
	if params.Edited != nil {
		if err := verify.ValidateProposal(*params.Edited); err != nil {
			return nil, protocol.Invalid("%v", err)
		}
	}
	if err := checkMessage(params.Feedback); err != nil {
		return nil, err
	}
	return s.control(func() error {
		err := s.wake(protocol.LimitChanges{}, func(setting goal.Setting) goal.Event {
			return goal.Decided{PromptID: params.PromptID, Decision: params.Decision, Edited: params.Edited, Feedback: params.Feedback, Setting: setting}
		})
		if err == nil && params.Decision == protocol.DecisionRewrite && params.Feedback != "" {
			s.show(protocol.Item{Kind: protocol.ItemUser, Text: params.Feedback})
		}
		return err
	})
}

// Answer settles a blocked goal's prompt.
func (s *Session) Answer(params protocol.AnswerParams) (*protocol.Goal, error) {
	if err := checkMessage(params.Text); err != nil {
		return nil, err
	}
	return s.control(func() error { return s.answer(params, nil) })
}

func (s *Session) answer(params protocol.AnswerParams, attachments []protocol.Attachment) error {
	answered := goal.Answered{PromptID: params.PromptID, Choice: params.Choice, Text: params.Text, Attachments: attachments}
	if params.Choice == goal.ChoiceStop {
		return s.apply(answered) // stopping needs no model
	}
	err := s.wake(protocol.LimitChanges{}, func(setting goal.Setting) goal.Event {
		params.Text = s.kit.shell.Secrets().RedactTyped(params.Text)
		answered.Setting, answered.Text = setting, params.Text
		return answered
	})
	if err == nil && params.Text != "" {
		message := protocol.Item{ID: store.NewID(), Kind: protocol.ItemUser, Text: params.Text, Attachments: attachments}
		s.show(message)
		s.launch(&job{kit: s.kit, goalID: s.goal.ID, aside: true}, func(j *job) error {
			j.reframe(message, false)
			return nil
		})
	}
	return err
}

// wake applies an event that may set the goal going, with a worker ready for it.
func (s *Session) wake(limits protocol.LimitChanges, event func(goal.Setting) goal.Event) error {
	k, err := s.staff(s.goal.Limits.With(limits).MaxCostUSD)
	if err != nil {
		return err
	}
	stopped, complete := !s.goal.Active(), s.goal.Status == protocol.StatusComplete
	if err := s.apply(event(s.setting(k))); err != nil || !stopped {
		return err
	}
	s.warnIgnored(k)
	if complete || s.branch.frame.GoalID != s.goal.ID {
		s.setFrame(s.branch.frame.NewTask(s.goal.ID, s.goal.Objective))
	}
	return s.markUsed(s.goal.Objective)
}

// Report returns the goal's last report, or nil.
func (s *Session) Report() (*protocol.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil || s.goal == nil {
		return nil, err
	}
	path := s.host.Home.ReportPath(s.goal.ID)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &protocol.Report{Markdown: string(text), Path: path}, err
}
