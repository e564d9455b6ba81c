package main

import (
	"fmt"
	"os"
	"path/filepath"

	"goalpost/internal/dev/bench/rig"
)

// leaveFixtures builds each part's project at both sizes, for the editor's benchmark. A fixture is
// the folder PART-SIZE, which holds "project" and "home", a link to its GOALPOST_HOME.
func leaveFixtures(dir string, parts []part) error {
	for _, p := range parts {
		for _, size := range []int{p.usual, 10 * p.usual} {
			folder := filepath.Join(dir, fmt.Sprint(p.name, "-", size))
			if _, err := inFolder(folder, size, func(b *bench, size int) {
				p.fill(b, size)
				check(b.server.Stop(b.ctx))
				check(os.Symlink(string(b.home()), filepath.Join(folder, "home")))
				b.site.Model.Close()
				b.server, b.site = nil, nil // closing the site would remove the home
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// fillTree leaves a complete background run and then a complete goal. Each has changed one file in a hundred.
func fillTree(b *bench, files int) {
	b.setUp(files, 200_000)
	change := changeFiles(files / 100)
	var id string
	must(b.site.Model.Play(b.ctx, append([]rig.Step{change}, finished...), func() error {
		id = b.startRun()
		return nil
	}))
	b.goalpost("runs", "attach", id) // which waits for the end
	b.achieve(change)
}
