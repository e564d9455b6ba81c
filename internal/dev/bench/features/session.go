package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/protocol"
)

// largeSession times what could grow with a session's length. The session is that of a real goal,
// with three turns, each with a checkpoint, for every megabyte.
func largeSession(b *bench, megabytes int) {
	goal := b.fillSession(megabytes)
	target := protocol.Target{SessionID: goal.SessionID}
	for range *rounds {
		b.restart()
		var page protocol.HistoryPage
		b.time("reopening in a new server: `session/open` and the latest 200 items", func() {
			call(b, protocol.SessionOpen, target)
			page = call(b, protocol.SessionHistory, protocol.HistoryParams{Target: target})
		})
		page = request(b, ", the page before", protocol.SessionHistory, protocol.HistoryParams{Target: target, Before: page.Before})
		rig.Require(len(page.Items) > 0, "the earlier page is empty")
		points := request(b, fmt.Sprintf(", %d for each MB", turnsPerMegabyte), protocol.CheckpointList, target)
		rig.Require(len(points) >= megabytes*turnsPerMegabyte, "there are only %d checkpoints", len(points))

		sent := time.Now()
		log := b.site.Model.Play(b.ctx, []rig.Step{{Text: "Yes."}}, func() {
			call(b, protocol.SessionSend, protocol.SendParams{SessionID: goal.SessionID, Text: "Is it done?"})
		})
		b.add("the first message after reopening, to its model request", log[0].Arrived.Sub(sent))
		b.server.AwaitComplete(b.ctx)

		toSecond := protocol.RewindParams{CheckpointParams: protocol.CheckpointParams{Target: target, Number: 2}, Conversation: true}
		request(b, ", conversation", protocol.CheckpointRewind, toSecond)
		call(b, protocol.CheckpointRewind, protocol.RewindParams{CheckpointParams: protocol.CheckpointParams{Target: target, Undo: true}})
	}
	for range *rounds {
		b.command("", "goal status", "Complete (verified)")
		b.command("", "checkpoints", "teration")
	}
	for range min(*rounds, 3) {
		request(b, "", protocol.SessionFork, target)
	}
}

const turnsPerMegabyte = 3

// fillSession runs a goal whose journal comes to at least so many megabytes.
func (b *bench) fillSession(megabytes int) *protocol.Goal {
	const readsPerTurn = 17
	b.setUp(3, 200_000)
	var steps []rig.Step
	for turn := range megabytes * turnsPerMegabyte {
		steps = append(steps, rig.Edit(turn))
		for i := range readsPerTurn {
			name := fmt.Sprintf("part%d.go", i)
			if turn == 0 {
				code := strings.Repeat("\tresult = append(result, \"an ordinary line of code\")\n", 260)
				rig.Write(filepath.Join(b.project, name), code)
			}
			steps = append(steps, rig.Read(name))
		}
		steps = append(steps, rig.Step{Text: "More to do."})
	}
	goal, _ := b.achieve(steps...)
	size := rig.Must(os.Stat(b.home().JournalPath(goal.SessionID))).Size()
	rig.Require(size >= int64(megabytes)*1e6, "the journal has only %d bytes", size)
	return goal
}
