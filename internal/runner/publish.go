package runner

import (
	"context"
	"time"

	"go.uber.org/zap"

	"goalpost/protocol"
)

// followInterval is how often a session that is not owned here is checked for another process's changes.
const followInterval = 100 * time.Millisecond

// Listener hears of a session's changes, in order. Its methods must not block or call the session.
type Listener interface {
	GoalChanged(protocol.GoalChange)
	SessionChanged(protocol.SessionChange)
	ItemChanged(protocol.ItemChange)
	Streamed(protocol.TextChunk)
}

type audience struct {
	listeners map[Listener]bool
	// leave ends the following of other processes and of the working tree.
	leave context.CancelFunc
	seq   int64
}

func (a *audience) dismiss() {
	if a.leave != nil {
		a.leave()
	}
	a.listeners, a.leave = nil, nil
}

// Listen sends the session's changes to a listener from now on, whichever process makes them.
func (s *Session) Listen(listener Listener) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.audience.listeners[listener] {
		return nil
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	if s.audience.listeners == nil {
		ctx, cancel := context.WithCancel(s.host.ctx)
		s.audience.listeners, s.audience.leave = map[Listener]bool{}, cancel
		s.host.background.Go(func() { s.follow(ctx) })
	}
	s.audience.listeners[listener] = true
	return nil
}

// Unlisten ends a listener's notifications.
func (s *Session) Unlisten(listener Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.audience.listeners, listener); len(s.audience.listeners) == 0 {
		s.audience.dismiss()
		s.dropIfUnwatched()
	}
}

// Refresh announces at once whatever another process has stored.
func (s *Session) Refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refresh()
}

// catchUp is refresh for callers that need the journal too.
func (s *Session) catchUp() error {
	if s.lock != nil {
		return nil
	}
	if err := s.refresh(); err != nil {
		return err
	}
	return s.namingGoal(s.readJournal())
}

// follow keeps listeners up to date with other processes and with edits to the working tree.
func (s *Session) follow(ctx context.Context) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	edited := make(chan struct{}, 1)
	var unwatch func()
	var lastErr string
	for {
		select {
		case <-ctx.Done():
			if unwatch != nil {
				unwatch()
			}
			return
		case <-edited:
			s.look(ctx)
		case <-ticker.C:
			s.mu.Lock()
			err := s.refresh()
			tracked := s.verifiedTree() != ""
			s.mu.Unlock()
			if err != nil && err.Error() != lastErr {
				lastErr = err.Error()
				s.log.Warn("cannot follow the session", zap.Error(err))
			}
			if tracked && unwatch == nil {
				unwatch = s.watchEdits(edited)
			}
		}
	}
}

func (s *Session) publishGoal() {
	s.armTimeLimit()
	s.armRunLimit()
	if len(s.audience.listeners) == 0 {
		return
	}
	// Seeded by the clock, the number also grows across restarts of the server.
	s.audience.seq = max(s.audience.seq+1, time.Now().UnixMilli())
	change := protocol.GoalChange{SessionID: s.ID, Seq: s.audience.seq, Goal: s.goalView()}
	for listener := range s.audience.listeners {
		listener.GoalChanged(change)
	}
}

func (s *Session) publishSession() {
	for listener := range s.audience.listeners {
		listener.SessionChanged(protocol.SessionChange{Session: *s.view()})
	}
}

func (s *Session) publishItem(item protocol.Item) {
	for listener := range s.audience.listeners {
		listener.ItemChanged(protocol.ItemChange{SessionID: s.ID, Item: item})
	}
}

func (s *Session) publishText(itemID, text string) {
	for listener := range s.audience.listeners {
		listener.Streamed(protocol.TextChunk{SessionID: s.ID, ItemID: itemID, Text: text})
	}
}

func (s *Session) goalView() *protocol.Goal {
	if s.goal == nil {
		return nil
	}
	return s.goal.View(s.host.Home.GoalDir(s.goal.ID), s.unverified())
}

func (s *Session) view() *protocol.Session {
	live := s.stored.Live
	return &protocol.Session{
		ID: s.ID, Title: s.stored.Title, Root: s.Root, Busy: live.Busy, Prompts: live.Prompts, Wait: live.Wait,
		Frame: s.frameView(), UnverifiedFiles: s.unverified(), Usage: s.stored.Usage, Branch: s.branch.number,
		Metadata: protocol.SessionMetadata{Goal: s.goalView()}, CreatedAt: s.stored.CreatedAt, UpdatedAt: s.stored.UpdatedAt,
	}
}

// criteria returns the goal's criteria if the frame is the goal's.
func (s *Session) criteria() []protocol.Criterion {
	if s.goal == nil || s.goal.ID != s.branch.frame.GoalID {
		return nil
	}
	return s.goal.Criteria()
}

func (s *Session) frameView() protocol.Frame { return s.branch.frame.View(s.criteria()) }

// View returns the session as it stands.
func (s *Session) View(ctx context.Context) (*protocol.Session, error) {
	if _, err := s.Goal(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	return s.view(), nil
}

// Goal returns the session's goal, or nil, with its unverified files as they are now.
func (s *Session) Goal(ctx context.Context) (*protocol.Goal, error) {
	if err := s.Refresh(); err != nil {
		return nil, err
	}
	s.look(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.goalView(), nil
}
