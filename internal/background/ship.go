package background

import (
	"context"
	"fmt"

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
	if !m.applied(ctx, run) {
		work, err := session.Driver.Work(&ship.Run{Worktree: run.Worktree, Start: run.Start}, unfinished)
		if err == nil && run.After != "" {
			err = work.StackOn(ctx, run.After)
		}
		return work, err
	}
	work, err := session.Driver.Work(nil, unfinished)
	if err != nil || !exists(m.unverifiedMark(run)) {
		return work, err
	}
	if !unfinished {
		return work, fmt.Errorf("the goal was not shown to hold on the files that it was merged with. Mend them and run "+
			"`goalpost runs apply %s` to check again, or add --unfinished to take its work as it is", run.ID)
	}
	work.Unfinished, work.Notes = true, append(work.Notes, "The goal held in its run, but was not shown to hold on the merged files.")
	return work, nil
}
