package main

import (
	"fmt"
	"sync"
	"time"

	"goalpost/internal/dev/bench/rig"
)

// longGoal follows a goal with a small context window, and prints step times and memory for each fifth of it.
func longGoal(b *bench, steps int) {
	const window, stretches = 8000, 5
	b.setUp(3, window)
	var script []rig.Step
	for done := range steps / 2 {
		script = append(script, rig.Bash("seq 200").Tagged("shell"), rig.Edit(done).Tagged("edit"))
	}

	length := steps / stretches
	var memory [stretches][]int64
	var compactions [stretches]int
	var sampling sync.WaitGroup
	over := make(chan struct{})
	sampling.Go(func() {
		for ticks := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-over:
				return
			case <-ticks:
				taken, summaries := b.site.Model.Progress()
				at := min(taken/length, stretches-1)
				memory[at], compactions[at] = append(memory[at], b.server.Resident()), summaries
			}
		}
	})
	_, log := b.achieve(script...)
	close(over)
	sampling.Wait()
	b.site.CheckNote(steps / 2)

	rig.Header(fmt.Sprintf("Steps, in a window of %d tokens", window), "Shell step", "Edit step", "Memory", "Compactions so far")
	for i := range stretches {
		stretch := log[i*length : (i+1)*length+1]
		rig.Row(fmt.Sprintf("%d to %d", i*length+1, (i+1)*length), rig.Millis(rig.Median(rig.Gaps(stretch, "shell"))),
			rig.Millis(rig.Median(rig.Gaps(stretch, "edit"))), rig.Megabytes(rig.Median(memory[i])), fmt.Sprint(compactions[i]))
	}
	fmt.Println()
}
