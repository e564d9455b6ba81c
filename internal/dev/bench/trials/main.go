// Command trials measures how long a trial takes to start, with mounts and without, and prints a
// Markdown table.
//
//	go run ./internal/dev/bench/trials -files 15000 -packages 1000
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/trial"
	"goalpost/internal/storage/workspace"
)

const (
	filesPerPackage = 40
	target          = 50 * time.Millisecond
)

func main() {
	files := flag.Int("files", 15_000, "files in the project")
	packages := flag.Int("packages", 1000, fmt.Sprintf("packages in its node_modules, of %d files each", filesPerPackage))
	rounds := flag.Int("rounds", 21, "how many later trials are timed")
	rig.Main(func() { run(*files, *packages, max(*rounds, 1)) })
}

func run(files, packages, rounds int) {
	dir := rig.Scratch()
	defer os.RemoveAll(dir)
	root := filepath.Join(dir, "project")
	rig.NewProject(root, files)
	install(root, packages)
	fmt.Printf("%d files and a node_modules of %d, on %s/%s with %d processors. A start lasts until an empty command has run.\n",
		files, packages*filesPerPackage, runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Printf("Later trials alternate between two trees, and are medians of %d.\n\n", rounds)
	rig.Header("Mode", "Sandbox", "Watcher", "First start", "First of a new process", "Later starts", "Under 50 ms", "Close")
	for i, s := range []setup{{"", true, true}, {"", true, false}, {"copy", true, true}, {"copy", true, false}, {"copy", false, true}} {
		s.measure(root, filepath.Join(dir, "home"+strconv.Itoa(i)), rounds)
	}
}

func install(root string, packages int) {
	for i := range packages * filesPerPackage {
		dir := filepath.Join(root, "node_modules", "package"+strconv.Itoa(i/filesPerPackage), "lib"+strconv.Itoa(i%4))
		rig.Write(filepath.Join(dir, strconv.Itoa(i)+".js"), "0")
	}
	rig.Write(filepath.Join(root, ".gitignore"), "node_modules\n")
}

type setup struct {
	mode             string
	sandbox, watcher bool
}

func (s setup) measure(root, home string, rounds int) {
	env := map[string]string{"HOME": home + "-user", "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.Getenv("PATH"), "GOALPOST_TRIALS": s.mode}
	tree := rig.OpenWorkspace(root, home, s.watcher)
	defer tree.Close()
	sh := rig.Must(shell.New(shell.Options{Root: root, Home: home, Sandbox: s.sandbox, Environ: shell.WithVariables(nil, env)}))
	defer sh.Close()
	first := rig.Must(tree.Scan(context.Background()))
	trees := []string{first, rig.Must(tree.Mix(first, []workspace.Edit{{Path: rig.Note, Content: []byte("another")}}))}

	opts := trial.Options{Root: root, Dir: filepath.Join(home, "trials"), Tree: tree, Shell: sh}
	site, mode := trial.New(opts), "copy"
	var starts, closes []time.Duration
	for round := range rounds + 2 {
		if round == 1 {
			site = trial.New(opts)
		}
		began := time.Now()
		t := rig.Must(site.Open(context.Background(), trees[round%2]))
		result, err := sh.Run(context.Background(), t.Aim(shell.Command{Script: ":"}))
		started := time.Now()
		rig.Check(errors.Join(err, t.Close()))
		rig.Require(result.ExitCode == 0, "the command failed: %s", result.Output)
		if starts, closes = append(starts, started.Sub(began)), append(closes, time.Since(started)); t.Exact {
			mode = "mounts"
		}
	}
	later := rig.Median(starts[2:])
	rig.Row(mode, rig.YesNo(s.sandbox), rig.YesNo(s.watcher), rig.Millis(starts[0]), rig.Millis(starts[1]), rig.Millis(later),
		rig.YesNo(later < target), rig.Millis(rig.Median(closes[2:])))
}
