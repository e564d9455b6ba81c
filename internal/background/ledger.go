package background

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/replace"
)

// A ledger is what git cannot say about a run's files. Its paths are from the top of the working trees.
type ledger struct {
	store.Versioned
	// Ignored has the worktree's ignored files as the run began with them, but for disposable ones.
	Ignored map[string]stamp `json:"ignored,omitempty"`
	// Known has the contents of an ignored file that the run has had: its first, if that is source,
	// and those that were applied.
	Known map[string][]content `json:"known,omitempty"`
	// Replaced has what each file of the checkout was before each apply that changed it.
	Replaced map[string][]content `json:"replaced,omitempty"`
}

func (rs Runs) ledgerPath(run *Run) string { return filepath.Join(rs.dir(run.ID), "files.json") }

func (rs Runs) loadLedger(run *Run) (*ledger, error) {
	l := &ledger{Ignored: map[string]stamp{}, Known: map[string][]content{}, Replaced: map[string][]content{}}
	err := store.ReadJSON(rs.ledgerPath(run), l)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return l, err
}

func (rs Runs) saveLedger(run *Run, l *ledger) error {
	l.Version = store.Version
	return store.WriteJSON(rs.ledgerPath(run), l)
}

// Prepared notes a run's ignored files once its set-up is done. What becomes of them afterwards is its work.
// The notice names what the worktree lacks of the checkout's.
func (rs Runs) Prepared(ctx context.Context, run *Run) (notice string, err error) {
	lacking := slices.DeleteFunc(slices.Clone(run.TooLarge), func(name string) bool { return exists(filepath.Join(run.Worktree, name)) })
	if len(lacking) > 0 {
		notice = "These ignored files are too large to copy, so the run lacks them unless [background] setup provides them: " + someOf(lacking)
	}
	l, err := rs.loadLedger(run)
	if err != nil {
		return notice, err
	}
	r := rs.open(run)
	defer r.close()
	names, err := r.worktree().Ignored(ctx)
	if err != nil || len(names) == 0 {
		return notice, err
	}
	for _, file := range workspace.Irreplaceable(run.Worktree, names) {
		path := filepath.Join(run.Worktree, file.Path)
		if l.Ignored[file.Path] = stampOf(path); isSource(path) {
			l.Known[file.Path] = []content{contentOf(path)}
		}
	}
	return notice, rs.saveLedger(run, l)
}

func (l *ledger) undone(run *Run) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.Replaced)), func(name string) bool {
		path := filepath.Join(run.Checkout, name)
		size := content(fmt.Sprint(stampOf(path).Size, " "))
		// Most files differ in size, and so need not be read.
		mayMatch := slices.ContainsFunc(l.Replaced[name], func(old content) bool { return strings.HasPrefix(string(old), string(size)) })
		return !mayMatch || !slices.Contains(l.Replaced[name], contentOf(path))
	})
}

// swapInLedger notes what an apply replaces before it does so, as it may be killed.
func (rs Runs) swapInLedger(run *Run, l *ledger, names []string, swap func() error) error {
	before := *l
	l.Replaced = maps.Clone(l.Replaced)
	for _, name := range names {
		l.Replaced[name] = append(slices.Clip(l.Replaced[name]), contentOf(filepath.Join(run.Checkout, name)))
	}
	if err := rs.saveLedger(run, l); err != nil {
		return fmt.Errorf("run %s could not be applied, so nothing was changed: %w", run.ID, err)
	}
	err := swap()
	if err != nil {
		_ = rs.saveLedger(run, &before) // at worst the run takes --force to remove
	}
	return err
}

// settle notes what an apply has left in the checkout. Ignored are the ignored files that it brought.
func (l *ledger) settle(run *Run, names []string, ignored map[string]stamp) {
	for _, name := range names {
		now := contentOf(filepath.Join(run.Checkout, name))
		l.Replaced[name] = slices.DeleteFunc(l.Replaced[name], func(old content) bool { return old == now })
		if _, brought := ignored[name]; brought {
			l.Known[name] = append(l.Known[name], now)
		}
	}
}

// A content is a file's size, kind, run bit and digest.
type content string

const noContent content = "0 none"

type stamp = replace.Stamp

func stampOf(path string) stamp { return replace.StampOf(os.Lstat(path)) }

// contentOf gives a file that cannot be read a content that no readable one has.
func contentOf(path string) content {
	stamp, sum := stampOf(path), sha256.New()
	var err error
	switch {
	case !stamp.Exists():
		return noContent
	case stamp.Mode.IsRegular():
		var file *os.File
		if file, err = os.Open(path); err == nil {
			_, err = io.Copy(sum, file)
			_ = file.Close()
		}
	default:
		var target string
		target, err = os.Readlink(path)
		sum.Write([]byte(target))
	}
	if err != nil {
		return content(fmt.Sprint(stamp.Size, " ", err))
	}
	return content(fmt.Sprintf("%d %o %x", stamp.Size, uint32(stamp.Mode&(fs.ModeType|0o100)), sum.Sum(nil)[:16]))
}

// maxSource is the size of the largest ignored file that counts as source rather than data.
const maxSource = 1 << 20

// isSource reports whether a file is a link or a small text. Any other is data, which running the
// project changes in passing.
func isSource(path string) bool {
	stamp := stampOf(path)
	if !stamp.Mode.IsRegular() || !stamp.Exists() || stamp.Size > maxSource {
		return stamp.Mode.Type() == fs.ModeSymlink
	}
	data, err := os.ReadFile(path)
	return err == nil && bytes.IndexByte(data, 0) < 0
}
