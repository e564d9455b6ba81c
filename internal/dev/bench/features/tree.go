package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// largeTree times what could grow with the project. The work changes one file in a hundred.
func largeTree(b *bench, files int) {
	b.setUp(files, 200_000)
	changed := files / 100
	change := changeFiles(changed)
	b.achieve(change)
	for range *rounds {
		began := time.Now()
		must(client.Call(b.ctx, b.server.Client, protocol.GoalVerify, protocol.Target{}))
		b.add("`goal/verify`", time.Since(began))
	}
	check(b.server.Stop(b.ctx)) // so that the commands are left to themselves
	b.server = nil
	for range *rounds {
		b.command("goal status", "Complete (verified)")
	}
	for range *rounds {
		b.command("rewind 1 --files --yes", fmt.Sprint(changed, " reverted"))
		b.goalpost("rewind", "undo", "--yes")
	}
	check(os.Remove(filepath.Join(b.project, "done.cfg")))
	b.backgroundRun(change, changed)
}

// changeFiles is a step that adds a line to so many source files.
func changeFiles(changed int) rig.Step {
	list := fmt.Sprintf(`git ls-files '*.go' | grep -v 'test' | awk 'NR %% 5 == 0' | head -n %d`, changed)
	return rig.Bash(list + ` | while read -r f; do echo "// $$" >> "$f"; done`)
}

// backgroundRun is timed once, since each run makes a copy of the project.
func (b *bench) backgroundRun(change rig.Step, changed int) {
	var id string
	began := time.Now()
	log := must(b.site.Model.Play(b.ctx, append([]rig.Step{change}, finished...), func() error {
		words := strings.Fields(b.goalpost("goal", "--bg", goalParams.Objective, "--check", goalParams.Checks[0]))
		id = words[len(words)-1]
		return nil
	}))
	b.add("`goalpost goal --bg`, to its first model request", log[0].Arrived.Sub(began))
	b.goalpost("runs", "attach", id) // which waits for the end
	b.command("runs apply", fmt.Sprint(changed+1, " files changed"))
}
