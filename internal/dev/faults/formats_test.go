//go:build unix

package faults

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

var record = flag.String("record", "", "write a sample of today's formats to this new folder")

// A sample is a scratch folder of package e2e, moved to this path.
const sampleRoot = "/sample"

// relocate copies a sample, which believes that it lies at old, and makes it believe that it lies
// at present. It spells out what format 1 derives from paths, so that changing that fails the test.
func relocate(t *testing.T, from, to, old, present string) {
	t.Helper()
	pairs := []string{old, present}
	for _, bytes := range []int{16, 8} {
		was, is := sha256.Sum256([]byte(old+"/project")), sha256.Sum256([]byte(present+"/project"))
		pairs = append(pairs, fmt.Sprintf("%x", was[:bytes]), fmt.Sprintf("%x", is[:bytes]))
	}
	moved := strings.NewReplacer(pairs...)
	expect.OK(t, fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{".git", "worktrees", "caches", "trials", "hooks", "tmp", "run"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(path, "lock") || strings.HasSuffix(path, ".log") || path == "user/.goalpost/config.toml":
			return nil
		}
		content := readFile(t, filepath.Join(from, path))
		if !strings.Contains(path, "/objects/") {
			content = moved.Replace(content)
		}
		if entry.Name() == "journal.jsonl" {
			content = withFreshChecksums(content)
		}
		writeFile(t, filepath.Join(to, moved.Replace(path)), content)
		return nil
	}))
}

func withFreshChecksums(journal string) string {
	lines := strings.Split(strings.TrimSuffix(journal, "\n"), "\n")
	for i, line := range lines[1:] {
		body := line[:strings.LastIndex(line, `,"crc":`)]
		lines[i+1] = fmt.Sprintf(`%s,"crc":"%08x"}`, body, crc32.ChecksumIEEE([]byte(body)))
	}
	return strings.Join(lines, "\n") + "\n"
}

const sampleSettings = `[permissions]
allow = ["bash(make *)"]

[[job]]
name = "nightly"
kind = "goal"
objective = "Keep the state mended"
schedule = "0 3 * * *"
checks = ["true"]
`

// recordSample makes a complete goal, a background run, and a paused goal whose conversation was rewound.
func recordSample(t *testing.T, to string) {
	p := broken(t, modeltest.Write("done.txt", "done\n"), done)
	p.Write(".goalpost/config.toml", sampleSettings)
	p.Write("hint.txt", "The state must say mended.\n")
	p.Commit()
	p.Run("trust").Expect(0)
	scheduler := p.Start("jobs", "serve")
	p.Until("the timetable", func() bool {
		found, _ := filepath.Glob(filepath.Join(p.Home, "projects", "*", "jobs.json"))
		return len(found) > 0
	})
	scheduler.Signal(os.Interrupt)
	scheduler.Wait()
	p.Run("goal", "Write done.txt", "--check", "test -f done.txt", "--measure", "ls *.txt | wc -l", "--target", ">= 3").Expect(0)

	p.Model.Append(modeltest.Write("run.txt", "run\n"), done)
	id := p.Run("goal", "--bg", "Write run.txt", "--check", "test -f run.txt").Expect(0).LastLine()
	p.Run("attach", id).Expect(0)

	p.Model.Append(modeltest.Tool("goal_criteria", modeltest.Args{
		"criteria": []modeltest.Args{{"id": "mended", "title": "The state is mended", "check": `sh "$GOALPOST_GOAL_DIR/checks/state.sh"`}},
		"files":    modeltest.Args{"checks/state.sh": isMended + "\n"},
	}), modeltest.Write("kept.txt", "kept\n"), modeltest.Text("First try."),
		modeltest.Write("dropped.txt", "dropped\n"), modeltest.Text("Second try."))
	p.Run("goal", "Mend the state", "--attach", "hint.txt", "--max-iterations", "2").Expect(4)
	p.Run("rewind", "2", "--yes").Expect(0)
	scratch := filepath.Dir(p.Dir)
	relocate(t, scratch, to, scratch, sampleRoot)
}

// TestEverySampleOpensAndResumes binds every later release. Never change a sample: add one.
func TestEverySampleOpensAndResumes(t *testing.T) {
	t.Parallel()
	if *record != "" {
		recordSample(t, *record)
	}
	samples, _ := filepath.Glob("../../../testdata/formats/v*")
	if len(samples) == 0 {
		t.Fatal("there is no sample")
	}
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			p := broken(t, modeltest.Bash("echo mended >state.txt"), done)
			scratch := filepath.Dir(p.Dir)
			relocate(t, sample, scratch, sampleRoot, scratch)
			openSample(t, p)
		})
	}
}

func openSample(t *testing.T, p *e2e.Project) {
	s := serve(t, p)
	goals := call(s, protocol.GoalList, protocol.ListParams{})
	if len(goals) != 3 || goals[0].Status != protocol.StatusPaused || goals[0].Iteration != 2 ||
		!goals[1].Background || goals[2].Proof != protocol.ProofVerified {
		t.Fatalf("the goals are %+v", goals)
	}
	for _, goal := range goals {
		if report := call(s, protocol.GoalReport, protocol.Target{ID: goal.ID}); !strings.Contains(report.Markdown, goal.Objective) {
			t.Errorf("the report of %q is\n%s", goal.Objective, report.Markdown)
		}
		if page := call(s, protocol.SessionHistory, protocol.HistoryParams{Target: protocol.Target{ID: goal.ID}}); len(page.Items) == 0 {
			t.Errorf("%q has no history", goal.Objective)
		}
	}
	if withheld := call(s, protocol.ProjectTrust, protocol.None{}); len(withheld) > 0 {
		t.Errorf("the project is no longer trusted with %q", withheld)
	}
	p.Run("runs", "list").Expect(0, goals[1].ID)
	p.Run("jobs", "list").Expect(0, "nightly")
	p.Run("goal", "verify", goals[2].ID).Expect(0)

	// The rewound branch and its file come back, and go again.
	for _, want := range []string{"dropped\n", ""} {
		if p.Run("rewind", "undo", "--yes").Expect(0); p.Read("dropped.txt") != want {
			t.Fatalf("after an undo, dropped.txt is not %q", want)
		}
	}
	s.finish(goals[0])
	request := p.Model.WorkerRequests()[0]
	remembers := func(text string) bool {
		return slices.ContainsFunc(request.Messages, func(m modeltest.Message) bool { return m.Role == "assistant" && m.Text == text })
	}
	if !remembers("First try.") || remembers("Second try.") || !request.Contains("The state must say mended.") {
		t.Errorf("the worker should have its branch of the conversation and the attachment:\n%s", request.Text())
	}
	if changes := call(s, protocol.GoalChanges, protocol.Target{}); len(changes.Files) != 2 {
		t.Errorf("since the baseline, kept.txt and state.txt should differ: %+v", changes.Files)
	}
	s.shutDown()
}
