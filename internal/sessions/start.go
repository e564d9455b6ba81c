package sessions

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Start begins a goal, replacing the session's. After an error, the old goal is as it was.
func (s *Session) Start(params protocol.StartParams) (*protocol.Goal, error) {
	return s.StartAs(store.NewID(), params)
}

// StartAs is Start for a goal whose id is already known.
func (s *Session) StartAs(id string, params protocol.StartParams) (view *protocol.Goal, err error) {
	start, uploads, err := s.host.ReadStart(params)
	if err != nil {
		return nil, err
	}
	start.ID, start.SessionID, start.Root, start.Background = id, s.ID, s.Root, s.Background()
	err = s.owning(func() error {
		k, err := s.staff(start.Limits.MaxCostUSD)
		if err != nil {
			return err
		}
		start.Setting, start.Objective = s.setting(k), k.shell.Secrets().RedactTyped(start.Objective)
		next, effects, err := s.storeStart(start, uploads)
		if err != nil {
			return errors.Join(err, s.host.Home.RemoveGoal(id))
		}
		s.retireGoal(true)
		s.goal, k.briefed = next, briefing{}
		s.show(protocol.Item{Kind: protocol.ItemUser, Text: next.Objective, Attachments: next.Attachments})
		s.warnIgnored(k)
		s.setFrame(s.branch.frame.NewTask(id, next.Objective))
		s.perform(effects, "")
		view = s.goalView()
		return nil
	})
	return view, err
}

// ReadStart checks a request for a goal and reads its attachments. It changes nothing.
func (h *Host) ReadStart(params protocol.StartParams) (goal.Start, store.Uploads, error) {
	cfg, err := h.Config()
	if err != nil {
		return goal.Start{}, nil, err
	}
	mode := cfg.Goal.Verify
	if len(params.Checks) > 0 || params.Draft {
		mode = protocol.VerifyCriteria
	}
	start := goal.Start{
		Objective: strings.TrimSpace(params.Objective), Verify: cmp.Or(params.Verify, mode), Checks: params.Checks, Draft: params.Draft,
		Limits: cfg.Goal.Limits().With(params.Limits), AllowTestChanges: params.AllowTestChanges,
	}
	if err := start.Validate(); err != nil {
		return start, nil, err
	}
	if len(start.Checks) > 0 {
		if err := verify.ValidateProposal(start.Proposal()); err != nil {
			return start, nil, protocol.Invalid("%v", err)
		}
	}
	uploads, err := store.ReadUploads(h.Project, params.Attachments)
	return start, uploads, err
}

// storeStart writes a new goal. Storing the session with the goal's id is the step that makes it count.
func (s *Session) storeStart(start goal.Start, uploads store.Uploads) (*goal.State, []goal.Effect, error) {
	var err error
	if start.Attachments, err = uploads.Save(s.host.Home.GoalDir(start.ID)); err != nil {
		return nil, nil, err
	}
	if err := s.host.Home.BeginProgress(start.ID); err != nil {
		return nil, nil, err
	}
	next, effects, err := goal.Step(goal.State{}, time.Now(), start)
	if err != nil {
		return nil, nil, err
	}
	if err := s.claimTree(next.ID); err != nil {
		return nil, nil, err
	}
	before, stamp := s.stored, s.goalStamp
	s.stored.GoalID, s.stored.Live.Busy = next.ID, true
	if err = s.saveGoal(&next); err == nil {
		err = s.host.Home.Goals(s.Project).Add(next.ID)
	}
	if err == nil {
		err = s.markUsed(next.Objective)
	}
	if err != nil {
		s.stored, s.goalStamp = before, stamp
	}
	return &next, effects, err
}

// retireGoal ends the session's goal and lets go of it. With keepComplete, a goal that was
// completed moves to a session of its own, so that its report stays in the project's list.
func (s *Session) retireGoal(keepComplete bool) {
	old, home := s.goal, s.host.Home
	if old == nil {
		return
	}
	s.eachGoalJob(func(j *job) { j.kill() })
	s.goal = nil
	if old.Status != protocol.StatusComplete && s.branch.turns > 0 {
		_ = s.record(kindAside, brief.Dropped()) // a failure is reported there
	}
	var err error
	if keepComplete && old.Status == protocol.StatusComplete {
		_, err = s.host.rehouse(old, s.Project)
	} else {
		err = errors.Join(home.RemoveGoal(old.ID), s.releaseTrees(old))
		k := s.kit
		s.afterJobs(func() error {
			if k != nil && old.Active() {
				k.shell.KillJobs()
			}
			return home.RemoveGoal(old.ID) // again, for what a killed check may have written
		})
	}
	if err != nil {
		s.log.Warn("cannot retire the old goal", zap.String("goal", old.ID), zap.Error(err))
	}
}
