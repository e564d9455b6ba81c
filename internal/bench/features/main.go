// Command features times Goalpost's features through the protocol and the command line, at a usual
// size and at ten times it, and follows one very long goal. It prints Markdown tables.
//
//	go run ./internal/bench/features -goalpost bin/goalpost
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

	"goalpost/internal/bench/rig"
)

const patience = 10 * time.Minute

var (
	binary = flag.String("goalpost", "bin/goalpost", "the program to measure")
	rounds = flag.Int("rounds", 9, "how often each feature is timed")
	only   = flag.String("only", "goals,session,tree,long", "the parts to run")
)

// A part measures the features that grow with one thing.
type part struct {
	name, unit string
	// usual is the size in units. The part runs at ten times it too.
	usual   int
	measure func(b *bench, size int)
}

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
	for _, p := range []part{{"goals", "goals", 1000, manyGoals}, {"session", "MB of session", 5, largeSession}, {"tree", "files", 1500, largeTree}} {
		if !slices.Contains(wanted, p.name) {
			continue
		}
		usual, err := inScratch(p.measure, p.usual)
		if err != nil {
			return err
		}
		tenfold, err := inScratch(p.measure, 10*p.usual)
		if err != nil {
			return err
		}
		rig.Header("", fmt.Sprint(p.usual, " ", p.unit), fmt.Sprint(10*p.usual, " ", p.unit))
		for _, feature := range usual.features {
			rig.Row(feature, rig.Millis(rig.Median(usual.times[feature])), rig.Millis(rig.Median(tenfold.times[feature])))
		}
		fmt.Println()
	}
	if slices.Contains(wanted, "long") {
		_, err = inScratch(longGoal, 2000)
	}
	return err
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
