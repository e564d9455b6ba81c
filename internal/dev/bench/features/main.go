// Command features times Goalpost's features through the protocol and the command line, at a usual
// size and at ten times it, and follows one very long goal. It prints Markdown tables.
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
	binary = rig.BinaryFlag()
	rounds = flag.Int("rounds", 9, "how often each feature is timed")
	only   = flag.String("only", "goals,session,tree,long", "the parts to run")
	shrink = flag.Int("shrink", 1, "divide the sizes by this, for a quick look")
	leave  = flag.String("fixtures", "", "time nothing, and leave the parts' projects and homes in this folder")
)

// A part measures the features that grow with one thing.
type part struct {
	name, unit string
	// usual is the size in units. The part runs at ten times it too.
	usual   int
	measure func(b *bench, size int)
	// fill only builds the fixture.
	fill func(b *bench, size int)
}

func main() { rig.Main(run) }

func run() {
	wanted := strings.Split(*only, ",")
	parts := slices.DeleteFunc([]part{
		{"goals", "goals", 1000, manyGoals, func(b *bench, goals int) { b.fillGoals(goals) }},
		{"session", "MB of session", 5, largeSession, func(b *bench, megabytes int) { b.fillSession(megabytes) }},
		{"tree", "files", 1500, largeTree, fillTree},
	}, func(p part) bool { return !slices.Contains(wanted, p.name) })
	if *leave != "" {
		leaveFixtures(rig.Must(filepath.Abs(*leave)), parts)
		return
	}
	smaller := func(size int) int { return max(1, size/max(1, *shrink)) }
	for _, p := range parts {
		p.usual = smaller(p.usual)
		usual, tenfold := inScratch(p.measure, p.usual), inScratch(p.measure, 10*p.usual)
		rig.Header("", fmt.Sprint(p.usual, " ", p.unit), fmt.Sprint(10*p.usual, " ", p.unit))
		for _, feature := range usual.features {
			rig.Row(feature, rig.Millis(rig.Median(usual.times[feature])), rig.Millis(rig.Median(tenfold.times[feature])))
		}
		fmt.Println()
	}
	if slices.Contains(wanted, "long") {
		inScratch(longGoal, smaller(2000))
	}
}

func inScratch(measure func(*bench, int), size int) *bench {
	scratch := rig.Scratch()
	defer os.RemoveAll(scratch)
	return inFolder(scratch, size, measure)
}

func inFolder(folder string, size int, work func(*bench, int)) *bench {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	b := &bench{ctx: ctx, project: filepath.Join(folder, "project"), times: map[string][]time.Duration{}}
	defer func() {
		if b.site != nil {
			b.site.Close()
		}
	}()
	work(b, size)
	return b
}
