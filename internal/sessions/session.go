package sessions

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/proof/judge"
	"goalpost/internal/storage/store"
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
	// forked is true until a new fork has been owned once.
	forked bool

	kit       *kit
	grants    []string
	jobs      []*job
	writers   writers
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

func (s *Session) goalActive() bool { return s.goal != nil && s.goal.Active() }

// idle waits until the session's present jobs, and any that they start, have ended.
func (s *Session) idle(ctx context.Context) error {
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
	if s.lock != nil && s.goalActive() {
		err = s.apply(goal.Stop{Code: why})
	}
	s.closed = true
	s.killJobs()
	s.mu.Unlock()

	err = errors.Join(err, s.idle(context.Background()))

	s.mu.Lock()
	defer s.mu.Unlock()
	s.audience.dismiss()
	s.holds = 0
	s.releaseIfIdle()
	s.dropIfUnwatched()
	return err
}
