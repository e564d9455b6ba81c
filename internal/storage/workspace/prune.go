package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"goalpost/internal/storage/workspace/objects"
)

const (
	// recent is how long a tree that is no checkpoint stays, since some process may be using it.
	recent = 24 * time.Hour
	// ownRecent takes its place for this process's own trees when the store is too large.
	ownRecent = time.Hour
	// pruneEvery is how often a store within its size is pruned for age.
	pruneEvery = 6 * time.Hour
	// rawFor is how long a first snapshot stays uncompressed, so that the work which waited for it
	// has the processors.
	rawFor = time.Minute
	// prunedFile is dated at the last prune, and holds the size that it left.
	prunedFile = "pruned"
)

// A claim is the reason why a tree is stored. The strongest comes first.
type claim int

const (
	needed        claim = iota // pinned, in use, or a newest checkpoint: stays at any size
	newCheckpoint              // recent
	ownSnapshot                // recent, and last seen by this process
	oldCheckpoint
	expired
)

type storedTree struct {
	id    objects.ID
	claim claim
	time  time.Time
}

// Prune frees the trees that nothing needs. Checkpoints go when they are older than MaxAge, and
// the oldest first while the store is over MaxBytes. Other trees go after a day, or after an hour
// if the store is too large and this process was the last to see them. Pinned trees, the present
// tree and the newest checkpoints within MaxAge stay even if they exceed MaxBytes.
//
// It first compresses what first snapshots have left raw, which holds up no snapshot. Beyond that it
// returns quickly, unless the store is too large, is damaged or has not been pruned for some hours.
// Then snapshots wait for it.
func (w *Workspace) Prune(ctx context.Context) error {
	if exists, err := w.checkFormat(); err != nil || !exists {
		return err
	}
	size, err := w.compress(ctx, w.now().Add(-rawFor))
	if err == nil && w.tooLarge(size) {
		size, err = w.compress(ctx, w.now()) // no checkpoint goes for room that this would free
	}
	if err == nil && w.pruneDue(size) {
		err = w.prune(ctx, w.tooLarge(size))
	}
	if err != nil {
		return fmt.Errorf("cannot prune checkpoints: %w", err)
	}
	return nil
}

// compress returns the store's size afterwards.
func (t *Trees) compress(ctx context.Context, writtenBefore time.Time) (size int64, err error) {
	if err := t.store.Compress(ctx, writtenBefore); err != nil {
		return 0, err
	}
	return StoreSize(t.storeDir)
}

func (t *Trees) tooLarge(size int64) bool { return t.opts.MaxBytes > 0 && size > t.opts.MaxBytes }

func (t *Trees) pruneDue(size int64) bool {
	path := filepath.Join(t.storeDir, prunedFile)
	info, err := os.Stat(path)
	if err != nil || t.now().Sub(info.ModTime()).Abs() > pruneEvery || t.store.Damaged() {
		return true
	}
	text, _ := os.ReadFile(path)
	left, _ := strconv.ParseInt(string(text), 10, 64)
	// A store that could not be brought within its size must grow before it is tried again.
	return t.tooLarge(size) && size > left+t.opts.MaxBytes/20
}

func (w *Workspace) prune(ctx context.Context, tooLarge bool) error {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	release, err := w.store.Own(ctx)
	if err != nil {
		return err
	}
	defer release()
	trees, err := w.storedTrees()
	if err != nil {
		return err
	}
	census, err := w.store.Census()
	if err != nil {
		return err
	}
	limit, full := int64(math.MaxInt64), false
	for i, tree := range trees {
		if tooLarge && tree.claim != needed && (i == 0 || trees[i-1].claim == needed) {
			// Aim below the bound so as not to be back at once, but leave checkpoints some room.
			limit = max(w.opts.MaxBytes/10*8, census.Marked+w.opts.MaxBytes/10)
		}
		if !full && tree.claim != expired {
			beside, err := readIDs(w.recordPath(treesDir, tree.id))
			if err != nil {
				return err
			}
			fits, err := census.Mark(ctx, limit, append(beside, tree.id)...)
			if err != nil {
				return err
			}
			if full = !fits; fits {
				continue
			}
		}
		delete(w.seen, tree.id)
		if err := errors.Join(os.RemoveAll(w.recordPath(keptDir, tree.id)), os.Remove(w.recordPath(treesDir, tree.id))); err != nil {
			return err
		}
	}
	if err := w.removeSpentCaches(w.cachePath()); err != nil {
		return err
	}
	if err := census.Sweep(ctx, tooLarge); err != nil {
		return err
	}
	size, err := StoreSize(w.storeDir)
	return errors.Join(err, w.notePruned(size))
}

func (t *Trees) notePruned(size int64) error {
	return errors.Join(t.store.WriteFile(prunedFile, strconv.FormatInt(size, 10)),
		os.Chtimes(filepath.Join(t.storeDir, prunedFile), t.now(), t.now()))
}

// storedTrees lists the trees, strongest claim first and then newest first.
func (w *Workspace) storedTrees() ([]storedTree, error) {
	seen, err1 := w.dates(treesDir)
	kept, err2 := w.dates(keptDir)
	pins, err3 := w.dates(pinsDir)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	var pinned []objects.ID
	for pin := range pins {
		ids, err := readIDs(w.recordPath(pinsDir, pin))
		if err != nil {
			return nil, err
		}
		pinned = append(pinned, ids...)
	}
	maps.DeleteFunc(kept, func(_ objects.ID, taken time.Time) bool {
		return w.opts.MaxAge > 0 && w.now().Sub(taken) > w.opts.MaxAge
	})
	pinned = append(pinned, w.newestCheckpoints(kept)...)
	var trees []storedTree
	for id, lastSeen := range seen {
		taken, isKept := kept[id]
		age := w.now().Sub(lastSeen)
		own := lastSeen.Sub(w.seen[id]).Abs() < time.Millisecond
		tree := storedTree{id, expired, cmp.Or(taken, lastSeen)}
		switch {
		case slices.Contains(pinned, id), w.top != nil && id == w.top.id:
			tree.claim = needed
		case isKept && age < recent:
			tree.claim = newCheckpoint
		case isKept:
			tree.claim = oldCheckpoint
		case age < ownRecent, age < recent && !own:
			tree.claim = needed
		case age < recent:
			tree.claim = ownSnapshot
		}
		trees = append(trees, tree)
	}
	slices.SortFunc(trees, func(a, b storedTree) int { return cmp.Or(cmp.Compare(a.claim, b.claim), b.time.Compare(a.time)) })
	return trees, nil
}

// newestCheckpoints returns the project's newest and its worktrees', so that runs cannot push out
// the last copy of the user's own files. Each has its newest reserve beside it.
func (t *Trees) newestCheckpoints(kept map[objects.ID]time.Time) []objects.ID {
	newest := map[[2]bool]objects.ID{}
	for id, taken := range kept {
		all, _ := t.sightings(id) // a tree with no record is not stored
		for _, seen := range all {
			if kind := [2]bool{seen.worktree, seen.reserve}; taken.After(kept[newest[kind]]) {
				newest[kind] = id
			}
		}
	}
	return slices.Collect(maps.Values(newest))
}

// dates returns the time of each file in one of the store's folders of records.
func (t *Trees) dates(dir string) (map[objects.ID]time.Time, error) {
	files, err := os.ReadDir(filepath.Join(t.storeDir, dir))
	dates := map[objects.ID]time.Time{}
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return nil, err
		}
		if plumbing.IsHash(file.Name()) {
			dates[plumbing.NewHash(file.Name())] = info.ModTime()
		}
	}
	return dates, err
}

// removeSpentCaches removes the stat caches that other roots, such as finished worktrees, have left.
// If a pack is damaged they all go, since they vouch for what was in it.
func (t *Trees) removeSpentCaches(own string) error {
	caches, err := t.dates(cachesDir)
	for id, saved := range caches {
		if path := t.recordPath(cachesDir, id); t.store.Damaged() || path != own && t.now().Sub(saved) > 7*recent {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
