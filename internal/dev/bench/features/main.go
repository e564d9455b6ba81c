// Command features times what could grow with the project, through the protocol and the command
// line, and follows one very long goal. It prints Markdown tables.
//
//	go run ./internal/dev/bench/features -goalpost bin/goalpost
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
)

const patience = 10 * time.Minute

var (
	binary = flag.String("goalpost", "bin/goalpost", "the program to measure")
	rounds = flag.Int("rounds", 9, "how often each feature is timed")
	only   = flag.String("only", "tree,long", "the parts to run")
	shrink = flag.Int("shrink", 1, "divide the sizes by this, for a quick look")
)

func main() {
	flag.Parse()
	if err := run(strings.Split(*only, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "features:", err)
		os.Exit(1)
	}
}

func run(wanted []string) (err error) {
	if *binary, err = filepath.Abs(*binary); err != nil {
		return err
	}
	smaller := func(size int) int { return max(1, size/max(1, *shrink)) }
	if slices.Contains(wanted, "tree") {
		if err := compareSizes(smaller(1500)); err != nil {
			return err
		}
	}
	if slices.Contains(wanted, "long") {
		_, err = inScratch(longGoal, smaller(2000))
	}
	return err
}

// compareSizes times a project of so many files, and one of ten times as many.
func compareSizes(files int) error {
	usual, err := inScratch(largeTree, files)
	if err != nil {
		return err
	}
	tenfold, err := inScratch(largeTree, 10*files)
	if err != nil {
		return err
	}
	rig.Header("", fmt.Sprint(files, " files"), fmt.Sprint(10*files, " files"))
	for _, feature := range usual.features {
		rig.Row(feature, rig.Millis(rig.Median(usual.times[feature])), rig.Millis(rig.Median(tenfold.times[feature])))
	}
	fmt.Println()
	return nil
}

func inScratch(measure func(*bench, int), size int) (b *bench, err error) {
	scratch, err := os.MkdirTemp("", "features")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	b = &bench{ctx: ctx, project: filepath.Join(scratch, "project"), times: map[string][]time.Duration{}}
	defer b.finish(&err)
	measure(b, size)
	return b, nil
}
