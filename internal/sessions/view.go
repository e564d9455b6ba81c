package sessions

import (
	"context"

	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// View returns the session as it stands.
func (s *Session) View(ctx context.Context) (view *protocol.Session, err error) {
	if _, err := s.Driver.Goal(ctx); err != nil {
		return nil, err
	}
	s.locked(func() { err, view = s.catchUp(), s.view() })
	return view, err
}

// Activity returns what the session's owner, in whichever process, is doing.
func (s *Session) Activity() (live store.Live) {
	s.locked(func() {
		if s.refresh() == nil { // otherwise its files are gone
			live = s.stored.Live
		}
	})
	return live
}

// History returns a page of the conversation.
func (s *Session) History(before, limit int) (protocol.HistoryPage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return protocol.HistoryPage{}, err
	}
	return s.conversation.History(before, limit, s.stored.Live.Busy)
}

// Checkpoints returns the session's checkpoints as they now are, to be read. Rewind changes them.
func (s *Session) Checkpoints() (*checkpoints.Tracker, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	return s.edits.tracker()
}

func (s *Session) view() *protocol.Session {
	stored, live := s.stored, s.stored.Live
	return &protocol.Session{
		ID: s.ID, Title: stored.Title, Root: s.Root, Busy: live.Busy, RunsHere: s.owner.owned(), Prompts: live.Prompts, Wait: live.Wait,
		Frame: taskOf(s.conversation, s.Driver.state), UnverifiedFiles: s.edits.unverified(),
		Usage: stored.Usage, Branch: s.conversation.Branch().Number, Worker: s.toolsets.choice(),
		Metadata: protocol.SessionMetadata{Goal: s.Driver.view()}, CreatedAt: stored.CreatedAt, UpdatedAt: stored.UpdatedAt,
	}
}

func (s *Session) publish() {
	if s.client.listens() {
		change := protocol.SessionChange{Session: *s.view()}
		s.client.tell(func(l Listener) { l.SessionChanged(change) })
	}
}
