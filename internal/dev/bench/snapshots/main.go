// Command snapshots compares the workspace with a shadow git repository, the way other agents take
// checkpoints, and prints a Markdown table.
//
//	go run ./internal/dev/bench/snapshots -files 15000,150000
package main

import (
	"context"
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
	rig.Main(func() { run(*sizes, *source, *rounds) })
}

func run(sizes []int, source string, rounds int) {
	rig.Require(rounds >= 1, "-rounds must be at least 1")
	if source == "" {
		source = rig.GoRoot()
	}
	fmt.Printf("Copies of %s on %s/%s with %d processors. Repeated steps are medians of %d, taken in turn with git's.\n\n",
		source, runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), rounds)
	rig.Header("Files", "Step", "Goalpost", "Shadow git", "Ratio", "Target", "Met")
	for _, files := range sizes {
		compare(source, files, rounds)
	}
}

// A contest is one project with both kinds of store.
type contest struct {
	dir, project string
	files        int
	ours         *workspace.Workspace
}

func compare(source string, files, rounds int) {
	dir := rig.Scratch()
	defer os.RemoveAll(dir)
	c := &contest{dir: dir, project: filepath.Join(dir, "project"), files: files}
	samples := rig.Fill(c.project, source, files, rounds)
	c.git("init", "--quiet")
	c.open()
	defer func() { _ = c.ours.Close() }()

	ctx := context.Background()
	snapshot := func() string { return rig.Must(c.ours.Snapshot(ctx)) }
	var lags []time.Duration
	steps := []step{
		{"first snapshot", 2, 1, nil, func() string {
			defer measureLag(&lags)()
			return snapshot()
		}},
		{"after a small edit", 10, rounds, func(round int) { rig.AppendLine(samples[round%len(samples)], "edited") }, snapshot},
		{"no change", 0, rounds, nil, snapshot},
		{"full verifying scan", 2, rounds, nil, func() string { return rig.Must(c.ours.Scan(ctx)) }},
		{"first snapshot of a later process", 0, min(rounds, 3), func(int) { rig.Check(c.ours.Close()); c.open() }, snapshot},
	}
	for _, s := range steps {
		c.time(s)
	}
	if slices.Sort(lags); len(lags) > 0 {
		c.row("lateness of a 1 ms timer during the first snapshot, 99th percentile", rig.Millis(lags[len(lags)*99/100]), "", "", "", "")
	}
	c.timeUpkeep(ctx)
	c.row("store size", c.size("store"), c.size("shadow"), "", "", "")
	if peak := rig.PeakMemory(); peak > 0 {
		c.row("peak memory of this process", rig.Megabytes(peak), "", "", "under 100 MB", rig.YesNo(peak < 100e6))
	}
}

func (c *contest) size(store string) string {
	return rig.Megabytes(rig.Must(workspace.StoreSize(filepath.Join(c.dir, store))))
}

// timeUpkeep times the two things that a prune does, by making each of them due.
func (c *contest) timeUpkeep(ctx context.Context) {
	c.row("store size until the first snapshot is compressed", c.size("store"), "", "", "", "")
	for _, upkeep := range []struct{ name, dated string }{
		{"compressing it, which holds up no snapshot", "objects/pack/*"}, {"a prune that walks the whole store", "pruned"},
	} {
		for _, path := range rig.Must(filepath.Glob(filepath.Join(c.dir, "store", upkeep.dated))) {
			rig.Check(os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -1)))
		}
		start := time.Now()
		rig.Check(c.ours.Prune(ctx))
		c.row(upkeep.name, rig.Millis(time.Since(start)), "", "", "", "")
	}
}

func (c *contest) open() { c.ours = rig.OpenWorkspace(c.project, c.dir, true) }

func (c *contest) git(args ...string) string {
	defer rig.During("git " + args[0])
	cmd := exec.Command("git", append([]string{"--git-dir=" + filepath.Join(c.dir, "shadow"), "--work-tree=."}, args...)...)
	cmd.Dir, cmd.Stderr = c.project, os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GIT_CONFIG_NOSYSTEM=1"}
	return strings.TrimSpace(string(rig.Must(cmd.Output())))
}

func (c *contest) shadowSnapshot() string {
	c.git("add", "-A")
	return c.git("write-tree")
}

type step struct {
	name    string
	target  float64 // times as fast as git; 0 if there is none
	rounds  int
	prepare func(round int)
	ours    func() (tree string)
}

// time runs a step on both sides, checks that they give the same tree id, and prints its row.
func (c *contest) time(s step) {
	defer rig.During(s.name)
	var took [2][]time.Duration
	for round := range s.rounds {
		if s.prepare != nil {
			s.prepare(round)
		}
		var trees [2]string
		for side, snapshot := range []func() string{s.ours, c.shadowSnapshot} {
			start := time.Now()
			trees[side] = snapshot()
			took[side] = append(took[side], time.Since(start))
		}
		rig.Require(trees[0] == trees[1], "the tree id is %s, but git's is %s", trees[0], trees[1])
	}
	ours, theirs := rig.Median(took[0]), rig.Median(took[1])
	ratio, target, met := float64(theirs)/float64(ours), "", ""
	if s.target > 0 {
		target, met = fmt.Sprintf("%gx", s.target), rig.YesNo(ratio >= s.target)
	}
	c.row(s.name, rig.Millis(ours), rig.Millis(theirs), fmt.Sprintf("%.1fx", ratio), target, met)
}

func (c *contest) row(cells ...string) {
	rig.Row(append([]string{strconv.Itoa(c.files)}, cells...)...)
}
