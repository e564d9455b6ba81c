package sessions

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Session is one conversation with its goal. It joins the parts below and keeps them owned while they work.
//
// The parts after mu change together, so they share it. Their exported methods take it, as do those
// that take a context, which may wait. All others expect it to be held. What they hand to an operation,
// a toolset and its checkpoints.Tracker, locks itself.
type Session struct {
	ID string
	// Project is the checkout whose settings apply, and Root the tree that is worked in.
	Project, Root string

	host *Host
	log  *zap.Logger
	// These two lock themselves.
	conversation *conversation.Log
	client       client
	// failure is a write that has failed, until the work has been stopped for it.
	failure atomic.Pointer[error]
	// sorter is held while messages are sorted.
	sorter chan struct{}

	mu         sync.Mutex
	Driver     *Driver
	Prompts    *Prompts
	router     router
	owner      ownership
	stored     record
	operations operations
	toolsets   toolsets
	edits      edits
}

func newSession(host *Host, stored store.Session) *Session {
	s := &Session{
		ID: stored.ID, Project: stored.Project, Root: stored.Root, host: host, log: host.Log.With(zap.String("session", stored.ID)),
		owner: ownership{home: host.Home}, stored: record{Session: stored}, sorter: make(chan struct{}, 1),
	}
	s.conversation = &conversation.Log{Home: host.Home, SessionID: s.ID, Failed: s.failSoon, Announce: func(item protocol.Item) {
		s.client.tell(func(l Listener) { l.ItemChanged(protocol.ItemChange{SessionID: s.ID, Item: item}) })
	}}
	s.Driver, s.Prompts = &Driver{s: s, goalFile: goalFile{home: host.Home}}, &Prompts{s: s, waiting: map[string]chan protocol.AnswerParams{}}
	s.stored.s, s.toolsets.s, s.edits.s, s.router.s = s, s, s, s
	return s
}

// Background reports whether this is the session of a background run.
func (s *Session) Background() bool { return s.Root != s.Project }

func (s *Session) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// goal takes mu and returns the goal as it is now, or nil.
func (s *Session) goal() *goal.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Driver.state
}

// Own makes this process the session's owner at least until release is called.
func (s *Session) Own() (release func(), err error) {
	err = s.owning(func() error { release = s.hold(); return nil })
	return release, err
}

// Hold is Own for a session that this process owns already. It reports whether it does.
func (s *Session) Hold() (release func(), owned bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.owner.owned() || s.owner.closed {
		return nil, false
	}
	return s.hold(), true
}

func (s *Session) hold() (release func()) {
	s.owner.holds++
	return sync.OnceFunc(func() {
		s.locked(func() {
			s.owner.holds--
			s.releaseIfIdle()
		})
	})
}

// owning takes mu and runs a command as the session's owner.
func (s *Session) owning(command func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.acquire(); err != nil {
		return err
	}
	defer s.releaseIfIdle()
	return command()
}

// acquire takes the session's lock, and catches up with its last owner, who may have been killed.
func (s *Session) acquire() error {
	fresh, err := s.owner.take(s.ID, s.host.Owner, func() error {
		err := s.reload()
		if err == nil {
			err = s.readJournal()
		}
		return s.Driver.withRemedy(err)
	})
	if !fresh {
		return err
	}
	if s.stored.Title == "" && s.conversation.Head() == 0 && !s.Background() {
		s.conversation.InheritNotes(s.Project)
	}
	if s.stored.Live.NeedsOwner() {
		removeDrafts(s.Root, s.conversation.InterruptCalls())
		s.stored.Live = store.Live{}
		s.stored.saveLive()
	}
	if s.Driver.active() {
		_ = s.Driver.apply(goal.Restarted{Forked: s.Driver.forked}) // if this cannot be stored, the goal is paused all the same
	}
	return nil
}

// releaseIfIdle gives up the locks that are no longer needed, so that any process may take over.
func (s *Session) releaseIfIdle() {
	if s.Driver.active() {
		return
	}
	s.owner.releaseTree()
	if !s.owner.owned() || s.owner.holds > 0 || len(s.operations) > 0 {
		return
	}
	s.stored.saveCounters()
	if err := s.conversation.Use(func(j *store.Journal) error { defer j.EndWriting(); return j.Sync() }); err != nil {
		s.log.Error("cannot sync the journal", zap.Error(err))
	}
	s.owner.release()
	s.dropIfUnwatched()
}

// dropIfUnwatched frees the files and processes of a session that nobody is using.
func (s *Session) dropIfUnwatched() {
	if !s.owner.owned() && !s.client.listens() {
		s.toolsets.drop()
		s.conversation.Close()
	}
}

func (s *Session) close(why protocol.ReasonCode) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner.owned() && s.Driver.active() {
		err = s.Driver.apply(goal.Stop{Code: why})
	}
	s.owner.closed = true
	for running := s.operations; len(running) > 0; running = s.operations {
		running.kill()
		s.mu.Unlock()
		err = errors.Join(err, running.wait(context.Background()))
		s.mu.Lock()
	}
	s.client.close()
	s.owner.holds = 0
	s.releaseIfIdle()
	s.dropIfUnwatched()
	return err
}
