package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"goalpost/protocol"
)

func TestOpenRefuses(t *testing.T) {
	p := newProject(t, files{"file": "", "../newer/format": "goalpost checkpoints 2\n", "../other/format": "hello"})
	p.sh("ln -s ../home link")
	for _, c := range []struct{ root, store, want string }{
		{p.home, "s", "home or root"}, {p.path("link"), "s", "home or root"}, {p.dir, "s", "home or root"}, {"/", "s", "home or root"},
		{p.path("missing"), "s", "missing"}, {p.path("file"), "s", "not a folder"},
		{p.root, "newer", "upgrade Goalpost"}, {p.root, "other", "not a checkpoint store"},
	} {
		_, err := Open(c.root, filepath.Join(p.dir, c.store), Options{Getenv: p.getenv})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestOnlyContentChangesTheID(t *testing.T) {
	p := newProject(t, files{"a": "1", ".gitignore": "*.log\n"})
	tree := p.snap()
	for _, script := range []string{"touch a", "echo x >scratch; rm scratch", "mkdir -p x/y", "echo x >a.log", "chmod 600 a", "mkfifo pipe"} {
		p.sh(script)
		p.equal(script, p.snap(), tree)
	}
}

func TestTheStoreAndExcludedPathsAreNotSnapshotted(t *testing.T) {
	p := newProject(t, files{"a": "1", "state/goals/g": "1"})
	p.Workspace = p.openAt(p.root, "project/store", Options{Exclude: []string{p.path("state"), p.home}})
	tree := p.snap()
	p.equal("files", p.files(tree), []string{"a"})
	p.equal("second id", p.snap(), tree)
}

func TestDiffPatchAndReadFile(t *testing.T) {
	p := newProject(t, files{"a.txt": "1\n2\n3\n", "a/gone": "x\n", "binary": "\x00a", "same": "s"})
	p.sparse("huge", MaxFileSize+1)
	from := p.snap()
	p.sh("cp -R . ../copy; rm -r a; echo file >a; echo more >>huge")
	p.write(files{"a.txt": "1\ntwo\n3", "binary": "\x00b"})
	to := p.snap()

	changes, err := p.Diff(from, to)
	p.must(err)
	p.equal("diff", changes, []protocol.FileChange{
		{Path: "a", Kind: "added"}, {Path: "a.txt", Kind: "modified"}, {Path: "a/gone", Kind: "deleted"},
		{Path: "binary", Kind: "modified"}, {Path: "huge", Kind: "modified"},
	})
	patch, err := p.Patch(from, to, []string{"a.txt", "a/gone"}, 3, 0)
	p.must(err)
	p.write(files{"../patch": patch})
	p.equal("what git makes of the patch", p.sh("cd ../copy; git apply ../patch; test ! -e a/gone; cat a.txt"), "1\ntwo\n3")
	if all, _ := p.Patch(from, to, nil, 3, 0); !strings.Contains(all, "Binary files") || !strings.Contains(all, "too large") {
		t.Error(all)
	}
	if cut, _ := p.Patch(from, to, nil, 3, 200); len(cut) > 200 || !strings.HasSuffix(cut, "\n[diff cut in file 2 of 5]\n") {
		t.Error(cut)
	}
	for _, path := range []string{"missing", "a", "same/below", "huge", "", "../patch"} {
		if _, err := p.ReadFile(from, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: %v", path, err)
		}
	}
	for _, tree := range []string{"", "../format", strings.Repeat("a", 40)} {
		if _, err := p.Diff(tree, to); !errors.Is(err, ErrNotStored) || p.Has(tree) {
			t.Errorf("%q: %v", tree, err)
		}
	}
}

// filesRead counts the files that a full scan opens.
func (p *project) filesRead() int {
	p.t.Helper()
	p.unsaved = 0
	_, err := p.Scan(p.t.Context())
	p.must(err)
	return p.unsaved
}

func TestALaterProcessStartsWarm(t *testing.T) {
	p := newProject(t, numbered("src", 60, "text"))
	p.skipTime(time.Minute) // so that no file is too new to be trusted
	tree := p.snap()
	p.must(p.Close())
	cache, err := os.ReadFile(p.cachePath())
	p.must(err)
	for name, c := range map[string]struct {
		cache string
		read  int
	}{
		"whole":         {string(cache), 0},
		"cut short":     {string(cache[:len(cache)/2]), 60},
		"one byte off":  {strings.Replace(string(cache), "7.txt", "8.txt", 1), 60},
		"other version": {strings.Replace(string(cache), "cache 1", "cache 2", 1), 60},
	} {
		p.must(os.WriteFile(p.cachePath(), []byte(c.cache), 0o600))
		later := p.another(Options{})
		later.skipTime(time.Minute)
		p.equal(name+": files read", later.filesRead(), c.read)
		p.equal(name+": id", later.snap(), tree)
	}
}

func TestAFileChangedWithinAClockTickIsReadAgain(t *testing.T) {
	p := newProject(t, files{"a": "1"})
	info, err := os.Stat(p.path("a"))
	p.must(err)
	p.now = info.ModTime // a second edit now could leave all of its metadata the same
	p.snap()
	p.equal("files read within the tick", p.filesRead(), 1)
	p.skipTime(time.Minute)
	p.equal("files read once after it", p.filesRead(), 1)
	p.equal("files read from then on", p.filesRead(), 0)

	p.write(files{"a": "2"})
	p.must(os.Chtimes(p.path("a"), info.ModTime(), info.ModTime()))
	p.now = time.Now
	p.equal("id after an edit that keeps size and time", p.snap(), p.freshTree())
}

func TestSnapshotsSurviveChurn(t *testing.T) {
	p := newProject(t, numbered("src", 20, "text"))
	ctx, stop := context.WithCancel(t.Context())
	var churn sync.WaitGroup
	defer churn.Wait()
	defer stop()
	churn.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			dir := p.path(fmt.Sprint("src/churn", i%3))
			_ = os.MkdirAll(dir+"/in", 0o755)
			_ = os.WriteFile(dir+"/in/file", make([]byte, i%5000), 0o644)
			_ = os.Rename(dir, p.path(fmt.Sprint("src/churn", i%5)))
			_ = os.RemoveAll(p.path(fmt.Sprint("src/churn", i%7)))
			_ = os.Symlink("0", p.path(fmt.Sprint("src/churn", i%11)))
		}
	})
	for range 25 {
		p.assertWhole(p.snap())
	}
	stop()
	churn.Wait()
	p.equal("id once it is quiet", p.snap(), p.freshTree())
}

func TestFailuresAreVisibleAndPass(t *testing.T) {
	p := newProject(t, files{"a": "1"})
	p.snap()
	p.sh("echo 2 >a; rm -r ../store/tmp; touch ../store/tmp")
	if _, err := p.Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), "store/tmp") {
		t.Fatalf("with a store that cannot be written: %v", err)
	}
	p.sh("rm -r ../store")
	p.assertWhole(p.snap())

	p.sh("mv ../project ../moved")
	if _, err := p.Snapshot(t.Context()); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("with no project: %v", err)
	}
	p.write(files{"b": "3"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Snapshot(cancelled); !errors.Is(err, context.Canceled) {
		t.Fatalf("cancelled: %v", err)
	}
	p.equal("files", p.files(p.snap()), []string{"b"})
	p.must(p.Close())
	if _, err := p.Snapshot(t.Context()); !errors.Is(err, ErrClosed) {
		t.Fatalf("closed: %v", err)
	}
}

func TestTooMuchNewContentIsRefused(t *testing.T) {
	p := newProject(t, files{"main.go": "1"})
	p.maxRead = 3 << 20
	for i := range 4 {
		p.sparse(fmt.Sprint("data/", i), 1<<20)
	}
	for range 2 {
		if _, err := p.Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), "over 3 MB") {
			t.Fatal(err)
		}
	}
	p.write(files{".gitignore": "data"})
	p.equal("files", p.files(p.snap()), []string{".gitignore", "main.go"})
}

func TestFoldersPastTheDepthLimitAreLeftOut(t *testing.T) {
	deepest := strings.Repeat("d/", maxDepth)
	p := newProject(t, files{deepest + "held": "", deepest + "d/lost": ""})
	tree := p.snap()
	leftOut, err := p.LeftOut(tree)
	p.must(err)
	p.equal("left out", leftOut, []string{deepest + "d"})
	p.equal("held", p.files(tree), []string{deepest + "held"})
}

func TestWhatIsLeftOutIsKnownAcrossProcessesAndPrunes(t *testing.T) {
	p := newProject(t, files{"other/a": "1"})
	p.sparse("deep/down/large", MaxFileSize+1)
	p.sparse("deep.large", MaxFileSize+1)
	p.skipTime(time.Minute)
	p.snap()
	p.must(p.Close())
	p = p.another(Options{})
	p.write(files{"other/a": "2"})
	both := p.snap()
	p.must(p.Keep(both))
	p.sh("rm deep/down/large deep.large")
	none := p.snap()
	p.skipTime(2 * recent)
	p.must(p.Prune(t.Context()))
	for tree, want := range map[string][]string{both: {"deep.large", "deep/down/large"}, none: nil} {
		leftOut, err := p.another(Options{}).LeftOut(tree)
		p.must(err)
		p.equal("left out", leftOut, want)
	}
}

func TestABigRepositoryScaledDown(t *testing.T) { testBigRepository(t, 450, 500, 30) }

func testBigRepository(t *testing.T, sources, ignoredFiles, checkpoints int) {
	p := newProject(t, numbered("src", sources, "source"))
	p.write(numbered("node_modules", ignoredFiles, "ignored"))
	p.write(files{".gitignore": "node_modules/\n"})
	p.sparse("disk.img", 1<<40)
	p.skipTime(time.Minute)
	first := p.snap()
	p.equal("files", len(p.files(first)), sources+1)
	leftOut, err := p.LeftOut(first)
	p.must(err)
	p.equal("left out", leftOut, []string{"disk.img"})
	if p.top.sub.find("node_modules").sub != nil || p.watcher != nil && p.watcher.watch("node_modules") {
		t.Error("the ignored folder was entered")
	}
	p.equal("unchanged files read", p.filesRead(), 0)

	before := p.storeSize()
	for i := range checkpoints {
		p.write(files{"src/0/0.txt": strings.Repeat("x", i)})
		p.must(p.Keep(p.snap()))
	}
	p.equal("files read for the checkpoints", p.unsaved, checkpoints)
	// Each adds a file and the three folders above it.
	if grown, bound := p.storeSize()-before, int64(checkpoints*(4096+sources)); grown > bound {
		t.Errorf("the store grew by %d bytes, over %d", grown, bound)
	}
}

func FuzzDecodeCache(f *testing.F) {
	var seed strings.Builder
	_ = encodeCache(&seed, &entry{sub: &folder{entries: []entry{{name: "a", state: held}, {name: "b", sub: new(folder)}}}})
	f.Add([]byte(seed.String()[len(cacheHeader):]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if top := decodeTop(data); top != nil {
			var again strings.Builder
			if encodeCache(&again, top) != nil || decodeCache([]byte(again.String())) == nil {
				t.Fatal("what was read cannot be written and read again")
			}
		}
	})
}
