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
	flag.Parse()
	if err := run(*files, *packages, max(*rounds, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "trials:", err)
		os.Exit(1)
	}
}

func run(files, packages, rounds int) error {
	dir, err := os.MkdirTemp("", "goalpost-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root := filepath.Join(dir, "project")
	if err := errors.Join(rig.NewProject(root, files), install(root, packages)); err != nil {
		return err
	}
	fmt.Printf("%d files and a node_modules of %d, on %s/%s with %d processors. A start lasts until an empty command has run.\n",
		files, packages*filesPerPackage, runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Printf("Later trials alternate between two trees, and are medians of %d.\n\n", rounds)
	rig.Header("Mode", "Sandbox", "Watcher", "First start", "First of a new process", "Later starts", "Under 50 ms", "Close")
	for i, s := range []setup{{"", true, true}, {"", true, false}, {"copy", true, true}, {"copy", true, false}, {"copy", false, true}} {
		if err := s.measure(root, filepath.Join(dir, "home"+strconv.Itoa(i)), rounds); err != nil {
			return err
		}
	}
	return nil
}

func install(root string, packages int) error {
	for i := range packages * filesPerPackage {
		dir := filepath.Join(root, "node_modules", "package"+strconv.Itoa(i/filesPerPackage), "lib"+strconv.Itoa(i%4))
		file := filepath.Join(dir, strconv.Itoa(i)+".js")
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(file, []byte("0"), 0o644)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(root, ".gitignore"), []byte("node_modules\n"), 0o644)
}

type setup struct {
	mode             string
	sandbox, watcher bool
}

func (s setup) measure(root, home string, rounds int) error {
	env := map[string]string{"HOME": home + "-user", "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.Getenv("PATH"), "GOALPOST_TRIALS": s.mode}
	tree, err := workspace.Open(root, filepath.Join(home, "store"), workspace.Options{
		NoWatch: !s.watcher, Getenv: func(name string) string { return env[name] },
	})
	if err != nil {
		return err
	}
	defer tree.Close()
	sh, err := shell.New(shell.Options{Root: root, Home: home, Sandbox: s.sandbox, Environ: shell.WithVariables(nil, env)})
	if err != nil {
		return err
	}
	defer sh.Close()
	var trees [2]string
	if trees[0], err = tree.Scan(context.Background()); err != nil {
		return err
	}
	if trees[1], err = tree.Mix(trees[0], []workspace.Edit{{Path: rig.Note, Content: []byte("another")}}); err != nil {
		return err
	}

	opts := trial.Options{Root: root, Dir: filepath.Join(home, "trials"), Tree: tree, Shell: sh}
	site, mode := trial.New(opts), "copy"
	var starts, closes []time.Duration
	for round := range rounds + 2 {
		if round == 1 {
			site = trial.New(opts)
		}
		began := time.Now()
		t, err := site.Open(context.Background(), trees[round%2])
		if err != nil {
			return err
		}
		result, err := sh.Run(context.Background(), t.Aim(shell.Command{Script: ":"}))
		started := time.Now()
		if err = errors.Join(err, t.Close()); err != nil || result.ExitCode != 0 {
			return errors.Join(err, errors.New("the command failed: "+result.Output))
		}
		if starts, closes = append(starts, started.Sub(began)), append(closes, time.Since(started)); t.Exact {
			mode = "mounts"
		}
	}
	later := rig.Median(starts[2:])
	rig.Row(mode, rig.YesNo(s.sandbox), rig.YesNo(s.watcher), rig.Millis(starts[0]), rig.Millis(starts[1]), rig.Millis(later),
		rig.YesNo(later < target), rig.Millis(rig.Median(closes[2:])))
	return nil
}
