package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/internal/rpc/client"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// withIgnored returns a project whose worker takes the steps in one turn, and which has the files.
func withIgnored(t *testing.T, files map[string]string, steps ...modeltest.Step) *e2e.Project {
	t.Helper()
	t.Parallel()
	p := e2e.New(t, modeltest.Script{Steps: append(steps, modeltest.Text("Done."))})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Write(".gitignore", ".env\n*.sqlite3*\ndata/\nnode_modules/\nbuild/\n*.out\n")
	for path, content := range files {
		p.Write(path, content)
	}
	return p
}

func expectFiles(t *testing.T, p *e2e.Project, files map[string]string) {
	t.Helper()
	for path, want := range files {
		if got := p.Read(path); got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}

func preview(t *testing.T, p *e2e.Project) (shown protocol.RewindPreview) {
	t.Helper()
	expect.OK(t, json.Unmarshal([]byte(p.Run("rewind", "--json").Expect(0).Stdout), &shown))
	return shown
}

func expectPaths(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func needsSandbox(t *testing.T) {
	t.Helper()
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
}

func TestIgnoredFilesComeBackWithARewind(t *testing.T) {
	before := map[string]string{
		"shop.py": "cart", ".env": "cart=canary", "db.sqlite3": "cart rows", "data/a.csv": "1", "data/deep/b.log": "2",
	}
	p := withIgnored(t, before, modeltest.Bash(`grep -rl cart . | xargs sed -i s/cart/basket/; rm -rf data node_modules
		mkdir data; echo 3 > data/new.csv; echo log > db.sqlite3-wal; echo new > result.out`))
	p.Write("node_modules/x/index.js", "x")
	expect.OK(t, os.Chmod(filepath.Join(p.Dir, ".env"), 0o600))
	p.Run("run", "Rename it.").Expect(0)

	shown := preview(t, p)
	expectPaths(t, "revert", shown.Revert, ".env", "db.sqlite3", "shop.py")
	expectPaths(t, "restore", shown.Restore, "data/a.csv", "data/deep/b.log")
	expectPaths(t, "remove", shown.Remove, "data/new.csv", "db.sqlite3-wal")
	p.Run("checkpoints").Expect(0, "1 file")
	p.Run("rewind", "--yes").Expect(0, "3 reverted, 2 removed, 2 brought back.")
	expectFiles(t, p, before)
	expectFiles(t, p, map[string]string{"result.out": "new\n", "node_modules/x/index.js": "", "data/new.csv": ""})
	for path, want := range map[string]os.FileMode{".env": 0o600, "data/a.csv": 0o644} {
		info, err := os.Stat(filepath.Join(p.Dir, path))
		expect.OK(t, err)
		expect.Equal(t, info.Mode().Perm(), want)
	}

	p.Run("rewind", "undo", "--yes").Expect(0)
	expectFiles(t, p, map[string]string{".env": "basket=canary", "data/a.csv": "", "data/new.csv": "3\n", "db.sqlite3-wal": "log\n"})
	for _, request := range p.Model.Requests() {
		expect.Equal(t, request.Contains("canary"), false)
	}
}

func TestTheUsersFilesInAFolderThatIsNamedLikeOutputComeBack(t *testing.T) {
	before := map[string]string{"build/gen.py": "mine", "tmp/deep/notes.md": "mine", "src/cache/store.py": "mine", "out/kept.txt": "mine"}
	p := withIgnored(t, before, modeltest.Bash(`rm -rf tmp build; echo theirs > src/cache/store.py
		touch out/CMakeCache.txt; mkdir dist; echo new > dist/a.js`))
	p.Write(".gitignore", "build/\ntmp/\ncache/\nout/\ndist/\n")
	p.Write("build/gen.o", "output")
	p.Run("run", "Tidy up.").Expect(0)
	p.Run("rewind", "--yes").Expect(0, "1 reverted, 0 removed, 2 brought back")
	expectFiles(t, p, before)
	expectFiles(t, p, map[string]string{"build/gen.o": "", "dist/a.js": "new\n"})
}

func TestTheUsersChangesToIgnoredFilesAreKept(t *testing.T) {
	p := withIgnored(t, map[string]string{".env": "old", "db.sqlite3": "old", "db.sqlite3-wal": "old", "data/a": "old"},
		modeltest.Bash("rm db.sqlite3-wal data/a"))
	p.Run("run", "Tidy up.").Expect(0)
	for _, path := range []string{".env", "db.sqlite3", "data/mine"} {
		p.Write(path, "user")
	}
	expectPaths(t, "the user's", preview(t, p).UserFiles, ".env", "db.sqlite3", "db.sqlite3-wal")
	p.Run("rewind", "--yes").Expect(0)
	expectFiles(t, p, map[string]string{".env": "user", "db.sqlite3": "user", "db.sqlite3-wal": "", "data/a": "old", "data/mine": "user"})
}

func TestWhatNoCheckpointHoldsIsAskedAboutAndNamedIfLost(t *testing.T) {
	needsSandbox(t)
	p := withIgnored(t, map[string]string{"db.sqlite3": "", "data/big": "", "data/small": "1", "build/big": "", "wipe.sh": "rm db.sqlite3"},
		modeltest.Bash("rm -rf data"), modeltest.Bash("rm -rf build && truncate -s 30M own.out"),
		modeltest.Bash("rm own.out"), modeltest.Bash("sh wipe.sh"))
	for _, path := range []string{"db.sqlite3", "data/big", "build/big"} {
		expect.OK(t, os.Truncate(filepath.Join(p.Dir, path), workspace.MaxFileSize+1))
	}
	result := p.Run("run", "Tidy up.")
	if requests := p.Model.WorkerRequests(); !strings.Contains(requests[1].LastResult, "checkpoints do not hold `data/big`") ||
		strings.Contains(requests[2].LastResult+requests[3].LastResult, "checkpoints") {
		t.Errorf("the results were %q, %q and %q", requests[1].LastResult, requests[2].LastResult, requests[3].LastResult)
	}
	result.Expect(0, "a rewind cannot bring it back: db.sqlite3")
	expectFiles(t, p, map[string]string{"data/small": "1"})
	p.Run("rewind", "--yes").Expect(0, "0 brought back, 2 could not be.", "Cannot be brought back", "db.sqlite3", "build/big")
}

func TestRemovingTheUsersNestedRepositoryIsAskedAbout(t *testing.T) {
	needsSandbox(t)
	p := withIgnored(t, map[string]string{"sub/a": "a", "wipe.sh": "rm -rf sub"},
		modeltest.Bash("rm -rf sub"), modeltest.Bash("git init -q own && git -C sub add a"),
		modeltest.Bash("rm -rf own"), modeltest.Bash("sh wipe.sh"))
	p.Git("init", "--quiet", "sub")
	p.Run("run", "Tidy up.").Expect(0, "do not hold `sub/.git`", "✓ bash rm -rf own", "cannot bring it back: sub/.git\n")
	p.Run("rewind", "--yes").Expect(0, "1 brought back, 1 could not be.", "sub/.git: checkpoints do not hold a repository's history")
}

// editor is a window with a server process of its own.
type editor struct {
	*client.Client
	t    *testing.T
	p    *e2e.Project
	conn io.ReadWriteCloser
}

func openEditor(t *testing.T, p *e2e.Project) *editor {
	t.Helper()
	serve := p.Command("serve")
	in, err := serve.StdinPipe()
	expect.OK(t, err)
	out, err := serve.StdoutPipe()
	expect.OK(t, err)
	expect.OK(t, serve.Start())
	e := &editor{t: t, p: p, conn: struct {
		io.Reader
		io.WriteCloser
	}{out, in}}
	e.Client, err = client.Connect(t.Context(), e.conn, p.Dir, protocol.Options{})
	expect.OK(t, err)
	t.Cleanup(func() {
		e.Drop()
		_ = serve.Wait() // it is cut off
	})
	return e
}

// tell sends a notification, and returns once the server has dealt with it.
func (e *editor) tell(method string, params any) {
	e.t.Helper()
	expect.OK(e.t, wire.NewConn(e.conn).Notify(e.t.Context(), method, params))
	_, err := client.Call(e.t.Context(), e.Client, protocol.SessionList, protocol.ListParams{})
	expect.OK(e.t, err)
}

const waitForUser = "echo agent > agent.txt; until [ -e go.out ]; do sleep 0.01; done"

func TestASaveInTheEditorIsTheUsersWhateverRuns(t *testing.T) {
	p := withIgnored(t, map[string]string{"saved.txt": "old", "both.txt": "old"}, modeltest.Bash("echo agent > both.txt; "+waitForUser))
	window := openEditor(t, p)
	turn := p.Start("run", "--permissions", "full", "Wait.")
	p.Until("the command to run", func() bool { return p.Read("agent.txt") != "" })
	for _, path := range []string{"saved.txt", "both.txt", "new.txt"} {
		p.Write(path, "user")
		window.tell(protocol.EditorDidSave.Name, protocol.SavedParams{Path: filepath.Join(p.Dir, path)})
	}
	p.Write("go.out", "")
	turn.Wait().Expect(0)
	expectPaths(t, "the user's", preview(t, p).UserFiles, "both.txt", "new.txt", "saved.txt")
	p.Run("rewind", "--yes").Expect(0)
	expectFiles(t, p, map[string]string{"saved.txt": "user", "both.txt": "user", "new.txt": "user", "agent.txt": ""})
}

func TestUnsavedTextInOneWindowIsSafeFromAnother(t *testing.T) {
	p := withIgnored(t, map[string]string{"a": "old"}, modeltest.Write("a", "agent"))
	p.Run("run", "Change a.").Expect(0)
	t.Run("while the window is open", func(t *testing.T) {
		openEditor(t, p).tell(protocol.EditorDidChangeUnsaved.Name, protocol.UnsavedParams{Paths: []string{filepath.Join(p.Dir, "a")}})
		p.Run("rewind", "--files", "--yes").Expect(0, "a: it has unsaved changes")
		expectFiles(t, p, map[string]string{"a": "agent"})
	})
	p.Run("rewind", "1", "--yes").Expect(0, "1 reverted")
}

func TestARewindDoesWhatItsPreviewShowedOrPreviewsAgain(t *testing.T) {
	p := withIgnored(t, map[string]string{"a": "old"},
		modeltest.Write("a", "agent"), modeltest.Write("later", "agent").HeldAt("thinking"), modeltest.Text("Done.").HeldAt("ending"))
	turn := p.Start("run", "Change a.")
	p.Model.WaitHeld(t, "thinking")
	p.Until("the edit to be the agent's", func() bool { return len(preview(t, p).Revert) == 1 })
	shown := preview(t, p)
	p.Model.Release("thinking")
	p.Model.WaitHeld(t, "ending")

	window := openEditor(t, p)
	again, err := client.Call(t.Context(), window.Client, protocol.CheckpointRewind, protocol.RewindParams{Plan: shown.Plan})
	expect.OK(t, err)
	turn.Wait()
	expect.Equal(t, again.Outdated, true)
	expectPaths(t, "remove", again.Remove, "later")
	expectFiles(t, p, map[string]string{"a": "agent", "later": "agent"})

	done, err := client.Call(t.Context(), window.Client, protocol.CheckpointRewind, protocol.RewindParams{Plan: again.Plan})
	expect.OK(t, err)
	expect.Equal(t, done.Outdated, false)
	expectFiles(t, p, map[string]string{"a": "old", "later": ""})
}

// editMeanwhile changes a file and adds one while the worker's command runs, with no editor to report it.
func editMeanwhile(t *testing.T, flags ...string) *e2e.Project {
	t.Helper()
	p := withIgnored(t, map[string]string{"mine.txt": "old"}, modeltest.Write("tool.txt", "agent"), modeltest.Bash(waitForUser))
	turn := p.Start(append([]string{"run", "Wait."}, flags...)...)
	p.Until("the command to run", func() bool { return p.Read("agent.txt") != "" })
	for _, path := range []string{"mine.txt", "new.txt", "go.out"} {
		p.Write(path, "user")
	}
	turn.Wait().Expect(0)
	return p
}

func TestChangesOfUnknownAuthorAreListedApart(t *testing.T) {
	p := editMeanwhile(t, "--permissions", "full")
	expectPaths(t, "unsure", preview(t, p).UnsureFiles, "agent.txt", "mine.txt", "new.txt")
	p.Run("rewind").Expect(0, "Remove:\n  tool.txt\nChanged while the agent ran", "mine.txt (revert)")
	p.Run("rewind", "--yes", "--keep", "mine.txt", "--keep", "new.txt").Expect(0)
	expectFiles(t, p, map[string]string{"mine.txt": "user", "new.txt": "user", "agent.txt": "", "tool.txt": ""})
}

func needsTracing(t *testing.T) {
	t.Helper()
	if needsSandbox(t); runtime.GOOS != "linux" {
		t.Skip("only Linux tells what a command writes")
	}
}

func TestAnEditDuringASandboxedCommandIsTheUsers(t *testing.T) {
	needsTracing(t)
	p := editMeanwhile(t)
	shown := preview(t, p)
	expectPaths(t, "the user's", shown.UserFiles, "mine.txt", "new.txt")
	expectPaths(t, "unsure", shown.UnsureFiles)
	p.Run("rewind", "--yes").Expect(0)
	expectFiles(t, p, map[string]string{"mine.txt": "user", "new.txt": "user", "agent.txt": "", "tool.txt": ""})
}

func TestAChangeWithNoWriteToItsPathIsNotTakenForTheUsers(t *testing.T) {
	needsTracing(t)
	p := withIgnored(t, map[string]string{"tests/linked": "old", "tests/hidden": "old", "dir/moved": "old"},
		modeltest.Bash("ln tests/linked other"), modeltest.Bash("echo agent > other; rm other"),
		modeltest.Bash("echo hidden >> .gitignore"), modeltest.Bash("mv dir elsewhere"))
	p.Run("run", "Change them.").Expect(0)
	for _, path := range preview(t, p).UserFiles {
		if path != "tests/linked" { // a rewind keeps it if it was noticed late
			t.Errorf("%s is the user's", path)
		}
	}
	p.Run("rewind", "--yes", "--include", "tests/linked").Expect(0)
	expectFiles(t, p, map[string]string{"tests/linked": "old", "tests/hidden": "old", "dir/moved": "old", "elsewhere/moved": ""})
}
