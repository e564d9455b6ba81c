// Command snapshots compares the workspace with a shadow git repository, the way other agents take
// checkpoints, and prints a Markdown table.
//
//	go run ./internal/dev/bench/snapshots -files 15000,150000
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/storage/workspace"
)

func main() {
	sizes := rig.SizesFlag(15_000, 150_000)
	source := flag.String("source", "", "folder of real source to copy (default: GOROOT)")
	rounds := flag.Int("rounds", 21, "how often each repeated step is timed")
	flag.Parse()
	if err := run(*sizes, *source, *rounds); err != nil {
		fmt.Fprintln(os.Stderr, "snapshots:", err)
		os.Exit(1)
	}
}

func run(sizes []int, source string, rounds int) error {
	if rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	if source == "" {
		var err error
		if source, err = rig.GoRoot(); err != nil {
			return err
		}
	}
	fmt.Printf("Copies of %s on %s/%s with %d processors. Repeated steps are medians of %d, taken in turn with git's.\n\n",
		source, runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), rounds)
	rig.Header("Files", "Step", "Goalpost", "Shadow git", "Ratio", "Target", "Met")
	for _, files := range sizes {
		if err := compare(source, files, rounds); err != nil {
			return err
		}
	}
	return nil
}

// A contest is one project with both kinds of store.
type contest struct {
	dir, project string
	files        int
	ours         *workspace.Workspace
}

func compare(source string, files, rounds int) error {
	dir, err := os.MkdirTemp("", "goalpost-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c := &contest{dir: dir, project: filepath.Join(dir, "project"), files: files}
	samples, err := rig.Fill(c.project, source, files, rounds)
	if err != nil {
		return err
	}
	if _, err := c.git("init", "--quiet"); err != nil {
		return err
	}
	if err := c.open(); err != nil {
		return err
	}
	defer func() { _ = c.ours.Close() }()

	ctx := context.Background()
	snapshot := func() (string, error) { return c.ours.Snapshot(ctx) }
	var lags []time.Duration
	steps := []step{
		{"first snapshot", 2, 1, nil, func() (string, error) {
			defer measureLag(&lags)()
			return snapshot()
		}},
		{"after a small edit", 10, rounds, func(round int) error { return rig.AppendLine(samples[round%len(samples)], "edited") }, snapshot},
		{"no change", 0, rounds, nil, snapshot},
		{"full verifying scan", 2, rounds, nil, func() (string, error) { return c.ours.Scan(ctx) }},
		{"first snapshot of a later process", 0, min(rounds, 3), func(int) error { return errors.Join(c.ours.Close(), c.open()) }, snapshot},
	}
	for _, s := range steps {
		if err := c.time(s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if slices.Sort(lags); len(lags) > 0 {
		c.row("lateness of a 1 ms timer during the first snapshot, 99th percentile", rig.Millis(lags[len(lags)*99/100]), "", "", "", "")
	}
	if err := c.timeUpkeep(ctx); err != nil {
		return err
	}
	ours, err1 := workspace.StoreSize(filepath.Join(dir, "store"))
	theirs, err2 := workspace.StoreSize(filepath.Join(dir, "shadow"))
	c.row("store size", rig.Megabytes(ours), rig.Megabytes(theirs), "", "", "")
	if peak, ok := peakMemory(); ok {
		c.row("peak memory of this process", rig.Megabytes(peak), "", "", "under 100 MB", rig.YesNo(peak < 100e6))
	}
	return errors.Join(err1, err2)
}

// timeUpkeep times the two things that a prune does, by making each of them due.
func (c *contest) timeUpkeep(ctx context.Context) error {
	store := filepath.Join(c.dir, "store")
	raw, err := workspace.StoreSize(store)
	if err != nil {
		return err
	}
	c.row("store size until the first snapshot is compressed", rig.Megabytes(raw), "", "", "", "")
	for _, upkeep := range []struct{ name, dated string }{
		{"compressing it, which holds up no snapshot", "objects/pack/*"}, {"a prune that walks the whole store", "pruned"},
	} {
		paths, _ := filepath.Glob(filepath.Join(store, upkeep.dated)) // the patterns are well formed
		for _, path := range paths {
			if err := os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -1)); err != nil {
				return err
			}
		}
		start := time.Now()
		if err := c.ours.Prune(ctx); err != nil {
			return err
		}
		c.row(upkeep.name, rig.Millis(time.Since(start)), "", "", "", "")
	}
	return nil
}

// open gives the workspace, like git, none of the user's settings.
func (c *contest) open() (err error) {
	env := map[string]string{"HOME": filepath.Join(c.dir, "home"), "GIT_CONFIG_NOSYSTEM": "1"}
	options := workspace.Options{Getenv: func(name string) string { return env[name] }}
	c.ours, err = workspace.Open(c.project, filepath.Join(c.dir, "store"), options)
	return err
}

func (c *contest) git(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"--git-dir=" + filepath.Join(c.dir, "shadow"), "--work-tree=."}, args...)...)
	cmd.Dir, cmd.Stderr = c.project, os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(c.dir, "home"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (c *contest) shadowSnapshot() (string, error) {
	if _, err := c.git("add", "-A"); err != nil {
		return "", err
	}
	return c.git("write-tree")
}

type step struct {
	name    string
	target  float64 // times as fast as git; 0 if there is none
	rounds  int
	prepare func(round int) error
	ours    func() (tree string, err error)
}

// time runs a step on both sides, checks that they give the same tree id, and prints its row.
func (c *contest) time(s step) error {
	var took [2][]time.Duration
	for round := range s.rounds {
		if s.prepare != nil {
			if err := s.prepare(round); err != nil {
				return err
			}
		}
		var trees [2]string
		for side, snapshot := range []func() (string, error){s.ours, c.shadowSnapshot} {
			start := time.Now()
			tree, err := snapshot()
			if err != nil {
				return err
			}
			trees[side], took[side] = tree, append(took[side], time.Since(start))
		}
		if trees[0] != trees[1] {
			return fmt.Errorf("the tree id is %s, but git's is %s", trees[0], trees[1])
		}
	}
	ours, theirs := rig.Median(took[0]), rig.Median(took[1])
	ratio, target, met := float64(theirs)/float64(ours), "", ""
	if s.target > 0 {
		target, met = fmt.Sprintf("%gx", s.target), rig.YesNo(ratio >= s.target)
	}
	c.row(s.name, rig.Millis(ours), rig.Millis(theirs), fmt.Sprintf("%.1fx", ratio), target, met)
	return nil
}

func (c *contest) row(cells ...string) {
	rig.Row(append([]string{strconv.Itoa(c.files)}, cells...)...)
}
