package store

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"goalpost/protocol"
)

// Session is what is stored about a session beside its journal.
type Session struct {
	Versioned
	ID    string `json:"id"`
	Title string `json:"title"`
	// Project is the checkout whose settings and lists apply. Root is the tree that is worked in,
	// which differs only for a background run.
	Project string `json:"project"`
	Root    string `json:"root"`
	// Prepared is true once a background run's worktree has been set up.
	Prepared bool `json:"prepared,omitzero"`
	// GoalID may name a goal that is not stored, which means none.
	GoalID string `json:"goalId,omitempty"`
	// Grants are the permission rules that the user has allowed for the session.
	Grants []string `json:"grants,omitempty"`
	// Worker is what the user last chose in the session.
	Worker protocol.Worker `json:"worker,omitzero"`
	// VerifiedTree is the last tree on which a test, build or lint run passed.
	VerifiedTree string         `json:"verifiedTree,omitempty"`
	Usage        protocol.Usage `json:"usage"`
	CreatedAt    time.Time      `json:"createdAt"`
	UpdatedAt    time.Time      `json:"updatedAt"`
	Live         Live           `json:"live,omitzero"`
}

// Newest is 2. Version 1 has no grants.
func (Session) Newest() int { return 2 }

// Live is what the owner of a session is doing, for other processes to show. It means nothing once
// the session's lock is free.
type Live struct {
	Busy    bool              `json:"busy,omitzero"`
	Prompts []protocol.Prompt `json:"prompts,omitempty"`
	Wait    *protocol.Wait    `json:"wait,omitempty"`
}

// NeedsOwner reports whether it shows anything that ends with the owner. A background command may ask while nothing is busy.
func (l Live) NeedsOwner() bool { return l.Busy || len(l.Prompts) > 0 }

func (h Home) sessionPath(id string) string { return filepath.Join(h.SessionDir(id), "session.json") }

// JournalPath returns the path of a session's journal.
func (h Home) JournalPath(id string) string { return filepath.Join(h.SessionDir(id), "journal.jsonl") }

// SaveSession stores a session.
func (h Home) SaveSession(session Session) error {
	session.Version, session.Project, session.Root = session.Newest(), h.relativeRoot(session.Project), h.relativeRoot(session.Root)
	return WriteJSON(h.sessionPath(session.ID), session)
}

// LoadSession returns a session as it was last stored.
func (h Home) LoadSession(id string) (Session, error) {
	var session Session
	if !validID(id) || h.SessionStamp(id).info == nil {
		return session, fmt.Errorf("session %q was %w", id, ErrNotFound)
	}
	err := ReadJSON(h.sessionPath(id), &session)
	if err == nil && (session.ID != id || session.Root == "" || session.GoalID != "" && !validID(session.GoalID)) {
		err = unreadable("%s is damaged: its ids or its root are wrong", h.sessionPath(id))
	}
	session.Project, session.Root = h.absoluteRoot(session.Project), h.absoluteRoot(session.Root)
	return session, err
}

// SessionStamp changes whenever the session is stored.
func (h Home) SessionStamp(id string) Stamp { return stamp(h.sessionPath(id)) }

// RemoveSession deletes a session with its journal.
func (h Home) RemoveSession(id string) error {
	if !validID(id) {
		return fmt.Errorf("session %q was %w", id, ErrNotFound)
	}
	return os.RemoveAll(h.SessionDir(id))
}
