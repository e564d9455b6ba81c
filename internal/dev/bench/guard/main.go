// Guard measures what guarding an iteration that does not yet pass costs beyond the checks themselves:
// the lock, the tree ids and the list of changed tests. It prints a Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

func main() {
	files := flag.Int("files", 15_000, "files in the repository")
	iterations := flag.Int("iterations", 30, "iterations to time")
	flag.Parse()
	if *files < 10 || *iterations < 1 {
		log.Fatal("give at least 10 files and 1 iteration")
	}
	costs, err := measure(context.Background(), *files, *iterations)
	if err != nil {
		log.Fatal(err)
	}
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

func write(root string, n, revision int) error {
	path, text := source(n, revision)
	path = filepath.Join(root, path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}

// measure returns, for each iteration, the time that Check took less the time that its commands did.
func measure(ctx context.Context, files, iterations int) (costs []time.Duration, err error) {
	dir, err := os.MkdirTemp("", "goalpost-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	root, home := filepath.Join(dir, "project"), filepath.Join(dir, "home")
	for n := range files {
		if err := write(root, n, 0); err != nil {
			return nil, err
		}
	}
	// Files written in the last moments are read again by every scan. A real repository's are older.
	time.Sleep(3 * time.Second)

	tree, err := workspace.Open(root, filepath.Join(home, "store"), workspace.Options{})
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	sh, err := shell.New(shell.Options{Root: root, Home: home, Sandbox: true})
	if err != nil {
		return nil, err
	}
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
	if req.BaselineTree, err = tree.Snapshot(ctx); err != nil {
		return nil, err
	}
	req.OldTree = req.BaselineTree
	if _, err := verifier.Baseline(ctx, req); err != nil {
		return nil, err
	}
	for i := range iterations {
		// Each iteration edits a test and two source files.
		if err := errors.Join(write(root, 0, i+1), write(root, 1, i+1), write(root, 2, i+1)); err != nil {
			return nil, err
		}
		start := time.Now()
		evidence, err := verifier.Check(ctx, req)
		if err != nil {
			return nil, err
		}
		inChecks := time.Duration((evidence.Results["a"].Seconds + evidence.Results["b"].Seconds) * float64(time.Second))
		costs = append(costs, time.Since(start)-inChecks)
		if evidence.Results["b"].State != protocol.StateFail || len(evidence.TestChanges) != 1 {
			return nil, fmt.Errorf("the iteration was not checked as expected: %+v", evidence)
		}
	}
	return costs, nil
}
