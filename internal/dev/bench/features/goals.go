package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// manyGoals times what could grow with the number of a project's goals.
func manyGoals(b *bench, goals int) {
	first, newest := b.fillGoals(goals)
	for range *rounds {
		rig.Require(request(b, "", protocol.GoalGet, protocol.Target{}).ID == newest, "goal/get did not find the newest goal")
		request(b, ", by a prefix", protocol.GoalGet, protocol.Target{ID: first.ID[:8]})
		request(b, ", the newest 100", protocol.GoalList, protocol.ListParams{})
		all := request(b, ", all", protocol.GoalList, protocol.ListParams{Limit: goals})
		rig.Require(len(all) == goals, "%d of %d goals are listed", len(all), goals)
		request(b, "", protocol.SessionList, protocol.ListParams{})
	}
	for range *rounds {
		b.command(" (target: under 15 ms)", "goal status", "Complete (verified)")
		b.command("", "goal list", newest)
		b.command("", "goal report", "Complete (verified)")
	}
}

// fillGoals makes a project with one real goal and copies of it.
func (b *bench) fillGoals(goals int) (first *protocol.Goal, newestID string) {
	b.setUp(3, 200_000)
	first, _ = b.achieve()
	newestID = first.ID
	for range goals - 1 {
		newestID = b.cloneGoal(first)
	}
	rig.Check(exec.Command("sync").Run())
	return first, newestID
}

// cloneGoal stores a copy of a goal and its session under new ids and a new objective, far
// sooner than one could be run.
func (b *bench) cloneGoal(goal *protocol.Goal) (id string) {
	home, id, session := b.home(), store.NewID(), store.NewID()
	rename := strings.NewReplacer(goal.ID, id, goal.SessionID, session, goal.Objective, "Do task "+id+".")
	for _, path := range []string{
		filepath.Join(goal.Dir, "goal.json"), home.ReportPath(goal.ID), filepath.Join(home.SessionDir(goal.SessionID), "session.json"),
	} {
		rig.Write(rename.Replace(path), rename.Replace(string(rig.Must(os.ReadFile(path)))))
	}
	rig.Check(home.Goals(goal.Root).Add(id))
	rig.Check(home.Sessions(goal.Root).Add(session))
	return id
}
