package sessions

import (
	"errors"
	"fmt"
	"sync"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
)

// ErrElsewhere means that another process owns the session, so the request must go there.
var ErrElsewhere = errors.New("another process is running this session")

// Own makes this process the session's owner at least until release is called.
func (s *Session) Own() (release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.acquire(); err != nil {
		return nil, err
	}
	return s.hold(), nil
}

// Hold is Own for a session that this process owns already. It reports whether it does.
func (s *Session) Hold() (release func(), owned bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock == nil || s.closed {
		return nil, false
	}
	return s.hold(), true
}

func (s *Session) hold() (release func()) {
	s.holds++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.holds--
		s.releaseIfIdle()
	})
}

// owning runs a command under mu, as the session's owner.
func (s *Session) owning(command func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.acquire(); err != nil {
		return err
	}
	defer s.releaseIfIdle()
	return command()
}

// acquire takes the session's lock and catches up with its last owner.
func (s *Session) acquire() error {
	if s.closed {
		return errors.New("the server is shutting down")
	}
	if s.lock != nil {
		return nil
	}
	owner, err := s.host.Owner()
	if err != nil {
		return err
	}
	lock, err := s.host.Home.LockSession(s.ID, owner)
	if errors.Is(err, store.ErrLocked) {
		return ErrElsewhere
	} else if err != nil {
		return err
	}
	if err = s.reload(); err == nil {
		err = s.readJournal()
	}
	if err != nil {
		lock.Release()
		return s.namingGoal(err)
	}
	s.lock, s.released = lock, make(chan struct{})
	if s.stored.Live.Busy {
		s.removeDrafts()
		s.setLive(store.Live{})
	}
	if s.goalActive() {
		_ = s.apply(goal.Restarted{Forked: s.forked}) // if this cannot be stored, the goal is paused all the same
	}
	return nil
}

// namingGoal adds to an error about an unreadable file how to give up the goal that needs it.
func (s *Session) namingGoal(err error) error {
	if s.goal == nil {
		return err
	}
	return store.ErrorOfGoal(s.goal.ID, err)
}

// releaseIfIdle gives up the locks that are no longer needed, so that any process may take over.
func (s *Session) releaseIfIdle() {
	s.releaseTreeIfIdle()
	if s.lock == nil || s.goalActive() || s.holds > 0 || len(s.jobs) > 0 {
		return
	}
	s.flush()
	s.journal.EndWriting()
	s.lock.Release()
	s.lock = nil
	close(s.released)
	s.dropIfUnwatched()
}

// dropIfUnwatched frees the memory and processes of a session that nobody is using.
func (s *Session) dropIfUnwatched() {
	if s.lock != nil || len(s.audience.listeners) > 0 {
		return
	}
	s.dropKit()
	if s.journal != nil {
		_ = s.journal.Close() // it was synced when the lock was released
		s.journal = nil
	}
}

// claimTree makes a goal the one active goal of the working tree.
func (s *Session) claimTree(goalID string) error {
	if s.treeLock != nil {
		return s.treeLock.SetNote(goalID)
	}
	lock, err := s.host.Home.LockTree(s.Root, goalID)
	if errors.Is(err, store.ErrLocked) {
		other, _ := s.host.Home.TreeHolder(s.Root)
		return fmt.Errorf("goal %s is already active in this working tree: pause it, or run this one beside it with --bg", other)
	}
	s.treeLock = lock
	return err
}

func (s *Session) releaseTreeIfIdle() {
	if s.treeLock != nil && !s.goalActive() {
		s.treeLock.Release()
		s.treeLock = nil
	}
}
