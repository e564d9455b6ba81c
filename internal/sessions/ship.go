package sessions

import (
	"cmp"
	"errors"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/ship"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// ownChange returns the goal, and its own change as it stands in the working tree root.
func (d *Driver) ownChange(root string) (state *goal.State, change ship.Change, err error) {
	if d.s.locked(func() { err, state = d.s.refresh(), d.state }); err != nil || state == nil {
		return nil, change, cmp.Or(err, ErrNoGoal)
	}
	tree, err := d.s.host.workspace(d.s.Project, root)
	if err == nil {
		change, err = ship.NewChange(tree, state.OwnChange().From, state.OwnChange().To)
	}
	return state, change, err
}

// OwnChange returns the goal's own change.
func (d *Driver) OwnChange() (ship.Change, error) {
	_, change, err := d.ownChange(d.s.Root)
	return change, err
}

// Work returns the goal's own change, ready to be committed. It is in the checkout unless a run is given.
func (d *Driver) Work(run *ship.Run, unfinished bool) (ship.Work, error) {
	root := d.s.Project
	if run != nil {
		root = d.s.Root
	}
	state, change, err := d.ownChange(root)
	if err != nil {
		return ship.Work{}, err
	}
	if state.Verify != protocol.VerifyReport && len(change.Files) > 0 && len(change.PutBackFrom(state.Evidence.Tree)) > 0 {
		state = new(*state)
		state.Change.Unchecked = true
	}
	switch {
	case state.Active():
		return ship.Work{}, fmt.Errorf("goal %s is still working. Let it finish, or pause it", state.ID)
	case !brief.Holds(state) && !unfinished:
		return ship.Work{}, fmt.Errorf("goal %s is not done: its status is %q. Resume it, or add --unfinished to take its work as it is",
			state.ID, describe.State(state.View("", nil)))
	case state.Change.Unchecked && !unfinished:
		return ship.Work{}, errors.New("the goal's work has changed since it was checked. Run `goalpost goal verify` first, " +
			"or add --unfinished to take it as it is")
	}
	report, err := d.Report()
	return ship.Work{
		Change: change, GoalID: state.ID, Project: d.s.Project, Started: state.CreatedAt, Ended: state.UpdatedAt, Run: run,
		Title: brief.Title(state), Message: brief.CommitMessage(state), Report: cmp.Or(report, &protocol.Report{}).Markdown,
		Unfinished: !brief.Holds(state) || state.Change.Unchecked, Environ: d.s.host.Environ,
		ReportPath: d.s.host.Home.ReportPath(state.ID),
	}, err
}
