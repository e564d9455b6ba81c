package background

import (
	"context"

	"goalpost/internal/sessions"
	"goalpost/internal/ship"
)

// WorkOf returns the own change of a session's goal, ready to be committed: where a run has it, unless that has been applied.
func (m *Manager) WorkOf(ctx context.Context, session *sessions.Session, unfinished bool) (ship.Work, error) {
	if !session.Background() {
		return session.Driver.Work(nil, unfinished)
	}
	run, err := m.Load(session.ID)
	if err != nil {
		return ship.Work{}, err
	}
	if m.applied(ctx, run) {
		return session.Driver.Work(nil, unfinished)
	}
	return session.Driver.Work(&ship.Run{Worktree: run.Worktree, Start: run.Start}, unfinished)
}
