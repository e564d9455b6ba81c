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
	home store.Home
	// stamp tells whether another process has written since.
	stamp store.Stamp
}

func (r *record) save() error {
	r.UpdatedAt = time.Now()
	if err := r.home.SaveSession(r.Session); err != nil {
		return fmt.Errorf("cannot store the session: %w", err)
	}
	r.stamp = r.home.SessionStamp(r.ID)
	return nil
}

func (r *record) reload() (changed bool, err error) {
	stamp := r.home.SessionStamp(r.ID)
	if stamp.Same(r.stamp) {
		return false, nil
	}
	stored, err := r.home.LoadSession(r.ID)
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
		if err := r.home.Sessions(r.Project).Add(r.ID); err != nil {
			return fmt.Errorf("cannot store the session: %w", err)
		}
	}
	return r.save()
}

// setLive changes what the session is shown to be doing, here and in other processes.
func (s *Session) setLive(live store.Live) {
	s.stored.Live = live
	if err := s.stored.save(); err != nil {
		s.log.Warn("cannot store the session's activity", zap.Error(err))
	}
	s.publish()
}

// saveDelay is how long counters, such as tokens used, may go unsaved. Decisions never do.
const saveDelay = 250 * time.Millisecond

// saveLater stores and announces the counters soon, so that a step never waits for the disk.
func (s *Session) saveLater() {
	if s.saveSoon != nil {
		return
	}
	s.saveSoon = time.AfterFunc(saveDelay, func() {
		s.locked(func() {
			if s.owner.owned() && s.saveSoon != nil {
				s.saveCounters()
			}
		})
	})
}

func (s *Session) saveCounters() {
	s.saveSoon.Stop()
	s.saveSoon = nil
	if err := errors.Join(s.Driver.saveCounters(), s.stored.save()); err != nil {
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
