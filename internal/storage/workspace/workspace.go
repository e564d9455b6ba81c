// Package workspace gives a working tree a content id, stores its files under that id, and
// compares and restores stored trees.
//
// The id is a git tree id. A file too large or unreadable is in the tree as a gitlink that sums
// up its metadata, so its edits change the id. What a restore needs and a git tree cannot say
// (permissions, empty folders, names that were ignored) is in a second tree, the notes, which
// has no part in the id.
//
// Ignored files that cannot be made again have no part in the id either. A survey is a tree of their
// metadata, cheap enough for every step, and a reserve a tree of their content, for checkpoints.
//
// Nothing here writes to a .git, and only Restore writes to the working tree.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// MaxFileSize is the size of the largest file that a snapshot holds.
const MaxFileSize = 20 << 20

// ErrClosed is the error of a snapshot that is asked for, or cut short, after Close.
var ErrClosed = errors.New("the workspace is closed")

// Options are a workspace's settings.
type Options struct {
	// Exclude lists absolute paths that snapshots never enter. The store is always excluded.
	Exclude []string
	// Worktree is true if root is a copy of the project whose store it shares.
	Worktree bool
	// NoWatch makes every snapshot a full scan.
	NoWatch bool
	// MaxAge and MaxBytes bound the store; see Prune. 0 means no limit.
	MaxAge   time.Duration
	MaxBytes int64
	// Getenv locates the user's git settings. The default is os.Getenv.
	Getenv func(string) string
}

// Trees are the stored trees. Using them needs no working tree and never waits for a snapshot. They
// are safe for concurrent use, and several processes may share them.
type Trees struct {
	storeDir string
	opts     Options
	store    *objects.Store
	now      func() time.Time
}

// A Workspace is a working tree and its store. It is safe for concurrent use.
type Workspace struct {
	Trees
	pace
	root       string
	excluded   map[string]bool // paths relative to root
	dependable bool            // see disk.Dependable
	maxRead    int64           // how many bytes one snapshot may read; 0 for no limit

	alive context.Context // ends at Close
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup

	listeners listeners

	// turn is a lock that can be waited for under a context. It guards the fields below.
	turn    chan struct{}
	top     *entry // the stat cache; nil before the first snapshot and after a failed one
	unsaved int    // files read since the cache was saved
	repos   repositories
	survey  survey
	watcher *watcher
	noWatch bool
	seen    map[objects.ID]time.Time // when this process last marked each tree as seen
}

// Open prepares to snapshot root into storeDir. It scans and writes nothing.
func Open(root, storeDir string, opts Options) (*Workspace, error) {
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	root, storeDir = realPath(root), realPath(storeDir)
	if info, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot open the project: %w. If it was moved, move it back: goals and checkpoints belong to its path", err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("the project %s is not a folder", root)
	}
	home := cmp.Or(opts.Getenv("HOME"), opts.Getenv("USERPROFILE"))
	if root == filepath.Dir(root) || home != "" && shell.Within(realPath(home), root) {
		return nil, fmt.Errorf("%s is a home or root folder, too much to checkpoint; start in a project's folder", root)
	}
	w := &Workspace{
		Trees: Trees{storeDir: storeDir, opts: opts, store: objects.New(storeDir), now: time.Now},
		root:  root, excluded: map[string]bool{}, dependable: disk.Dependable(root),
		turn: make(chan struct{}, 1), seen: map[objects.ID]time.Time{},
		repos: repositories{root: root, getenv: opts.Getenv},
	}
	// Only inotify watches a folder without a descriptor for each file, and in one order.
	w.noWatch = opts.NoWatch || runtime.GOOS != "linux" || !w.dependable
	if opts.MaxBytes > 0 {
		w.maxRead = max(2*opts.MaxBytes, leastMaxRead)
	}
	w.listeners.wake = make(chan struct{}, 1)
	for _, path := range append([]string{storeDir}, opts.Exclude...) {
		if path = realPath(path); shell.Within(path, root) {
			w.excluded[strings.TrimPrefix(filepath.ToSlash(path[len(root):]), "/")] = true
		}
	}
	if _, err := w.checkFormat(); err != nil {
		return nil, err
	}
	w.alive, w.stop = context.WithCancelCause(context.Background())
	return w, nil
}

func (w *Workspace) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case w.turn <- struct{}{}:
		return func() { <-w.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Close stops any snapshot under way and the watcher, and saves the stat cache.
func (w *Workspace) Close() error {
	w.listeners.mu.Lock() // no task starts after this
	w.stop(ErrClosed)
	w.listeners.mu.Unlock()
	w.tasks.Wait()
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	w.giveUpWatching()
	if w.top != nil && w.unsaved > 0 {
		w.saveCache()
	}
	w.top = nil
	return nil
}
