//go:build e2e

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

// scene is a project, a worker that takes two iterations to mend it from any state, and what the
// client has had acknowledged.
type scene struct {
	*e2e.Project
	t       *testing.T
	tempDir string
	// original and mended are the project's files before and after the work.
	original, mended files
	// bulk is the number of files that the worker's command moves. Over 64, snapshots write packs.
	bulk int

	sessionID string
	// started holds the goals whose start was acknowledged, and that no later request may have removed.
	started map[string]string
	cleared string
	// rewinds counts the acknowledged rewinds.
	rewinds int
	// finishes says whether an interrupted rewind is then finished or undone.
	finishes bool

	// runID is set once a background run's start is acknowledged, and the others once its apply and its removal are.
	runID            string
	applied, removed bool
	// gitState is what no run may change in the repository.
	gitState string
}

// files maps each path to its content, which for a link is its target.
type files map[string]string

// theCommand can be run again after a kill at any point. It also leaves a process of its own running.
const theCommand = `setsid sleep 600 >/dev/null 2>&1 &
mkdir -p new; [ -z "$(ls old 2>/dev/null)" ] || mv old/* new/; rm -rf old; ln -sfn state.txt link`

var criteria = []string{"grep -q mended first.txt && test -L link", isMended}

func newScene(t *testing.T, bulk int) *scene {
	t.Helper()
	c := &scene{Project: broken(t), t: t, bulk: bulk, started: map[string]string{}}
	c.tempDir = filepath.Join(filepath.Dir(c.Dir), "tmp")
	expect.OK(t, os.Mkdir(c.tempDir, 0o700))
	c.Env = append(c.Env, "TMPDIR="+c.tempDir)
	c.original = files{
		"state.txt": "broken\n", "first.txt": "broken\n", "mine/notes.txt": "Mine.\r\n", ".gitignore": "*.local\n", "data.local": "Ignored.",
	}
	c.mended = maps.Clone(c.original)
	c.mended["state.txt"], c.mended["first.txt"], c.mended["link"] = "mended\n", "mended\n", "state.txt"
	for i := range bulk {
		content := strings.Repeat(fmt.Sprintln("line", i), 20)
		c.original[fmt.Sprint("old/", i)], c.mended[fmt.Sprint("new/", i)] = content, content
	}
	for path, content := range c.original {
		c.Write(path, content)
	}
	c.Model.Load(modeltest.Script{Loop: []modeltest.Step{modeltest.Computed(c.work)}})
	return c
}

func (c *scene) work(request modeltest.Request) modeltest.Step {
	holds := func(path string) bool {
		data, _ := os.ReadFile(filepath.Join(c.root(), path))
		return string(data) == "mended\n"
	}
	read := func(path string) modeltest.Step { return modeltest.Tool("read", modeltest.Args{"path": path}) }
	switch {
	case request.Messages[len(request.Messages)-1].Role == "tool":
		return done
	case strings.Contains(request.LastUser(), "call goal_criteria"):
		return modeltest.Tool("goal_criteria", modeltest.Args{
			"criteria": []modeltest.Args{
				{"id": "first", "title": "The first half", "check": criteria[0]},
				{"id": "second", "title": "The second half", "check": `sh "$GOALPOST_GOAL_DIR/checks/second.sh"`},
			},
			"files": modeltest.Args{"checks/second.sh": criteria[1] + "\n"},
		})
	case !holds("first.txt") || c.lacksLink():
		return modeltest.Together(read("first.txt"), modeltest.Write("first.txt", "mended\n"), modeltest.Bash(theCommand))
	}
	return modeltest.Together(read("state.txt"), mend)
}

// root returns the tree that is worked in.
func (c *scene) root() string {
	if worktrees, _ := filepath.Glob(filepath.Join(c.Home, "worktrees", "*")); len(worktrees) > 0 {
		return worktrees[0]
	}
	return c.Dir
}

func (c *scene) lacksLink() bool {
	_, err := os.Lstat(filepath.Join(c.root(), "link"))
	return err != nil
}

// writeMine makes changes of the user's, which the work leaves as they are.
func (c *scene) writeMine(mine files) {
	for path, content := range mine {
		c.Write(path, content)
	}
	maps.Copy(c.original, mine)
	maps.Copy(c.mended, mine)
}

func (c *scene) files() files {
	c.t.Helper()
	found := files{}
	expect.OK(c.t, fs.WalkDir(os.DirFS(c.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" || strings.HasPrefix(path, ".goalpost-apply-") {
			return fs.SkipDir
		} else if err == nil && entry.Type() == fs.ModeSymlink {
			found[path], err = os.Readlink(filepath.Join(c.Dir, path))
		} else if err == nil && !entry.IsDir() {
			found[path] = c.Read(path)
		}
		return err
	}))
	return found
}

func (c *scene) expectFiles(when string, want files) {
	c.t.Helper()
	got := c.files()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		content, present := got[path]
		if wanted, expected := want[path]; content != wanted || present != expected {
			c.t.Fatalf("%s, %s is %.40q (present: %t), want %.40q", when, path, content, present, wanted)
		}
	}
}

// expectWholeFiles checks that each file is as it was before the work or as it is after it.
func (c *scene) expectWholeFiles() {
	c.t.Helper()
	got := c.files()
	for path, content := range got {
		isDraft := strings.HasPrefix(filepath.Base(path), ".goalpost-")
		if !isDraft && (content == "" || content != c.original[path] && content != c.mended[path]) {
			c.t.Fatalf("%s is damaged: %q", path, content)
		}
	}
	for path := range c.original {
		if _, stays := c.mended[path]; stays && got[path] == "" {
			c.t.Fatalf("%s is gone", path)
		}
	}
}

// start begins a goal in the scene's session, with drafted criteria unless checks are given.
func (c *scene) start(s *server, objective string, checks ...string) error {
	goal, err := try(s, protocol.GoalStart, protocol.StartParams{
		SessionID: c.sessionID, Objective: objective, Checks: checks,
		Attachments: []protocol.Upload{{Name: "hint.txt", Data: []byte("Mend both halves.")}},
	})
	if err == nil {
		c.sessionID, c.started[goal.ID] = goal.SessionID, objective
	}
	return err
}

var errStopped = errors.New("the goal stopped")

func (c *scene) runGoal(s *server, checks ...string) error {
	if err := c.start(s, "Mend both halves", checks...); err != nil {
		return err
	}
	session, err := s.settle(c.sessionID)
	if err == nil && session.Metadata.Goal.Status != protocol.StatusComplete {
		err = fmt.Errorf("%w: %s", errStopped, session.Metadata.Goal.Reason.Text)
	}
	return err
}

// processes returns the ids of those whose folder and command line match.
func processes(match func(dir, command string) bool) (ids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		dir, _ := os.Readlink(folder + "/cwd")
		command, _ := os.ReadFile(folder + "/cmdline")
		if id, _ := strconv.Atoi(filepath.Base(folder)); match(dir, string(command)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// awaitNoProcess waits until none runs in the scene's folders or mentions its temporary one.
func (c *scene) awaitNoProcess() {
	c.Until("the processes to end", func() bool {
		return len(processes(func(dir, command string) bool {
			return shell.Within(dir, filepath.Dir(c.Dir)) || strings.Contains(command, c.tempDir)
		})) == 0
	})
}

func (c *scene) expectNoTemporaryFiles() {
	c.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(c.tempDir, "*", "*")); len(left) > 0 {
		c.t.Errorf("temporary files are left: %q", left)
	}
}

// expectNothingLost compares what a server has stored with what a client was told, and returns the goals.
func (c *scene) expectNothingLost(s, told *server, withItems bool) []protocol.Goal {
	t := c.t
	t.Helper()
	goals := call(s, protocol.GoalList, protocol.ListParams{})
	newest := call(s, protocol.GoalGet, protocol.Target{})
	if (newest == nil) != (len(goals) == 0) {
		t.Fatalf("the list has %d goals, and the newest is %+v", len(goals), newest)
	}
	stored := map[string]*protocol.Goal{}
	for _, listed := range goals {
		goal := call(s, protocol.GoalGet, protocol.Target{ID: listed.ID})
		stored[goal.ID] = goal
		if goal.Status == protocol.StatusActive || goal.ID == c.cleared {
			t.Fatalf("goal %s should be neither active nor cleared: %+v", goal.ID, goal)
		}
		if hint := readFile(t, goal.Attachments[0].Path); hint != "Mend both halves." {
			t.Fatalf("the attachment is %q", hint)
		}
	}
	for id, objective := range c.started {
		if stored[id] == nil || stored[id].Objective != objective {
			t.Fatalf("the acknowledged goal %s is lost: %+v", id, stored[id])
		}
	}
	for _, announced := range told.goals {
		if announced == nil || c.started[announced.ID] == "" {
			continue
		}
		goal := stored[announced.ID]
		lostProof := announced.Proof != "" && goal.Proof != announced.Proof
		if goal.Iteration < announced.Iteration || len(goal.Criteria) < len(announced.Criteria) || lostProof {
			t.Fatalf("the goal was announced as\n%+v\nand is stored as\n%+v", announced, goal)
		}
	}
	for _, session := range call(s, protocol.SessionList, protocol.ListParams{}) {
		target := protocol.Target{SessionID: session.ID}
		call(s, protocol.CheckpointList, target)
		history := call(s, protocol.SessionHistory, protocol.HistoryParams{Target: target})
		for _, id := range told.items[session.ID] {
			if withItems && !slices.ContainsFunc(history.Items, func(item protocol.Item) bool { return item.ID == id }) {
				t.Fatalf("the announced item %s is not in the history", id)
			}
		}
	}
	return goals
}
