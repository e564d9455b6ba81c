package sessions

import (
	"errors"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/store"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// loadGoal returns a goal whose session names it. Starting a goal takes several writes, and a kill
// between them leaves the new goal or the replaced one without a session. Such a goal gets one.
func (h *Host) loadGoal(id string) (*goal.State, error) {
	state, orphaned, err := h.loadAnyGoal(id)
	if !orphaned {
		return state, err
	}
	gone := fmt.Errorf("goal %q was %w", id, store.ErrNotFound)
	if state.Background { // its project is not known
		return nil, gone
	}
	lock, err := h.Home.LockSession(state.SessionID, store.Owner{})
	if err != nil {
		return nil, gone // most likely its owner is between those writes now
	}
	defer lock.Release()
	if state, orphaned, err = h.loadAnyGoal(id); !orphaned {
		return state, err
	}
	return h.moveToNewSession(state, state.Root, store.NewID())
}

func (h *Host) loadAnyGoal(id string) (state *goal.State, orphaned bool, err error) {
	if state, err = h.Home.LoadGoal(id); err != nil {
		return nil, false, err
	}
	session, err := h.Home.LoadSession(state.SessionID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, false, store.ErrorOfGoal(id, err)
	}
	return state, session.GoalID != id, nil
}

// moveToNewSession moves a goal to a new session of its own. The caller holds the lock of the one it leaves.
func (h *Host) moveToNewSession(state *goal.State, project, sessionID string) (*goal.State, error) {
	moved := *state
	moved.SessionID, moved.SortedEntry = sessionID, 0 // its new journal may be empty
	err := h.Home.SaveSession(store.Session{
		ID: moved.SessionID, Project: project, Root: state.Root, GoalID: state.ID, CreatedAt: state.CreatedAt, UpdatedAt: state.UpdatedAt,
	})
	if err == nil {
		err = h.Home.SaveGoal(&moved)
	}
	if err != nil {
		return nil, err
	}
	return &moved, nil
}

// removeDrafts clears away what the file tools of a killed turn left in the project.
func removeDrafts(root string, calls []protocol.ToolStep) {
	for _, call := range calls {
		if call.Path != "" {
			tool.RemoveDraft(shell.Absolute(call.Path, root, ""))
		}
	}
}

// unreadable stands in for a goal in a list, so that it neither hides the others nor goes unnoticed.
func (h *Host) unreadable(id string, cause error) protocol.Goal {
	state := goal.State{
		ID: id, Objective: "(this goal cannot be read)", Status: protocol.StatusPaused,
		Reason: &protocol.Reason{Code: protocol.ReasonFailed, Text: cause.Error()},
	}
	return *state.View(h.Home.GoalDir(id), nil)
}

// Discard removes a goal that cannot be cleared through its session, because its files or the
// session's cannot be read. The session is left as it is.
func (h *Host) Discard(id string) error {
	if holder, _ := h.Home.TreeHolder(h.Project); holder == id {
		lock, err := h.Home.LockTree(h.Project, "")
		if errors.Is(err, store.ErrLocked) {
			return fmt.Errorf("another process is running goal %s: stop it there first", id)
		} else if err == nil {
			lock.Release()
		}
	}
	if err := h.Home.RemoveGoal(id); err != nil {
		return err
	}
	tree, err := h.workspace(h.Project, h.Project)
	if err != nil {
		return err
	}
	return tree.Pin(pinName(id))
}
