package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/judge"
	"goalpost/internal/store"
	"goalpost/protocol"
)

// Session is one conversation with its goal.
//
// Exported methods take mu themselves. Unexported ones expect it to be held, unless they take a
// context: those may block, and must be called without it.
type Session struct {
	ID string
	// Project is the checkout whose settings apply, and Root the tree that is worked in.
	Project, Root string

	host *Host
	log  *zap.Logger
	// observing is held, before mu, while the working tree's changes are attributed.
	observing sync.Mutex

	mu     sync.Mutex
	stored store.Session
	goal   *goal.State
	// journal and branch are read only once they are needed.
	journal *store.Journal
	branch  branch
	// The stamps tell whether another process has written since.
	storedStamp, goalStamp store.Stamp
	unsavedGoal            bool

	lock, treeLock *store.Lock
	// released is closed when lock is.
	released chan struct{}
	holds    int
	closed   bool

	kit       *kit
	grants    []string
	jobs      []*job
	acting    int
	answers   map[string]chan protocol.AnswerParams
	lastWork  judge.Work
	timeLimit *time.Timer
	runLimit  *time.Timer
	saveSoon  *time.Timer

	audience audience
	files    fileView
}

func newSession(host *Host, stored store.Session) *Session {
	return &Session{
		ID: stored.ID, Project: stored.Project, Root: stored.Root,
		host: host, log: host.Log.With(zap.String("session", stored.ID)),
		stored: stored, answers: map[string]chan protocol.AnswerParams{},
	}
}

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
	if s.goal != nil && s.goal.Active() {
		_ = s.apply(goal.Restarted{}) // if this cannot be stored, the goal is paused all the same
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
	active := s.goal != nil && s.goal.Active()
	if s.treeLock != nil && !active {
		s.treeLock.Release()
		s.treeLock = nil
	}
	if s.lock == nil || active || s.holds > 0 || len(s.jobs) > 0 {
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

// refresh brings a session that is not owned here up to date. If its files say that it is running
// and its lock is free, its owner was lost, and that is recorded now.
func (s *Session) refresh() error {
	if s.lock != nil {
		return nil
	}
	if err := s.reload(); err != nil {
		return err
	}
	if !s.stored.Live.Busy && (s.goal == nil || !s.goal.Active()) {
		return nil
	}
	switch err := s.acquire(); {
	case err == nil:
		s.releaseIfIdle()
	case !errors.Is(err, ErrElsewhere):
		// Nothing can be written, but nothing is running either.
		s.log.Warn("cannot record that the session's owner was lost", zap.Error(err))
		s.stored.Live = store.Live{}
		if s.goal != nil {
			paused, _, _ := goal.Step(*s.goal, time.Now(), goal.Restarted{})
			s.goal = &paused
		}
	}
	return nil
}

// reload reads and announces whatever another process has stored.
func (s *Session) reload() error {
	home := s.host.Home
	sessionChanged, goalChanged := false, false
	// The session is read first because it is written last: once it is idle, its goal and items are final.
	if stamp := home.SessionStamp(s.ID); !stamp.Same(s.storedStamp) {
		stored, err := home.LoadSession(s.ID)
		if err != nil {
			return err
		}
		s.stored, s.storedStamp, sessionChanged = stored, stamp, true
	}
	var stamp store.Stamp
	if s.stored.GoalID != "" {
		stamp = home.GoalStamp(s.stored.GoalID)
	}
	if !stamp.Same(s.goalStamp) {
		var state *goal.State
		if s.stored.GoalID != "" {
			var err error
			if state, err = home.LoadGoal(s.stored.GoalID); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		s.goal, s.goalStamp, s.unsavedGoal, goalChanged = state, stamp, false, true
	}
	if s.journal != nil {
		if err := s.readJournal(); err != nil {
			return err
		}
	}
	if goalChanged {
		s.publishGoal()
	}
	if sessionChanged {
		s.publishSession()
	}
	return nil
}

// Idle waits until the session's present jobs, and any that they start, have ended.
func (s *Session) Idle(ctx context.Context) error {
	for {
		s.mu.Lock()
		jobs := s.jobs
		s.mu.Unlock()
		if len(jobs) == 0 {
			return nil
		}
		if err := waitFor(ctx, jobs); err != nil {
			return err
		}
	}
}

func (s *Session) close(why protocol.ReasonCode) error {
	s.mu.Lock()
	var err error
	if s.lock != nil && s.goal != nil && s.goal.Active() {
		err = s.apply(goal.Stop{Code: why})
	}
	s.closed = true
	s.killJobs()
	s.mu.Unlock()

	err = errors.Join(err, s.Idle(context.Background()))

	s.mu.Lock()
	defer s.mu.Unlock()
	s.audience.dismiss()
	s.holds = 0
	s.releaseIfIdle()
	s.dropIfUnwatched()
	return err
}
