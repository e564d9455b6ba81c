package sessions

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Clear ends the goal, and whatever else works while it is unfinished. Only Undo knows of it afterwards.
func (d *Driver) Clear(ctx context.Context) error {
	s := d.s
	var killed operations
	err := s.owning(func() error {
		old := d.state
		if old == nil {
			return nil
		}
		// This is the step that counts. It needs no space, and a session may name a goal that is gone.
		if err := s.host.Home.SetGoalAside(old.ID, s.ID); err != nil {
			return err
		}
		if killed = s.operations; old.Status == protocol.StatusComplete {
			killed = killed.ofGoals()
		}
		killed.kill()
		s.stored.GoalID, d.state, d.stamp = "", nil, store.Stamp{}
		d.retired(old)
		s.conversation.Say(protocol.ItemNotice, "The goal was cleared.")
		if s.Background() {
			s.conversation.Say(protocol.ItemNotice, "The run's files are kept: `goalpost runs apply %s` brings them into the checkout.", s.ID)
		}
		s.conversation.BeginTask("", "")
		s.stored.saveLater()
		s.releaseIfIdle()
		d.publish()
		return nil
	})
	return errors.Join(err, killed.wait(ctx))
}

// replaced puts away a goal that another has taken the place of. A complete one moves to a session
// of its own, so that it stays in the project's list, and any other is kept for Undo.
func (d *Driver) replaced(old *goal.State) {
	s := d.s
	if old == nil {
		return
	}
	s.operations.ofGoals().kill()
	var err error
	if old.Status == protocol.StatusComplete {
		id := store.NewID() // with a copy of the conversation so far, which is the goal's
		notCopied := s.conversation.Use(func(j *store.Journal) error { return j.CopyTo(s.host.Home.JournalPath(id)) })
		_, err = s.host.moveToNewSession(old, s.Project, id)
		err = errors.Join(err, notCopied)
	} else if err = s.host.Home.SetGoalAside(old.ID, s.ID); err == nil {
		d.retired(old)
	}
	if err != nil {
		s.log.Warn("cannot put away the old goal", zap.String("goal", old.ID), zap.Error(err))
	}
}

// retired follows the setting aside of a goal.
func (d *Driver) retired(old *goal.State) {
	s, tools := d.s, d.s.toolsets.current
	if old.VerifiedTree != "" {
		s.stored.VerifiedTree = old.VerifiedTree
	}
	if old.Status != protocol.StatusComplete && s.conversation.Branch().Turns > 0 {
		_ = s.conversation.Note(brief.Dropped()) // the session has heard of a failure
	}
	if err := s.edits.releaseTrees(old); err != nil {
		s.log.Warn("cannot release the old goal's trees", zap.Error(err))
	}
	s.afterOperations(func() (err error) {
		if tools != nil && old.Active() {
			tools.shell.KillBackground()
		}
		s.locked(func() { err = s.host.Home.RemoveLeftovers(old.ID) })
		return err
	})
}

// Undo brings back the goal that was last cleared or replaced. It does not set it going.
func (d *Driver) Undo(ctx context.Context) (view *protocol.Goal, err error) {
	s := d.s
	var killed operations
	err = s.owning(func() error {
		back, err := s.host.Home.BringGoalBack(s.ID)
		if errors.Is(err, store.ErrNotFound) {
			return errors.New("no goal of this session has been cleared or replaced")
		} else if err != nil {
			return err
		}
		paused, effects, _ := goal.Step(*back, back.UpdatedAt, goal.Stop{Code: protocol.ReasonStopped})
		if err := d.replaceWith(&paused, effects); err != nil {
			return err
		}
		killed = s.operations.ofGoals()
		s.toolsets.rest()
		s.conversation.Say(protocol.ItemNotice, "The goal is back: %s.", paused.Label())
		s.conversation.ResumeTask(back.ID, back.Objective)
		s.stored.saveLater()
		s.releaseIfIdle()
		d.publish()
		view = d.view()
		return s.edits.retainTrees(d.state)
	})
	return view, errors.Join(err, killed.wait(ctx))
}
