package sessions

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// record is session.json.
type record struct {
	store.Session
	s *Session
	// stamp tells whether another process has written since.
	stamp store.Stamp
	// saveSoon is set while counters are unsaved.
	saveSoon *time.Timer
}

func (r *record) save() error {
	r.UpdatedAt = time.Now()
	if err := r.s.host.Home.SaveSession(r.Session); err != nil {
		return fmt.Errorf("cannot store the session: %w", err)
	}
	r.stamp = r.s.host.Home.SessionStamp(r.ID)
	return nil
}

func (r *record) reload() (changed bool, err error) {
	stamp := r.s.host.Home.SessionStamp(r.ID)
	if stamp.Same(r.stamp) {
		return false, nil
	}
	stored, err := r.s.host.Home.LoadSession(r.ID)
	if err == nil {
		r.Session, r.stamp = stored, stamp
	}
	return err == nil, err
}

// markUsed stores the session as the project's latest, titled by its first text.
func (r *record) markUsed(text string) error {
	if r.Title == "" {
		r.Title = plaintext.Line(text, 80)
	}
	if r.Root == r.Project {
		if err := r.s.host.Home.Sessions(r.Project).Add(r.ID); err != nil {
			return fmt.Errorf("cannot store the session: %w", err)
		}
	}
	return r.save()
}

// saveLive follows a change to what the session is shown to be doing, here and in other processes.
func (r *record) saveLive() {
	if err := r.save(); err != nil {
		r.s.log.Warn("cannot store the session's activity", zap.Error(err))
	}
	r.s.publish()
}

// saveDelay is how long counters, such as tokens used, may go unsaved. Decisions never do.
const saveDelay = 250 * time.Millisecond

// saveLater stores and announces the counters soon, so that a step never waits for the disk.
func (r *record) saveLater() {
	if r.saveSoon == nil {
		r.saveSoon = time.AfterFunc(saveDelay, func() { r.s.locked(r.saveCounters) })
	}
}

// saveCounters does now what saveLater has put off.
func (r *record) saveCounters() {
	s := r.s
	if r.saveSoon == nil || !s.owner.owned() {
		return
	}
	r.saveSoon.Stop()
	r.saveSoon = nil
	if err := errors.Join(s.Driver.saveCounters(), r.save()); err != nil {
		s.fail(err)
	}
	s.publish()
}

// failSoon is fail for any caller, whatever locks it holds. No event or request gets ahead of it.
func (s *Session) failSoon(cause error) {
	if s.failure.CompareAndSwap(nil, &cause) {
		s.host.background.Go(func() { s.locked(s.failIfDue) })
	}
}

func (s *Session) failIfDue() {
	if cause := s.failure.Load(); cause != nil {
		s.fail(*cause)
		s.failure.Store(nil)
		s.releaseIfIdle()
	}
}

// fail ends all work because something could not be stored.
func (s *Session) fail(cause error) {
	s.log.Error("stopping", zap.Error(cause))
	working := len(s.operations) > 0 && s.operations[len(s.operations)-1].ctx.Err() == nil
	s.operations.kill()
	if s.Driver.active() {
		s.Driver.abort(cause)
	} else if working {
		s.conversation.Announce(protocol.Item{ID: store.NewID(), Kind: protocol.ItemWarning, Time: time.Now(), Text: cause.Error()})
	}
}
