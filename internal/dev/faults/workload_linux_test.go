//go:build e2e

package faults

import (
	"maps"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

// workload is work in which a fault may fall.
type workload struct {
	name string
	// share is its percentage of the points, and bulk is the scene's.
	share, bulk int
	// prepare, if there is one, runs before any fault.
	prepare func(*scene, *server) error
	run     func(*scene, *server) error
	// recover checks what the server finds after the fault, and carries the work to its end.
	recover func(c *scene, s *server, goals []protocol.Goal)
	// branches is true if the work takes items out of the history.
	branches bool
}

var workloads = []workload{
	{name: "goal", share: 36, bulk: 3, run: func(c *scene, s *server) error { return c.runGoal(s) }, recover: recoverGoal},
	{name: "snapshots", share: 16, bulk: 80, run: runCheckedGoal, recover: recoverGoal},
	{name: "controls", share: 22, bulk: 1, prepare: runCheckedGoal, run: runControls, recover: recoverControls},
	{name: "rewind", share: 26, bulk: 6, prepare: prepareRewind, run: rewindAndUndo, recover: recoverRewind, branches: true},
}

func runCheckedGoal(c *scene, s *server) error { return c.runGoal(s, criteria...) }

// recoverGoal finishes the goal, and then shows by a rewind that its first checkpoint is whole.
func recoverGoal(c *scene, s *server, goals []protocol.Goal) {
	if len(goals) == 0 {
		c.expectFiles("with no goal stored", c.original)
		expect.OK(c.t, runCheckedGoal(c, s))
	} else {
		if goals[0].Status == protocol.StatusComplete {
			c.expectFiles("with the goal complete", c.mended)
		}
		s.finish(goals[0])
	}
	c.expectFiles("after the resume", c.mended)
	// What the worker changed just before a kill was never observed as its own, so it must be chosen.
	preview := call(s, protocol.CheckpointPreview, toFirst)
	call(s, protocol.CheckpointRewind, protocol.RewindParams{CheckpointParams: toFirst, Files: true, Include: preview.UserFiles})
	c.expectFiles("after the rewind", c.original)
}

// runControls replaces a complete goal and then a paused one, forks, sends a message and clears.
func runControls(c *scene, s *server) error {
	target := protocol.Target{SessionID: c.sessionID}
	// An unfinished goal may be gone from the moment that its removal is asked for.
	giveUp := func() string {
		id := s.goals[c.sessionID].ID
		delete(c.started, id)
		return id
	}
	for _, objective := range []string{"Second", "Third"} {
		if objective == "Third" {
			giveUp()
		}
		if err := c.start(s, objective, "sleep 600"); err != nil {
			return err
		}
		if _, err := try(s, protocol.GoalStop, protocol.StopParams{Target: target}); err != nil {
			return err
		}
	}
	fork, err := try(s, protocol.SessionFork, target)
	if err != nil {
		return err
	}
	c.started[fork.Metadata.Goal.ID] = "Third"
	id := giveUp()
	if _, err := try(s, protocol.GoalClear, target); err != nil {
		return err
	}
	c.cleared = id
	if _, err := try(s, protocol.SessionSend, protocol.SendParams{SessionID: c.sessionID, Text: "Is it mended?"}); err != nil {
		return err
	}
	_, err = s.settle(c.sessionID)
	return err
}

// recoverControls shows that every goal can be cleared, and that the session takes a new one.
func recoverControls(c *scene, s *server, goals []protocol.Goal) {
	c.expectFiles("after the controls", c.mended)
	for _, goal := range goals {
		if call(s, protocol.GoalReport, protocol.Target{ID: goal.ID}) == nil && goal.Status == protocol.StatusComplete {
			c.t.Fatalf("goal %s has lost its report", goal.ID)
		}
		call(s, protocol.GoalClear, protocol.Target{ID: goal.ID})
	}
	if left := call(s, protocol.GoalList, protocol.ListParams{}); len(left) > 0 {
		c.t.Fatalf("goals are left after each was cleared: %+v", left)
	}
	c.Write("state.txt", "broken\n")
	expect.OK(c.t, c.runGoal(s, isMended))
}

// prepareRewind completes a goal, after which the user changes one file and adds another.
func prepareRewind(c *scene, s *server) error {
	err := runCheckedGoal(c, s)
	c.writeMine(files{"mine/notes.txt": "Mine, edited.\r\n", "mine/added.txt": "Added."})
	return err
}

var (
	toFirst = protocol.CheckpointParams{Number: 1}
	undo    = protocol.CheckpointParams{Undo: true}
)

func rewindAndUndo(c *scene, s *server) error {
	for _, to := range []protocol.CheckpointParams{toFirst, undo} {
		if _, err := try(s, protocol.CheckpointRewind, protocol.RewindParams{CheckpointParams: to}); err != nil {
			return err
		}
		c.rewinds++
	}
	return nil
}

// recoverRewind finishes an interrupted rewind or undoes it.
func recoverRewind(c *scene, s *server, _ []protocol.Goal) {
	before, after := c.mended, c.original
	if c.rewinds == 1 {
		before, after = after, before
	}
	preview, err := try(s, protocol.CheckpointPreview, protocol.CheckpointParams{})
	expect.OK(c.t, err)
	switch {
	case !preview.Interrupted && maps.Equal(c.files(), after):
	case !preview.Interrupted:
		c.expectFiles("with no rewind under way", before)
	case c.finishes:
		call(s, protocol.CheckpointRewind, protocol.RewindParams{})
		c.expectFiles("after finishing the rewind", after)
	default:
		call(s, protocol.CheckpointRewind, protocol.RewindParams{CheckpointParams: undo})
		c.expectFiles("after undoing the rewind", before)
	}
	// The conversation moves with the files.
	history := call(s, protocol.SessionHistory, protocol.HistoryParams{})
	worked := false
	for _, item := range history.Items {
		worked = worked || item.Tool != nil
	}
	if mended := maps.Equal(c.files(), c.mended); worked != mended {
		c.t.Fatalf("the files are mended: %t, but the conversation shows the work: %t", mended, worked)
	}
}
