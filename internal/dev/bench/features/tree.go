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

// largeTree times what could grow with the project. The work changes one file in a hundred.
func largeTree(b *bench, files int) {
	b.setUp(files, 200_000)
	changed := files / 100
	change := changeFiles(changed)

	steps := []rig.Step{change}
	for round := range *rounds {
		steps = append(steps, rig.Step{Tag: "search", Tool: "search", Arguments: rig.Args{"pattern": fmt.Sprintf(`func Absent%d\w+\(`, round)}})
	}
	_, log := b.achieve(steps...)
	b.add("a `search` step that reads every file", rig.Gaps(log, "search")...)

	undo := protocol.RewindParams{CheckpointParams: protocol.CheckpointParams{Undo: true}}
	for range *rounds {
		request(b, "", protocol.GoalGet, protocol.Target{})
		request(b, "", protocol.GoalChanges, protocol.Target{})
		request(b, "", protocol.GoalVerify, protocol.Target{})
		request(b, "", protocol.CheckpointList, protocol.Target{})
		request(b, "", protocol.CheckpointPreview, protocol.CheckpointParams{})
		done := request(b, ", files", protocol.CheckpointRewind, protocol.RewindParams{Files: true})
		rig.Require(len(done.Revert) == changed, "%d files were reverted, not %d", len(done.Revert), changed)
		request(b, ", undo", protocol.CheckpointRewind, undo)
	}
	// A server with no session open leaves the commands to themselves.
	b.restart()
	for range *rounds {
		b.command(" (target: under 15 ms)", "goal status", "Complete (verified)")
		b.command("", "checkpoints", "teration")
	}
	for range *rounds {
		b.command("", "rewind 1 --files --yes", fmt.Sprint(changed, " reverted"))
		b.command("", "rewind undo --yes", fmt.Sprint(changed, " reverted"))
	}

	rig.Check(os.Remove(filepath.Join(b.project, "done.cfg")))
	b.backgroundRun(change, changed)
}

// changeFiles is a step that adds a line to so many source files.
func changeFiles(changed int) rig.Step {
	list := fmt.Sprintf(`git ls-files '*.go' | grep -v 'test' | awk 'NR %% 5 == 0' | head -n %d`, changed)
	return rig.Bash(list + ` | while read -r f; do echo "// $$" >> "$f"; done`)
}

// startRun starts a background run with the goal of goalParams and returns its id.
func (b *bench) startRun() string {
	words := strings.Fields(b.goalpost("goal", "--bg", goalParams.Objective, "--check", goalParams.Checks[0]))
	return words[len(words)-1]
}

// backgroundRun is timed once, since each run makes a copy of the project.
func (b *bench) backgroundRun(change rig.Step, changed int) {
	var id string
	began := time.Now()
	log := b.site.Model.Play(b.ctx, append([]rig.Step{change}, finished...), func() {
		b.time("`goalpost goal --bg`, to its return", func() { id = b.startRun() })
	})
	b.add("`goalpost goal --bg`, to its first model request", log[0].Arrived.Sub(began))
	b.goalpost("runs", "attach", id) // which waits for the end
	b.command("", "runs list", id)
	b.command("", "runs apply", fmt.Sprint(changed+1, " files changed"))
	b.command("", "runs rm", id)
}
