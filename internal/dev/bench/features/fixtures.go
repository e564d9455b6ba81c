package main

import (
	"fmt"
	"os"
	"path/filepath"

	"goalpost/internal/dev/bench/rig"
)

// leaveFixtures builds each part's project at both sizes, for the editor's benchmark. A fixture is
// the folder PART-SIZE, which holds "project" and "home", a link to its GOALPOST_HOME.
func leaveFixtures(dir string, parts []part) {
	for _, p := range parts {
		for _, size := range []int{p.usual, 10 * p.usual} {
			folder := filepath.Join(dir, fmt.Sprint(p.name, "-", size))
			inFolder(folder, size, func(b *bench, size int) {
				p.fill(b, size)
				b.server.Stop(b.ctx)
				rig.Check(os.Symlink(string(b.home()), filepath.Join(folder, "home")))
			})
		}
	}
}

// fillTree leaves a complete background run and then a complete goal. Each has changed one file in a hundred.
func fillTree(b *bench, files int) {
	b.setUp(files, 200_000)
	change := changeFiles(files / 100)
	var id string
	b.site.Model.Play(b.ctx, append([]rig.Step{change}, finished...), func() { id = b.startRun() })
	b.goalpost("runs", "attach", id) // which waits for the end
	b.achieve(change)
}
