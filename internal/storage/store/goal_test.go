package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/goal"
	"goalpost/protocol"
)

func saveGoal(t *testing.T, home Home, id string) *goal.State {
	t.Helper()
	state := &goal.State{ID: id, SessionID: "session", Objective: "目標 <of> " + id, Status: protocol.StatusActive}
	expect.OK(t, home.SaveGoal(state))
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
	expect.OK(t, home.SaveGoal(state))
	if first.Same(missing) || first.Same(home.GoalStamp("abc")) || !first.Same(first) {
		t.Error("stamps do not tell the versions apart")
	}
	if loaded, err := home.LoadGoal("abc"); err != nil || loaded.Objective != state.Objective || loaded.Iteration != 1 {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
}

func TestAGoalWithOneSetOfOutgrownCriteriaStillOpens(t *testing.T) {
	const criteria = `[{"id":"a","check":"true"},{"id":"b"}]`
	for _, outgrown := range []string{criteria, "[" + criteria + "]"} {
		home := Home(t.TempDir())
		text := `{"version":3,"id":"abc","sessionId":"s","status":"active","outgrown":` + outgrown + "}"
		expect.OK(t, WriteFile(home.goalPath("abc"), []byte(text)))
		state, err := home.LoadGoal("abc")
		expect.OK(t, err)
		expect.OK(t, home.SaveGoal(state))
		state, err = home.LoadGoal("abc")
		expect.OK(t, err)
		expect.Equal(t, state.Outgrown, [][]protocol.CriterionSpec{{{ID: "a", Check: "true"}, {ID: "b"}}})
	}
}

func TestAnUnreadableGoalNamesItsFileAndTheWayOut(t *testing.T) {
	const rest = `"id":"abc","sessionId":"s"`
	for text, cause := range map[string]string{
		``:                                     "damaged",
		`{"version":1,` + rest:                 "damaged",
		`null`:                                 "no format version",
		`{"version":9,"status":{"new":"one"}}`: "newer Goalpost",
		`{"version":1,` + rest + `,"status":"paused"}`:                    "do not agree",
		`{"version":1,` + rest + `,"status":"done"}`:                      "do not agree",
		`{"version":1,"id":"other","sessionId":"s","status":"active"}`:    "do not agree",
		`{"version":1,"id":"abc","sessionId":"../out","status":"active"}`: "do not agree",
	} {
		home := Home(t.TempDir())
		expect.OK(t, WriteFile(home.goalPath("abc"), []byte(text)))
		_, err := home.LoadGoal("abc")
		expectUnreadable(t, err, home.goalPath("abc"), cause, "goalpost goal clear abc")
	}
}

func TestAPrefixFindsOneGoal(t *testing.T) {
	home := Home(t.TempDir())
	for _, id := range []string{"ab", "abc", "axe", "axis"} {
		saveGoal(t, home, id)
	}
	expect.OK(t, os.MkdirAll(home.GoalDir("abcd"), 0o700)) // a start that was killed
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
		expect.OK(t, WriteFile(filepath.Join(home.GoalDir("old"), name), []byte(name)))
	}
	expect.OK(t, errors.Join(home.CopyGoalFiles("old", "new"), home.RemoveGoal("old"), home.RemoveGoal("old")))
	for name, want := range map[string]bool{
		"new/checks/a.tmp": true, "new/report.md": true,
		"new/report.md.tmp": false, "new/goal.json": false, "old": false,
	} {
		if _, err := os.Stat(home.GoalDir(name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRemovalOfWhatIsNoIdRemovesNothing(t *testing.T) {
	home := Home(t.TempDir())
	saveGoal(t, home, "abc")
	for _, id := range []string{"", ".", ".."} {
		expect.Error(t, home.RemoveGoal(id), "not found")
		expect.Error(t, home.RemoveSession(id), "not found")
	}
	_, err := home.LoadGoal("abc")
	expect.OK(t, err)
}

func TestAMovedHomeFindsWhatWasInIt(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	expect.OK(t, err)
	contents := func(home Home, resolved string) (goal.State, Session) {
		root := filepath.Join(resolved, "worktrees", "abc")
		attached := []protocol.Attachment{{Path: filepath.Join(AttachmentDir(home.GoalDir("abc")), "a.png")}}
		state := goal.State{ID: "abc", SessionID: "s", Status: protocol.StatusActive, Root: root, Attachments: attached}
		state.Note.Attachments = attached
		return state, Session{Versioned: Versioned{Session{}.Newest()}, ID: "s", Project: filepath.Join(dir, "home project"), Root: root}
	}
	old, moved, link := filepath.Join(dir, "home"), filepath.Join(dir, "moved"), filepath.Join(dir, "link")
	state, session := contents(Home(old), old)
	expect.OK(t, errors.Join(Home(old).SaveGoal(&state), Home(old).SaveSession(session), Home(old).Goals(state.Root).Add("abc")))
	unchanged, _ := contents(Home(old), old)
	expect.Equal(t, state.Attachments, unchanged.Attachments)
	expect.OK(t, errors.Join(os.Rename(old, moved), os.Symlink(moved, link)))

	home := Home(link)
	state, session = contents(home, moved)
	loadedState, err1 := home.LoadGoal("abc")
	loadedSession, err2 := home.LoadSession("s")
	ids, err3 := home.Goals(state.Root).Newest()
	expect.OK(t, errors.Join(err1, err2, err3))
	expect.Equal(t, *loadedState, state)
	expect.Equal(t, loadedSession, session)
	expect.Equal(t, slices.Collect(ids), []string{"abc"})
}

func TestTheProgressTailHoldsWholeEntries(t *testing.T) {
	home := Home(t.TempDir())
	if tail, err := home.ProgressTail("abc", 3); tail != "" || err != nil {
		t.Fatalf("with no log: %q, %v", tail, err)
	}
	for i := range 9 {
		expect.OK(t, home.AppendProgress("abc", fmt.Sprintf("## Iteration %d\n%s\n", i, strings.Repeat("é", 3000))))
	}
	for entries, first := range map[int]string{1: "## Iteration 8\n", 5: "## Iteration 7\n"} {
		if tail, err := home.ProgressTail("abc", entries); err != nil || !strings.HasPrefix(tail, first) {
			t.Errorf("%d entries begin %.20q, %v", entries, tail, err)
		}
	}
}

func TestSessionsComeBackOrSayWhyNot(t *testing.T) {
	home := Home(t.TempDir())
	expect.OK(t, home.SaveSession(Session{ID: "abc", Root: "/project", Title: "One"}))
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
		expect.OK(t, WriteFile(home.sessionPath("abc"), []byte(text)))
		_, err := home.LoadSession("abc")
		expectUnreadable(t, err, cause)
	}
}

func TestAnIndexGivesEachIdOnceNewestFirst(t *testing.T) {
	index := Home(t.TempDir()).Goals("/project")
	expect.OK(t, errors.Join(index.Add("one"), index.Add("two"), appendFile(index.path, "\n\x00../torn")))
	expect.OK(t, errors.Join(index.Add("one"), index.Add("three")))
	ids, err := index.Newest()
	expect.OK(t, err)
	if got := slices.Collect(ids); !slices.Equal(got, []string{"three", "one", "two"}) {
		t.Errorf("got %q", got)
	}
}

func TestALockHasOneHolderAndSaysWho(t *testing.T) {
	home := Home(t.TempDir())
	lock, err := home.LockTree("/project", "first")
	expect.OK(t, err)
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
	expect.OK(t, err)
	lock.Release()
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	expect.OK(t, errors.Join(WriteFile(path, []byte("old")), os.Mkdir(path+draftSuffix, 0o700)))
	if WriteFile(path, []byte("new")) == nil {
		t.Fatal("the write did not fail")
	}
	if data, _ := os.ReadFile(path); string(data) != "old" {
		t.Errorf("the file holds %q", data)
	}
}
