package sessions

import (
	"errors"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
)

// goalFile is goal.json as this process knows it.
type goalFile struct {
	home store.Home
	// state is nil if there is no goal. It is replaced and never changed, so it may be read after mu is released.
	state *goal.State
	// stamp tells whether another process has written since.
	stamp   store.Stamp
	unsaved bool
}

func (f *goalFile) active() bool { return f.state != nil && f.state.Active() }

func (f *goalFile) reload(goalID string) (changed bool, err error) {
	var stamp store.Stamp
	if goalID != "" {
		stamp = f.home.GoalStamp(goalID)
	}
	if stamp.Same(f.stamp) {
		return false, nil
	}
	var state *goal.State
	if goalID != "" {
		if state, err = f.home.LoadGoal(goalID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return false, err
		}
	}
	f.state, f.stamp, f.unsaved = state, stamp, false
	return true, nil
}

// presumePaused shows a goal whose owner was lost as paused, where that cannot be stored.
func (f *goalFile) presumePaused() {
	if f.state != nil {
		paused, _, _ := goal.Step(*f.state, time.Now(), goal.Restarted{})
		f.state = &paused
	}
}

// withRemedy adds to an error about an unreadable file how to give up the goal that needs it.
func (f *goalFile) withRemedy(err error) error {
	if f.state == nil {
		return err
	}
	return store.ErrorOfGoal(f.state.ID, err)
}
