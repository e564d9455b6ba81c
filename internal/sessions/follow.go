package sessions

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/storage/store"
)

// followInterval is how often a session that is not owned here is checked for another process's changes.
const followInterval = 100 * time.Millisecond

// Listen sends the session's changes to the host's client from now on, whichever process makes them.
func (s *Session) Listen(listener Listener) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner.closed || s.client.listens() {
		return nil
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	ctx, unfollow := context.WithCancel(s.host.ctx)
	s.client.open(listener, unfollow)
	s.host.background.Go(func() { follow(ctx, s) })
	return nil
}

// Unlisten ends the notifications.
func (s *Session) Unlisten() {
	s.client.close()
	s.locked(s.dropIfUnwatched)
}

// follow keeps a session's client up to date with other processes and with edits to the working tree.
func follow(ctx context.Context, s *Session) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	edited := make(chan struct{}, 1)
	var lastErr string
	var removed, watching bool
	for {
		select {
		case <-ctx.Done():
			return
		case <-edited:
			s.edits.look(ctx)
		case <-ticker.C:
			s.mu.Lock()
			err := s.refresh()
			if !removed && s.Background() && errors.Is(err, store.ErrNotFound) {
				removed = true
				s.announceRemoved()
			}
			tracked := s.edits.verifiedTree() != ""
			s.mu.Unlock()
			if err != nil && err.Error() != lastErr {
				lastErr = err.Error()
				s.log.Warn("cannot follow the session", zap.Error(err))
			}
			if tracked && !watching {
				watching = true
				if tree, err := s.edits.workspace(); err == nil {
					defer tree.Notify(edited)()
					s.edits.look(ctx)
				}
			}
		}
	}
}

// Refresh announces at once whatever another process has stored.
func (s *Session) Refresh() (err error) {
	s.locked(func() { err = s.refresh() })
	return err
}

// refresh brings a session that is not owned here up to date. If its files say that it is running
// and its lock is free, its owner was lost, and that is recorded now.
func (s *Session) refresh() error {
	if s.owner.owned() {
		return nil
	}
	if err := s.reload(); err != nil || !s.stored.Live.NeedsOwner() && !s.Driver.active() {
		return err
	}
	switch err := s.acquire(); {
	case err == nil:
		s.releaseIfIdle()
	case !errors.Is(err, ErrElsewhere):
		// Nothing can be written, but nothing is running either.
		s.log.Warn("cannot record that the session's owner was lost", zap.Error(err))
		s.stored.Live = store.Live{}
		s.Driver.presumePaused()
	}
	return nil
}

// catchUp is refresh for callers that need the journal too.
func (s *Session) catchUp() error {
	if err := s.refresh(); err != nil || s.owner.owned() {
		return err
	}
	return s.Driver.withRemedy(s.readJournal())
}

// reload reads and announces whatever another process has stored. The session is read first because
// it is written last: once it is idle, its goal and items are final.
func (s *Session) reload() error {
	sessionChanged, err := s.stored.reload()
	if err != nil {
		return err
	}
	goalChanged, err := s.Driver.reload(s.stored.GoalID)
	if err == nil && s.conversation.IsOpen() {
		err = s.readJournal()
	}
	if err == nil && goalChanged {
		s.Driver.publish()
	}
	if err == nil && sessionChanged {
		s.publish()
	}
	return err
}

func (s *Session) readJournal() error {
	changed, err := s.conversation.Refresh()
	if changed {
		s.toolsets.dropWorker()
	}
	return err
}
