package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

func saveGoal(t *testing.T, home Home, id string) *goal.State {
	t.Helper()
	state := &goal.State{ID: id, SessionID: "session", Objective: "目標 <of> " + id, Status: protocol.StatusActive}
	must(t, home.SaveGoal(state))
	return state
}

func TestAGoalComesBackAndEachSaveHasItsOwnStamp(t *testing.T) {
	home := Home(t.TempDir())
	missing := home.GoalStamp("abc")
	if _, err := home.LoadGoal("abc"); !errors.Is(err, ErrNotFound) {
		t.Fatalf("a missing goal gave %v", err)
	}
	state := saveGoal(t, home, "abc")
	first := home.GoalStamp("abc")
	state.Iteration = 1
	must(t, home.SaveGoal(state))
	if first.Same(missing) || first.Same(home.GoalStamp("abc")) || !first.Same(first) {
		t.Error("stamps do not tell the versions apart")
	}
	if loaded, err := home.LoadGoal("abc"); err != nil || loaded.Objective != state.Objective || loaded.Iteration != 1 {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
}

func TestAnUnreadableGoalNamesItsFileAndTheWayOut(t *testing.T) {
	const rest = `"id":"abc","sessionId":"s"`
	for text, cause := range map[string]string{
		``:                                     "damaged",
		`{"version":1,` + rest:                 "damaged",
		`null`:                                 "no format version",
		`{"version":2,"status":{"new":"one"}}`: "newer Goalpost",
		`{"version":1,` + rest + `,"status":"paused"}`:                    "do not agree",
		`{"version":1,` + rest + `,"status":"done"}`:                      "do not agree",
		`{"version":1,"id":"other","sessionId":"s","status":"active"}`:    "do not agree",
		`{"version":1,"id":"abc","sessionId":"../out","status":"active"}`: "do not agree",
	} {
		home := Home(t.TempDir())
		must(t, WriteFile(home.goalPath("abc"), []byte(text)))
		_, err := home.LoadGoal("abc")
		expectUnreadable(t, err, home.goalPath("abc"), cause, "goalpost goal clear abc")
	}
}

func TestAPrefixFindsOneGoal(t *testing.T) {
	home := Home(t.TempDir())
	for _, id := range []string{"ab", "abc", "axe", "axis"} {
		saveGoal(t, home, id)
	}
	must(t, os.MkdirAll(home.GoalDir("abcd"), 0o700)) // a start that was killed
	for prefix, want := range map[string]string{
		"ab": "ab", " AXI ": "axis", "ax": "2 goals", "abcd": "not found", "": "not found", "../goals/ab": "not found",
	} {
		if id, err := home.FindGoal(prefix); id != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %q, %v; want %q", prefix, id, err, want)
		}
	}
}

func TestCopiedFilesAreNoGoalAndRemovalTakesAll(t *testing.T) {
	home := Home(t.TempDir())
	saveGoal(t, home, "old")
	for _, name := range []string{"checks/a.tmp", "report.md", "report.md.tmp"} {
		must(t, WriteFile(filepath.Join(home.GoalDir("old"), name), []byte(name)))
	}
	must(t, errors.Join(home.CopyGoalFiles("old", "new"), home.RemoveGoal("old"), home.RemoveGoal("old")))
	for name, want := range map[string]bool{"new/checks/a.tmp": true, "new/report.md": true, "new/report.md.tmp": false, "new/goal.json": false, "old": false} {
		if _, err := os.Stat(home.GoalDir(name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheProgressTailHoldsWholeEntries(t *testing.T) {
	home := Home(t.TempDir())
	if tail, err := home.ProgressTail("abc", 3); tail != "" || err != nil {
		t.Fatalf("with no log: %q, %v", tail, err)
	}
	for i := range 9 {
		must(t, home.AppendProgress("abc", fmt.Sprintf("## Iteration %d\n%s\n", i, strings.Repeat("é", 3000))))
	}
	for entries, first := range map[int]string{1: "## Iteration 8\n", 5: "## Iteration 7\n"} {
		if tail, err := home.ProgressTail("abc", entries); err != nil || !strings.HasPrefix(tail, first) {
			t.Errorf("%d entries begin %.20q, %v", entries, tail, err)
		}
	}
}

func TestSessionsComeBackOrSayWhyNot(t *testing.T) {
	home := Home(t.TempDir())
	must(t, home.SaveSession(Session{ID: "abc", Root: "/project", Title: "One"}))
	if session, err := home.LoadSession("abc"); err != nil || session.Title != "One" {
		t.Fatalf("loaded %+v, %v", session, err)
	}
	for _, id := range []string{"other", "../sessions/abc", ""} {
		if _, err := home.LoadSession(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("%q gave %v", id, err)
		}
	}
	for text, cause := range map[string]string{
		`{"version":9}`: "newer Goalpost", `{"version":1}`: "damaged", `{"version":1,"id":"abc","root":"/p","goalId":".."}`: "damaged",
	} {
		must(t, WriteFile(home.sessionPath("abc"), []byte(text)))
		_, err := home.LoadSession("abc")
		expectUnreadable(t, err, cause)
	}
}

func TestAnIndexGivesEachIdOnceNewestFirst(t *testing.T) {
	index := Home(t.TempDir()).Goals("/project")
	must(t, errors.Join(index.Add("one"), index.Add("two"), appendFile(index.path, "\n\x00../torn"), index.Add("one"), index.Add("three")))
	ids, err := index.Newest()
	must(t, err)
	if got := slices.Collect(ids); !slices.Equal(got, []string{"three", "one", "two"}) {
		t.Errorf("got %q", got)
	}
}

func TestALockHasOneHolderAndSaysWho(t *testing.T) {
	home := Home(t.TempDir())
	lock, err := home.LockTree("/project", "first")
	must(t, err)
	if _, err := home.LockTree("/project", "second"); !errors.Is(err, ErrLocked) {
		t.Fatalf("a second holder got %v", err)
	}
	if holder, _ := home.TreeHolder("/project"); holder != "first" {
		t.Errorf("the holder is %q", holder)
	}
	lock.Release()
	if holder, held := home.TreeHolder("/project"); held {
		t.Errorf("%q holds a free lock", holder)
	}
	lock, err = home.LockTree("/project", "second")
	must(t, err)
	lock.Release()
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, errors.Join(WriteFile(path, []byte("old")), os.Mkdir(path+draftSuffix, 0o700)))
	if WriteFile(path, []byte("new")) == nil {
		t.Fatal("the write did not fail")
	}
	if data, _ := os.ReadFile(path); string(data) != "old" {
		t.Errorf("the file holds %q", data)
	}
}
