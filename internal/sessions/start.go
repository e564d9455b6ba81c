package sessions

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Start begins a goal, replacing the session's. After an error, the old goal is as it was.
func (d *Driver) Start(params protocol.StartParams) (*protocol.Goal, error) {
	return d.StartAs(store.NewID(), params)
}

// StartAs is Start for a goal whose id is already known.
func (d *Driver) StartAs(id string, params protocol.StartParams) (view *protocol.Goal, err error) {
	s := d.s
	start, uploads, err := s.host.ReadStart(params)
	if err != nil {
		return nil, err
	}
	start.ID, start.SessionID, start.Root, start.Background = id, s.ID, s.Root, s.Background()
	err = s.owning(func() error {
		tools, err := s.toolsets.withWorker(start.Limits.MaxCostUSD)
		if err != nil {
			return err
		}
		start.Setting, start.Objective = s.toolsets.setting(tools), tools.shell.Secrets().RedactTyped(start.Objective)
		start.Entry = s.conversation.Head()
		next, effects, err := d.storeStart(start, uploads)
		if err != nil {
			return errors.Join(err, s.host.Home.RemoveGoal(id))
		}
		tools.brief(briefing{})
		_ = s.conversation.Show(protocol.Item{Kind: protocol.ItemUser, Text: next.Objective, Attachments: next.Attachments})
		tools.warnIgnored()
		s.conversation.BeginTask(id, next.Objective)
		s.stored.saveLater()
		d.perform(effects, "")
		view = d.view()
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
	if len(params.Checks)+len(params.Measures) > 0 || params.Draft {
		mode = protocol.VerifyCriteria
	}
	start := goal.Start{
		Objective: strings.TrimSpace(params.Objective), Verify: cmp.Or(params.Verify, mode), Checks: params.Checks, Draft: params.Draft,
		Limits: cfg.Goal.With(params.Limits), AllowTestChanges: params.AllowTestChanges, Measures: params.Measures,
	}
	if err := start.Validate(); err != nil {
		return start, nil, err
	}
	if len(start.Checks)+len(start.Measures) > 0 {
		if err := verify.ValidateProposal(start.Proposal()); err != nil {
			return start, nil, protocol.Invalid("%v", err)
		}
	}
	uploads, err := store.ReadUploads(h.Project, params.Attachments)
	return start, uploads, err
}

// storeStart writes a new goal, as the session's.
func (d *Driver) storeStart(start goal.Start, uploads store.Uploads) (*goal.State, []goal.Effect, error) {
	s := d.s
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
	if err := s.owner.claimTree(s.Root, next.ID); err != nil {
		return nil, nil, err
	}
	if err := s.host.Home.Goals(s.Project).Add(next.ID); err != nil {
		return nil, nil, err
	}
	return &next, effects, d.replaceWith(&next, nil)
}

// replaceWith makes a goal the session's, and puts away the one that was. Storing the session with
// the goal's id is the step that makes it count: after an error, the old goal is as it was.
func (d *Driver) replaceWith(next *goal.State, effects []goal.Effect) error {
	s, old, before, stamp := d.s, d.state, d.s.stored.Session, d.stamp
	s.stored.GoalID, s.stored.Live.Busy = next.ID, s.stored.Live.Busy || next.Active()
	_, err := d.store(next, effects)
	if err == nil {
		err = s.stored.markUsed(next.Objective)
	}
	if err != nil {
		s.stored.Session, d.stamp = before, stamp
		return err
	}
	d.state = next
	d.replaced(old)
	return nil
}
