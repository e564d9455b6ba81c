// Guard measures what guarding an iteration that does not yet pass costs beyond the checks themselves:
// the lock, the tree ids and the list of changed tests. It prints a Markdown table.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify"
	"goalpost/protocol"
)

var (
	files      = flag.Int("files", 15_000, "files in the repository")
	iterations = flag.Int("iterations", 30, "iterations to time")
)

func main() { rig.Main(run) }

func run() {
	rig.Require(*files >= 10 && *iterations >= 1, "give at least 10 files and 1 iteration")
	costs := measure(context.Background())
	median := rig.Median(costs)
	rig.Header(fmt.Sprint(*files, " files"), fmt.Sprint("Median of ", len(costs)), "Slowest", "Target", "Met")
	rig.Row("guarding an iteration", rig.Millis(median), rig.Millis(slices.Max(costs)), "under 20 ms", rig.YesNo(median < 20*time.Millisecond))
	fmt.Println()
}

// source is the path and text of the nth file. One in five is a test, and each revision of a test adds an assertion.
func source(n, revision int) (path, text string) {
	dir := fmt.Sprintf("area%d/pkg%d", n/500, n/20)
	if n%5 != 0 {
		return fmt.Sprintf("%s/f%d.go", dir, n), fmt.Sprintf("package p\n\nfunc F%d() int { return %d }\n", n, revision)
	}
	text = fmt.Sprintf("package p\n\nimport \"testing\"\n\nfunc TestF%d(t *testing.T) {\n", n)
	for i := range revision + 1 {
		text += fmt.Sprintf("\tif F%d() == -%d {\n\t\tt.Fatal()\n\t}\n", n+1, i+1)
	}
	return fmt.Sprintf("%s/f%d_test.go", dir, n), text + "}\n"
}

func write(root string, n, revision int) {
	path, text := source(n, revision)
	rig.Write(filepath.Join(root, path), text)
}

// measure returns, for each iteration, the time that Check took less the time that its commands did.
func measure(ctx context.Context) (costs []time.Duration) {
	dir := rig.Scratch()
	defer os.RemoveAll(dir)
	root, home := filepath.Join(dir, "project"), filepath.Join(dir, "home")
	for n := range *files {
		write(root, n, 0)
	}
	// Files written in the last moments are read again by every scan. A real repository's are older.
	time.Sleep(3 * time.Second)

	tree := rig.OpenWorkspace(root, home, true)
	defer tree.Close()
	sh := rig.Must(shell.New(shell.Options{Root: root, Home: home, Sandbox: true}))
	defer sh.Close()
	verifier := verify.New(verify.Options{
		Root: root, GoalDir: filepath.Join(home, "goal"), TrialDir: filepath.Join(home, "trials"), Tree: tree, Shell: sh, Timeout: time.Minute,
		ProjectChecks: []string{"test -d area0"}, Authorize: func(context.Context, shell.Command) error { return nil },
	})
	req := verify.Request{Proposal: protocol.Proposal{
		Criteria: []protocol.CriterionSpec{
			{ID: "a", Title: "A", Check: "echo ok | grep -q ok"},
			{ID: "b", Title: "B", Check: `"$GOALPOST_GOAL_DIR/checks/b.sh"`},
		},
		Files: map[string]string{"checks/b.sh": "#!/bin/sh\ntest -f done\n"},
	}}
	req.BaselineTree = rig.Must(tree.Snapshot(ctx))
	req.OldTree = req.BaselineTree
	rig.Must(verifier.Baseline(ctx, req))
	for i := range *iterations {
		// Each iteration edits a test and two source files.
		for n := range 3 {
			write(root, n, i+1)
		}
		start := time.Now()
		evidence := rig.Must(verifier.Check(ctx, req))
		inChecks := time.Duration((evidence.Results["a"].Seconds + evidence.Results["b"].Seconds) * float64(time.Second))
		costs = append(costs, time.Since(start)-inChecks)
		rig.Require(evidence.Results["b"].State == protocol.StateFail && len(evidence.TestChanges) == 1,
			"the iteration was not checked as expected: %+v", evidence)
	}
	return costs
}
