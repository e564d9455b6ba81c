package sessions

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Driver drives a session's goal: it gives events to the rules in package goal, stores the new state,
// and then performs the effects.
type Driver struct {
	s *Session
	goalFile
	timer *time.Timer
	seq   int64
	// forked is true until a new fork has been owned once.
	forked bool
	// baselining is held, before mu, while the baseline is taken.
	baselining sync.Mutex
}

// step gives the rules an event. With more, the user's words are about to join the inbox.
func (d *Driver) step(event goal.Event, more bool) (goal.State, []goal.Effect, error) {
	state := *d.state
	state.Unread = more || d.s.conversation.Unread()
	return goal.Step(state, time.Now(), event)
}

// apply steps the goal, stores the result, and only then acts on it and announces it.
func (d *Driver) apply(event goal.Event) error { return d.applyWith(event, nil) }

// applyWith is apply for an event that may come with the user's words. They join the inbox only if it is accepted.
func (d *Driver) applyWith(event goal.Event, words *conversation.Message) error {
	next, effects, err := d.step(event, words != nil)
	if err == nil && next.Active() && !d.active() {
		err = d.s.owner.claimTree(d.s.Root, next.ID)
	}
	if err == nil && words != nil {
		_, err = d.s.conversation.Post(*words)
	}
	if err != nil {
		return err
	}
	return d.commit(&next, effects)
}

// applyAndSaveSoon applies an event that usually changes only counters, and then stores it a little later.
func (d *Driver) applyAndSaveSoon(event goal.Event) {
	next, effects, _ := d.step(event, false) // such events fit every state
	if len(effects) > 0 {
		_ = d.commit(&next, effects)
		return
	}
	d.state, d.unsaved = &next, true
	d.s.stored.saveLater()
}

func (d *Driver) commit(next *goal.State, effects []goal.Effect) error {
	report, err := d.store(next, effects)
	if err != nil {
		d.s.fail(err)
		return err
	}
	earlier := d.state
	if next.Objective != d.state.Objective && d.s.conversation.Branch().Frame.GoalID == next.ID {
		d.s.conversation.Reframe(func(f frame.Frame) frame.Frame { f.Goal = next.Objective; return f })
		d.s.stored.saveLater()
	}
	d.state = next
	d.perform(effects, report)
	notifyIfNews(d, earlier)
	return nil
}

// store writes the progress log and the report first, so that whoever sees the new state finds them.
func (d *Driver) store(state *goal.State, effects []goal.Effect) (report string, err error) {
	home, tools := d.s.host.Home, d.s.toolsets.current
	for _, effect := range effects {
		switch effect := effect.(type) {
		case goal.LogIteration:
			err = errors.Join(err, home.AppendProgress(state.ID, tools.redact(brief.ProgressEntry(state, effect))))
		case goal.WriteReport, goal.UpdateReport:
			report = tools.redact(brief.Report(state, d.s.edits.forReport(state)))
			err = errors.Join(err, store.WriteFile(home.ReportPath(state.ID), []byte(report)))
		}
	}
	if err == nil {
		err = home.SaveGoal(state)
	}
	if err != nil {
		return "", fmt.Errorf("cannot store the goal: %w", err)
	}
	d.stamp, d.unsaved = home.GoalStamp(state.ID), false
	return report, nil
}

func (d *Driver) saveCounters() (err error) {
	if d.unsaved && d.state != nil {
		_, err = d.store(d.state, nil)
		d.publish()
	}
	return err
}

func (d *Driver) perform(effects []goal.Effect, report string) {
	s, state := d.s, d.state
	for _, effect := range effects {
		switch effect := effect.(type) {
		case goal.Begin:
			beginStage(s, effect)
		case goal.Halt:
			s.operations.ofGoals().halt()
		case goal.Kill:
			s.operations.ofGoals().kill()
		case goal.Chat:
			beginChat(s, s.toolsets.current, -1)
		case goal.Announce:
			s.conversation.Say(protocol.ItemNotice, "%s", effect.Text)
		case goal.LogIteration:
			s.conversation.Say(protocol.ItemNotice, "%s", brief.IterationNotice(state, effect))
		case goal.KeepBest:
			s.edits.keepBest(state, effect.BestTree)
		case goal.WriteReport:
			d.stopped(report)
		}
	}
	if !d.active() {
		s.owner.releaseTree() // before the news, so that whoever hears it can start another goal
	}
	d.setTimer()
	d.publish()
}

// stopped follows every stop: nothing of the goal's stays running, and its trees stay stored.
func (d *Driver) stopped(report string) {
	s, state := d.s, d.state
	switch {
	case state.Status == protocol.StatusComplete:
		_ = s.conversation.Show(protocol.Item{Kind: protocol.ItemReport, Text: report}) // the session has heard of a failure
	case state.Status == protocol.StatusBlocked && state.Pending != nil:
		s.conversation.Say(protocol.ItemNotice, "Blocked until you answer.") // the prompt, which every client shows, is the reason
	default:
		s.conversation.Say(protocol.ItemNotice, "%s: %s", state.Label(), state.Reason.Text)
	}
	s.operations.ofGoals().where(func(op *operation) bool { return op.parallel }).kill()
	s.toolsets.rest()
	if err := s.edits.retainTrees(state); err != nil {
		s.log.Warn("cannot retain the goal's trees", zap.Error(err))
	}
	d.s.router.attendAfterPause()
}

// abort pauses the goal because something could not be stored. If the pause cannot be stored either,
// it is kept in memory, and the files, which still say active, read as paused once the lock is free.
func (d *Driver) abort(cause error) {
	paused, effects, _ := goal.Step(*d.state, time.Now(), goal.ServerFailed{Cause: cause.Error()})
	d.state, d.unsaved = &paused, true
	_, _ = d.store(d.state, effects)
	d.s.toolsets.rest()
	d.publish()
	notifyUser(d, nil)
}

// setTimer has the goal's next deadline announced to it.
func (d *Driver) setTimer() {
	if d.timer != nil {
		d.timer.Stop()
	}
	if deadline, due := d.state.Deadline(); due {
		d.timer = time.AfterFunc(time.Until(deadline)+time.Millisecond, func() {
			d.s.locked(func() {
				if d.s.owner.owned() && d.active() {
					_ = d.apply(goal.Tick{}) // a failure to store this has stopped the goal too
					d.s.releaseIfIdle()
				}
			})
		})
	}
}

func (d *Driver) publish() {
	if !d.s.client.listens() {
		return
	}
	// Seeded by the clock, the number also grows across restarts of the server.
	d.seq = max(d.seq+1, time.Now().UnixMilli())
	change := protocol.GoalChange{SessionID: d.s.ID, Seq: d.seq, Goal: d.view()}
	d.s.client.tell(func(l Listener) { l.GoalChanged(change) })
}

func (d *Driver) view() *protocol.Goal {
	if d.state == nil {
		return nil
	}
	return d.state.View(d.s.host.Home.GoalDir(d.state.ID), d.s.edits.unverified())
}

// criteriaIn returns a goal's criteria if the frame is that goal's.
func criteriaIn(f frame.Frame, state *goal.State) []protocol.Criterion {
	if state == nil || state.ID != f.GoalID {
		return nil
	}
	return state.Criteria()
}

// taskOf returns a conversation's frame as clients and judges see it.
func taskOf(log *conversation.Log, state *goal.State) protocol.Frame {
	f := log.Branch().Frame
	return f.View(criteriaIn(f, state))
}
