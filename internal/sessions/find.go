package sessions

import (
	"cmp"
	"errors"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Preference says which session is meant when a request names none and no goal is active.
type Preference int

// The preferences.
const (
	NewestGoal Preference = iota
	NewestUnfinishedGoal
	LatestSession
	// LatestCheckpoints passes over sessions that changed nothing, such as a question about the last one.
	LatestCheckpoints
)

// Find returns the session that a target names, or nil if it names none and there is none to prefer.
func (h *Host) Find(target protocol.Target, prefer Preference) (*Session, error) {
	if target.SessionID != "" {
		return h.Session(target.SessionID)
	}
	if target.ID != "" {
		id, err := h.Home.FindGoal(target.ID)
		if err != nil {
			return nil, err
		}
		state, err := h.loadGoal(id)
		if err != nil {
			return nil, err
		}
		return h.sessionOf(state)
	}
	if id, held := h.Home.TreeHolder(h.Project); held {
		if state, err := h.loadGoal(id); err == nil && state.Active() {
			return h.sessionOf(state)
		}
	}
	if prefer == LatestSession || prefer == LatestCheckpoints {
		return h.latestSession(prefer)
	}
	state, err := h.newestGoal(prefer)
	if state == nil {
		return nil, err
	}
	return h.sessionOf(state)
}

func (h *Host) latestSession(prefer Preference) (*Session, error) {
	page := protocol.ListParams{Limit: 1}
	if prefer == LatestCheckpoints {
		page.Limit = 20
	}
	latest, err := h.Sessions(page)
	if len(latest) == 0 {
		return nil, err
	}
	if len(latest) > 1 {
		for _, summary := range latest {
			s, err := h.Session(summary.ID)
			if err != nil {
				return nil, err
			}
			if points, err := checkpoints.Stored(s.conversation); err != nil || len(points) > 0 {
				return s, err
			}
		}
	}
	return h.Session(latest[0].ID)
}

func (h *Host) sessionOf(state *goal.State) (*Session, error) {
	s, err := h.Session(state.SessionID)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		return nil, err
	}
	if s.stored.GoalID != state.ID {
		return nil, fmt.Errorf("goal %s has been replaced", state.ID)
	}
	return s, nil
}

// newestGoal prefers this working tree's goals to those of background runs.
func (h *Host) newestGoal(prefer Preference) (*goal.State, error) {
	ids, err := h.Home.Goals(h.Project).Newest()
	if err != nil {
		return nil, err
	}
	var complete, background *goal.State
	for id := range ids {
		state, err := h.loadGoal(id)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return nil, err
		case state.Background:
			background = cmp.Or(background, state)
		case prefer == NewestUnfinishedGoal && state.Status == protocol.StatusComplete:
			complete = cmp.Or(complete, state)
		default:
			return state, nil
		}
	}
	return cmp.Or(complete, background), nil
}

// Goals returns a page of the project's goals, newest first, without output or unverified files.
func (h *Host) Goals(page protocol.ListParams) ([]protocol.Goal, error) {
	return listPage(h.Home.Goals(h.Project), page, h.GoalSummary)
}

// GoalSummary returns a goal as it stands, without its checks' output or its unverified files.
func (h *Host) GoalSummary(id string) (protocol.Goal, error) {
	state, err := h.loadGoal(id)
	if _, is := errors.AsType[*store.UnreadableError](err); is {
		return h.unreadable(id, err), nil
	} else if err != nil {
		return protocol.Goal{}, err
	}
	if state.Active() { // its process may be gone
		s, err := h.sessionOf(state)
		if err != nil {
			return protocol.Goal{}, fmt.Errorf("%w: %w", store.ErrNotFound, err)
		}
		state = cmp.Or(s.goal(), state)
	}
	view := state.View(h.Home.GoalDir(id), nil)
	for i := range view.Criteria {
		view.Criteria[i].Baseline, view.Criteria[i].Result = nil, nil
	}
	return *view, nil
}

// Sessions returns a page of the project's sessions, latest first.
func (h *Host) Sessions(page protocol.ListParams) ([]protocol.SessionSummary, error) {
	return listPage(h.Home.Sessions(h.Project), page, func(id string) (protocol.SessionSummary, error) {
		stored, err := h.Home.LoadSession(id)
		if _, is := errors.AsType[*store.UnreadableError](err); is {
			return protocol.SessionSummary{ID: id, Title: "(this session cannot be read)"}, nil
		}
		return protocol.SessionSummary{ID: id, Title: stored.Title, GoalID: stored.GoalID, UpdatedAt: stored.UpdatedAt}, err
	})
}

func listPage[T any](index store.Index, page protocol.ListParams, load func(id string) (T, error)) ([]T, error) {
	if page.Limit < 0 || page.Offset < 0 {
		return nil, protocol.Invalid("limit and offset must not be negative")
	}
	if page.Limit == 0 {
		page.Limit = 100
	}
	ids, err := index.Newest()
	if err != nil {
		return nil, err
	}
	var rows []T
	for id := range ids {
		row, err := load(id)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return nil, err
		case page.Offset > 0:
			page.Offset--
		default:
			if rows = append(rows, row); len(rows) == page.Limit {
				return rows, nil
			}
		}
	}
	return rows, nil
}
