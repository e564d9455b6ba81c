package workspace

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (p *project) assertWhole(tree string) {
	p.t.Helper()
	for _, path := range p.files(tree) {
		_, err := p.ReadFile(tree, path)
		p.must(err)
	}
}

func (p *project) storeSize() int64 {
	size, err := StoreSize(p.storeDir)
	p.must(err)
	return size
}

const noiseSize = 100_000

// snapNoise takes a snapshot, a minute later, that costs noiseSize bytes.
func (p *project) snapNoise(seed byte) string {
	data := make([]byte, noiseSize)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	p.write(files{"noise": string(data)})
	p.skipTime(time.Minute)
	return p.snap()
}

// assertPruned prunes, and checks which of the trees are left and that those are whole.
func (p *project) assertPruned(trees []string, want ...bool) {
	p.t.Helper()
	p.must(p.Prune(p.t.Context()))
	var left []bool
	for _, tree := range trees {
		if left = append(left, p.Has(tree)); p.Has(tree) {
			p.assertWhole(tree)
		}
	}
	p.equal("trees left", left, want)
}

func TestPruneByAge(t *testing.T) {
	p := newProject(t, files{"a": "1"}).another(Options{MaxAge: 30 * recent})
	trees := []string{p.snapNoise(0), p.snapNoise(1), p.snapNoise(2), p.snapNoise(3)}
	p.must(p.Pin("goal/../1", trees[0]))
	p.must(p.Keep(trees[1]))
	p.skipTime(23 * time.Hour)
	p.assertPruned(trees, true, true, true, true)
	p.skipTime(2 * time.Hour)
	p.assertPruned(trees, true, true, true, true) // not due again yet
	p.skipTime(pruneEvery)
	p.assertPruned(trees, true, true, false, true)
	p.skipTime(30 * recent)
	p.assertPruned(trees, true, false, false, true)
	p.must(p.Pin("goal/../1"))
	p.skipTime(recent)
	p.assertPruned(trees, false, false, false, true)
	if size := p.storeSize(); size > 2*noiseSize {
		t.Errorf("%d bytes are left", size)
	}
}

func TestPruneBySizeDropsTheOldestCheckpoints(t *testing.T) {
	const limit = 6 * noiseSize
	p := newProject(t, nil).another(Options{MaxBytes: limit})
	var trees []string
	for i := range byte(8) {
		trees = append(trees, p.snapNoise(i))
		p.must(p.Keep(trees[i]))
	}
	p.must(p.Pin("baseline", trees[0]))
	p.assertPruned(trees, true, false, false, false, false, true, true, true)
	if size := p.storeSize(); size > limit {
		t.Errorf("%d bytes are left", size)
	}
}

func TestRecentTreesSurviveAnotherProcessesPrune(t *testing.T) {
	p := newProject(t, nil).another(Options{MaxBytes: noiseSize})
	trees := []string{p.snapNoise(0), p.snapNoise(1), p.snapNoise(2)}
	other := p.another(Options{MaxBytes: noiseSize})
	other.skipTime(2 * time.Hour)
	other.assertPruned(trees, true, true, true)
	p.skipTime(2*time.Hour + pruneEvery)
	p.assertPruned(trees, false, false, true)
}

func TestAnIdleProcessRecoversFromAPrune(t *testing.T) {
	p := newProject(t, numbered("src", 100, "text"))
	tree := p.snap()
	other := p.another(Options{})
	other.skipTime(2 * recent)
	other.assertPruned([]string{tree}, false)
	p.equal("id", p.snap(), tree)
	p.assertWhole(tree)
}

func TestPruneRewritesPacksAndKeepsNotes(t *testing.T) {
	p := newProject(t, numbered("old", 200, "old"))
	p.write(numbered("src", 100, "text"))
	p.sh("chmod 600 src/0/0.txt")
	trees := []string{p.snap()}
	p.sh("rm -r old")
	trees = append(trees, p.snap())
	p.must(p.Keep(trees[1]))
	p.sh("rm -r src")
	p.snap()
	before := p.storeSize()
	p.skipTime(2 * recent)
	p.assertPruned(trees, false, true)
	if after := p.storeSize(); after > before*2/3 {
		t.Errorf("the store went from %d to %d bytes", before, after)
	}
	p.sh("git --git-dir=../store fsck --strict")
	p.rewind(trees[1])
	p.equal("file", p.state(p.root)["src/0/0.txt"], "-rw------- text 0\n")
}

func TestAFirstSnapshotIsCompressedLaterOrWhenRoomIsShort(t *testing.T) {
	const rawSize = 200 * 10_000
	for _, limit := range []int64{0, rawSize / 2} {
		p := newProject(t, numbered("src", 200, strings.Repeat("text ", 2000))).another(Options{MaxBytes: limit})
		p.sparse("large", 2*maxBuffered)
		trees := []string{p.snap()}
		p.must(p.Keep(trees[0]))
		if limit == 0 {
			p.skipTime(-time.Hour)
			p.assertPruned(trees, true)
			p.equal("still raw", p.storeSize() > rawSize, true)
			p.skipTime(time.Hour + 2*rawFor)
		} else {
			p.skipTime(time.Second)
		}
		p.assertPruned(trees, true)
		p.equal("compressed", p.storeSize() < rawSize/10, true)
		p.sh("git --git-dir=../store fsck --strict")
	}
}

func TestAPackThatAPowerCutShortenedIsStoredAgain(t *testing.T) {
	p := newProject(t, numbered("src", 200, "text"))
	p.skipTime(time.Minute) // so that the stat cache vouches for every file
	tree := p.snap()
	p.must(p.Close())
	packs, _ := filepath.Glob(filepath.Join(p.storeDir, "objects", "pack", "*.pack"))
	p.must(os.Truncate(packs[0], 100))
	for _, pruneFirst := range []bool{false, true} {
		later := p.another(Options{})
		if pruneFirst {
			packs, _ = filepath.Glob(filepath.Join(p.storeDir, "objects", "pack", "*.idx"))
			p.must(os.Truncate(packs[0], 0))
			p.must(later.Prune(t.Context()))
		}
		later.skipTime(time.Minute)
		p.equal("id", later.snap(), tree)
		later.assertPruned([]string{tree}, true)
		p.must(later.Close())
		p.sh("git --git-dir=../store fsck --strict")
	}
}

func TestPruneAndStoreSizeCreateNoStore(t *testing.T) {
	p := newProject(t, nil)
	p.must(p.Prune(t.Context()))
	p.equal("size", p.storeSize(), int64(0))
	if _, err := os.Stat(filepath.Join(p.dir, "store")); err == nil {
		t.Error("there is a store")
	}
}

// copied returns a worktree that has the same files as the project, and shares its store.
func (p *project) copied(content files) *project {
	other := *p
	other.root = filepath.Join(p.dir, "worktree")
	other.write(content)
	other.Workspace = p.openAt(other.root, "store", Options{Worktree: true})
	return &other
}

func TestAWorktreeDoesNotPushOutTheProjectsNewestCheckpoint(t *testing.T) {
	p := newProject(t, nil)
	trees := []string{p.snapNoise(0), p.snapNoise(1)}
	for _, tree := range trees {
		p.skipTime(time.Minute)
		p.must(p.Keep(tree))
	}
	worktree := p.copied(files{"noise": ""})
	worktree.opts.MaxBytes = noiseSize
	worktree.skipTime(time.Hour)
	for i := byte(2); i < 4; i++ {
		trees = append(trees, worktree.snapNoise(i))
		worktree.must(worktree.Keep(trees[i]))
	}
	worktree.assertPruned(trees, false, true, false, true)
}

func TestAWorktreeLendsTheProjectNoPermissions(t *testing.T) {
	content := files{"shared": "before"}
	p := newProject(t, content)
	p.must(os.Chmod(p.path("shared"), 0o666))
	tree := p.snap()
	p.equal("id", p.copied(content).snap(), tree)
	p.write(files{"shared": "after"})
	p.rewind(tree)
	p.equal("files", p.state(p.root), files{"shared": "-rw-rw-rw- before"})
}

func TestATreeThatAWorktreeStoredAgainDoesNotVouchForTheProjectsNotes(t *testing.T) {
	content := files{"dir/private": "secret", "other": "first"}
	p := newProject(t, content)
	p.must(os.Chmod(p.path("dir/private"), 0o600))
	p.skipTime(time.Minute) // so that the stat cache vouches for every file
	tree := p.snap()
	worktree := p.copied(files{"other": "first"})
	worktree.skipTime(2 * recent)
	worktree.snap()
	worktree.must(worktree.Prune(t.Context()))
	p.equal("stored", p.Has(tree), false)
	worktree.write(content)
	p.equal("id", worktree.snap(), tree)

	p.write(files{"other": "second"})
	tree = p.snap()
	p.must(os.Remove(p.path("dir/private")))
	p.rewind(tree)
	p.equal("file", p.state(p.root)["dir/private"], "-rw------- secret")
}
