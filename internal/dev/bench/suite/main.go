// Suite measures how many runs of a project's suite a goal waits for, beside a plain loop that runs the
// suite after each turn. The suite only sleeps. It prints a Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
)

const iterations = 5

var (
	binary = flag.String("goalpost", "bin/goalpost", "the program to measure")
	length = flag.Duration("suite", 5*time.Second, "how long the suite takes")
)

func main() {
	flag.Parse()
	if *length < time.Second {
		log.Fatal("give a suite of at least 1s")
	}
	rig.Header(fmt.Sprintf("Runs of a %v suite in %d iterations", *length, iterations),
		"Started", "Waited for before the first request", "Waited for in all", "Target", "Met")
	for _, c := range []struct {
		name       string
		run        func(*rig.Site, []rig.Step) (time.Time, error)
		editsTests bool
		target     float64
	}{
		{"a plain loop", plainLoop, false, 0},
		{"a goal", goal, false, 1.5},
		{"a goal that changes existing tests", goal, true, 2.5},
	} {
		f, err := measure(c.run, c.editsTests)
		if err != nil {
			log.Fatalf("%s: %v", c.name, err)
		}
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

func measure(run func(*rig.Site, []rig.Step) (time.Time, error), editsTests bool) (f figures, err error) {
	dir, err := os.MkdirTemp("", "goalpost-bench-")
	if err != nil {
		return f, err
	}
	defer os.RemoveAll(dir)
	site, err := newSite(filepath.Join(dir, "project"))
	if err != nil {
		return f, err
	}
	defer site.Close()
	var steps []rig.Step
	for done := range iterations {
		if editsTests && done == 0 {
			steps = append(steps, rig.Bash(`echo 'check "has one line" test "$(wc -l <note.txt)" -eq 1' >>tests/note_test.sh`))
		}
		steps = append(steps, rig.Edit(done), rig.Step{Text: "Done."})
	}
	began := time.Now()
	asked, err := run(site, steps)
	if err = errors.Join(err, site.CheckNote(iterations)); err != nil {
		return f, err
	}
	took := time.Since(began)
	runs, err := os.ReadFile(filepath.Join(site.Home, runLog))
	return figures{len(runs), asked.Sub(began).Seconds() / length.Seconds(), took.Seconds() / length.Seconds()}, err
}

// newSite makes a project whose suite Goalpost has to find.
func newSite(project string) (*rig.Site, error) {
	err := os.MkdirAll(filepath.Join(project, "tests"), 0o755)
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
		err = errors.Join(err, os.WriteFile(filepath.Join(project, name), []byte(text), 0o644))
	}
	if err != nil {
		return nil, err
	}
	site, err := rig.NewSite(project)
	if err == nil {
		site.SetUpGoalpost()
		_, err = site.Run("sh", "-c", `git init -q && git add -A && git commit -qm "Add the files"`)
	}
	return site, err
}

// play runs Goalpost through some steps, and returns its output and when the first was asked for.
func play(site *rig.Site, steps []rig.Step, args ...string) (output string, asked time.Time, err error) {
	program, err := filepath.Abs(*binary)
	if err != nil {
		return "", asked, err
	}
	ended, end := context.WithCancel(context.Background())
	defer end()
	exchanges, err := site.Model.Play(ended, steps, func() (err error) {
		defer end()
		output, err = site.Run(append([]string{program}, args...)...)
		return err
	})
	if err != nil {
		return "", asked, err
	}
	return output, exchanges[0].Arrived, nil
}

func goal(site *rig.Site, steps []rig.Step) (time.Time, error) {
	output, asked, err := play(site, steps, "goal", "Raise the value", "--check", "sh tests/value_test.sh")
	if err != nil {
		return asked, err
	}
	if !strings.Contains(output, "Complete (verified)") || !strings.Contains(output, "Running the suite") {
		err = fmt.Errorf("the goal was not verified by the suite:\n%s", output)
	}
	return asked, err
}

// plainLoop gives the same agent one turn at a time, and runs the suite after each.
func plainLoop(site *rig.Site, steps []rig.Step) (first time.Time, err error) {
	for turn := range iterations {
		_, asked, err := play(site, steps[2*turn:2*turn+2], "run", "Raise the value")
		if err == nil {
			_, err = site.Run("make", "test")
		}
		if err != nil {
			return first, err
		}
		if turn == 0 {
			first = asked
		}
	}
	return first, nil
}
