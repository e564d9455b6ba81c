// Suite measures how many runs of a project's suite a goal waits for, beside a plain loop that runs the
// suite after each turn. The suite only sleeps. It prints a Markdown table.
package main

import (
	"cmp"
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

const iterations = 5

var (
	binary = rig.BinaryFlag()
	length = flag.Duration("suite", 5*time.Second, "how long the suite takes")
)

func main() { rig.Main(compare) }

func compare() {
	rig.Require(*length >= time.Second, "give a suite of at least 1s")
	rig.Header(fmt.Sprintf("Runs of a %v suite in %d iterations", *length, iterations),
		"Started", "Waited for before the first request", "Waited for in all", "Target", "Met")
	for _, c := range []struct {
		name       string
		run        func(*rig.Site, []rig.Step) time.Time
		editsTests bool
		target     float64
	}{
		{"a plain loop", plainLoop, false, 0},
		{"a goal", goal, false, 1.5},
		{"a goal that changes existing tests", goal, true, 2.5},
	} {
		f := measure(c.name, c.run, c.editsTests)
		target, met := "", ""
		if c.target > 0 {
			target, met = fmt.Sprintf("0 and at most %g", c.target), rig.YesNo(f.first < 0.05 && f.all <= c.target)
		}
		rig.Row(c.name, fmt.Sprint(f.started), fmt.Sprintf("%.1f", f.first), fmt.Sprintf("%.1f", f.all), target, met)
	}
	fmt.Println()
}

type figures struct {
	started int
	// first is the time to the first request, and all that to the end, in runs of the suite. Goalpost's own time counts too.
	first, all float64
}

// runLog, under the home, gets a byte for each run of the suite. The sandbox lets commands write to caches.
const runLog = ".cache/runs"

func measure(name string, run func(*rig.Site, []rig.Step) time.Time, editsTests bool) figures {
	defer rig.During(name)
	dir := rig.Scratch()
	defer os.RemoveAll(dir)
	site := newSite(filepath.Join(dir, "project"))
	defer site.Close()
	var steps []rig.Step
	for done := range iterations {
		if editsTests && done == 0 {
			steps = append(steps, rig.Bash(`echo 'check "has one line" test "$(wc -l <note.txt)" -eq 1' >>tests/note_test.sh`))
		}
		steps = append(steps, rig.Edit(done), rig.Step{Text: "Done."})
	}
	began := time.Now()
	asked := run(site, steps)
	site.CheckNote(iterations)
	took := time.Since(began)
	runs := rig.Must(os.ReadFile(filepath.Join(site.Home, runLog)))
	return figures{len(runs), asked.Sub(began).Seconds() / length.Seconds(), took.Seconds() / length.Seconds()}
}

// newSite makes a project whose suite Goalpost has to find.
func newSite(project string) *rig.Site {
	for name, text := range map[string]string{
		"Makefile": "test:\n\t@sh tests/note_test.sh\n",
		"tests/tap.sh": `echo 'TAP version 13'; n=0; failed=0
trap 'echo "1..$n"; exit $failed' EXIT
check() { n=$((n+1)); name=$1; shift; if "$@"; then echo "ok $n - $name"; else echo "not ok $n - $name"; failed=1; fi; }
`,
		"tests/note_test.sh": fmt.Sprintf(`. tests/tap.sh
mkdir -p ~/.cache; echo >>~/%s; sleep %g
check 'has a value' grep -q value= note.txt
`, runLog, length.Seconds()),
		// Each iteration makes one more of these pass.
		"tests/value_test.sh": fmt.Sprintf(`. tests/tap.sh
for least in $(seq %d); do check "reaches $least" test "$(cut -d= -f2 note.txt)" -ge $least; done
`, iterations),
	} {
		rig.Write(filepath.Join(project, name), text)
	}
	site := rig.NewSite(project)
	site.SetUpGoalpost()
	site.Run("sh", "-c", `git init -q && git add -A && git commit -qm "Add the files"`)
	return site
}

// play runs Goalpost through some steps, and returns its output and when the first was asked for.
func play(site *rig.Site, steps []rig.Step, args ...string) (output string, asked time.Time) {
	ended, end := context.WithCancel(context.Background())
	exchanges := site.Model.Play(ended, steps, func() {
		defer end()
		output = site.Run(append([]string{binary()}, args...)...)
	})
	return output, exchanges[0].Arrived
}

func goal(site *rig.Site, steps []rig.Step) time.Time {
	output, asked := play(site, steps, "goal", "Raise the value", "--check", "sh tests/value_test.sh")
	rig.Require(strings.Contains(output, "Complete (verified)") && strings.Contains(output, "Running the suite"),
		"the goal was not verified by the suite:\n%s", output)
	return asked
}

// plainLoop gives the same agent one turn at a time, and runs the suite after each.
func plainLoop(site *rig.Site, steps []rig.Step) (first time.Time) {
	for turn := range slices.Chunk(steps, 2) {
		_, asked := play(site, turn, "run", "Raise the value")
		first = cmp.Or(first, asked)
		site.Run("make", "test")
	}
	return first
}
