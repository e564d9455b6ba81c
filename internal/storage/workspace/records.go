package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"goalpost/internal/storage/workspace/objects"
)

// Beside its objects, a store has a record for each tree. A record is written after the tree's
// objects and removed before them, so a tree with a record is whole.
const (
	// treesDir has a file for each tree, which lists its sightings and is dated when it was last seen.
	treesDir = "trees"
	// keptDir has an empty file for each checkpoint, dated when it was taken.
	keptDir = "kept"
	// pinsDir has a file for each pinned set, which lists its trees.
	pinsDir = "pins"

	formatFile    = "format"
	formatLine    = "goalpost checkpoints %d\n"
	formatVersion = 1
)

// ErrNotStored is wrapped by errors about a tree that was pruned or never stored.
var ErrNotStored = errors.New("its files are not in the checkpoint store; they may have been pruned")

// checkFormat refuses a store that this version cannot read.
func (t *Trees) checkFormat() (exists bool, err error) {
	data, err := os.ReadFile(filepath.Join(t.storeDir, formatFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot read the checkpoint store: %w", err)
	}
	var version int
	if _, err := fmt.Sscanf(string(data), formatLine, &version); err != nil {
		return true, fmt.Errorf("%s is not a checkpoint store: its %s file reads %.40q", t.storeDir, formatFile, data)
	}
	if version > formatVersion {
		return true, fmt.Errorf("the checkpoint store %s has format %d and this Goalpost reads %d; upgrade Goalpost",
			t.storeDir, version, formatVersion)
	}
	return true, nil
}

// share holds off pruning until release is called. It creates the store if there is none.
func (t *Trees) share(ctx context.Context) (release func(), err error) {
	exists, err := t.checkFormat()
	if err != nil {
		return nil, err
	}
	if !exists {
		for _, dir := range []string{treesDir, keptDir, pinsDir, cachesDir, "objects", "refs"} {
			if err := os.MkdirAll(filepath.Join(t.storeDir, dir), 0o700); err != nil {
				return nil, err
			}
		}
	}
	if release, err = t.store.Share(ctx); err != nil || exists {
		return release, err
	}
	// HEAD and config let git read the store, and forbid it to collect what looks like garbage.
	err = errors.Join(
		t.store.WriteFile("HEAD", "ref: refs/heads/none\n"),
		t.store.WriteFile("config", "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\npreciousObjects = true\n"),
		t.notePruned(0), // so that the first snapshot is not followed by a walk over all of it
		t.store.WriteFile(formatFile, fmt.Sprintf(formatLine, formatVersion)))
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// open shares the store and resolves the ids of trees that must be in it.
func (t *Trees) open(trees ...string) (ids []objects.ID, release func(), err error) {
	if release, err = t.share(context.Background()); err != nil {
		return nil, nil, err
	}
	for _, tree := range trees {
		if !t.Has(tree) {
			release()
			return nil, nil, fmt.Errorf("snapshot %.40q: %w", tree, ErrNotStored)
		}
		ids = append(ids, plumbing.NewHash(tree))
	}
	return ids, release, nil
}

func (t *Trees) recordPath(dir string, tree objects.ID) string {
	return filepath.Join(t.storeDir, dir, tree.String())
}

// Has reports whether a tree is stored.
func (t *Trees) Has(tree string) bool {
	if !plumbing.IsHash(tree) {
		return false
	}
	_, err := os.Stat(t.recordPath(treesDir, plumbing.NewHash(tree)))
	return err == nil
}

// touch marks a tree as seen now. It fails if the tree is not stored.
func (w *Workspace) touch(tree objects.ID) error {
	now := w.now()
	w.seen[tree] = now
	return os.Chtimes(w.recordPath(treesDir, tree), now, now)
}

// A sighting is what a snapshot saw beside its tree. Either id is zero if there was nothing.
type sighting struct {
	notes, leftOut objects.ID
	reserve        bool // it has ignored files
	worktree       bool // see Options.Worktree
}

// The marks that end the line of a sighting, in this order.
const reserveMark, worktreeMark = " reserve", " worktree"

// record declares a tree stored. The same tree may be seen with several notes.
func (w *Workspace) record(tree objects.ID, seen sighting) error {
	if !w.hasNotes(tree, seen.notes) {
		line := fmt.Sprint(seen.notes, " ", seen.leftOut)
		if seen.reserve {
			line += reserveMark
		}
		if seen.worktree {
			line += worktreeMark
		}
		if err := w.appendRecord(tree, line+"\n"); err != nil {
			return err
		}
	}
	return w.touch(tree)
}

// recordUnseen declares a tree stored without a sighting.
func (w *Workspace) recordUnseen(tree objects.ID) error {
	return cmp.Or(w.appendRecord(tree, ""), w.touch(tree))
}

// appendRecord adds to a tree's record, which it makes if need be.
func (t *Trees) appendRecord(tree objects.ID, text string) error {
	file, err := os.OpenFile(t.recordPath(treesDir, tree), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// sightings reads a tree's record. There are none if it was cut short.
func (t *Trees) sightings(tree objects.ID) (all []sighting, err error) {
	data, err := os.ReadFile(t.recordPath(treesDir, tree))
	for line := range strings.Lines(string(data)) {
		line, worktree := strings.CutSuffix(strings.TrimSpace(line), worktreeMark)
		line, reserve := strings.CutSuffix(line, reserveMark)
		if notes, leftOut, _ := strings.Cut(line, " "); plumbing.IsHash(notes) && plumbing.IsHash(leftOut) {
			all = append(all, sighting{plumbing.NewHash(notes), plumbing.NewHash(leftOut), reserve, worktree})
		}
	}
	return all, err
}

// notesOf returns each of the notes that a tree was seen with. The project's and its worktrees' are
// kept apart, since git gives the same files other permissions.
func (t *Trees) notesOf(tree objects.ID) (notes []objects.ID, err error) {
	all, err := t.sightings(tree)
	for _, seen := range all {
		if seen.worktree == t.opts.Worktree {
			notes = append(notes, seen.notes)
		}
	}
	return notes, err
}

func (t *Trees) hasNotes(tree, notes objects.ID) bool {
	all, _ := t.notesOf(tree)
	return slices.Contains(all, notes)
}

// readIDs returns all the ids in a record.
func readIDs(path string) (ids []objects.ID, err error) {
	data, err := os.ReadFile(path)
	for line := range strings.FieldsSeq(string(data)) {
		if plumbing.IsHash(line) {
			ids = append(ids, plumbing.NewHash(line))
		}
	}
	return ids, err
}

// Keep makes trees checkpoints, which stay until they are pruned for age or size. It passes over "".
func (t *Trees) Keep(trees ...string) error {
	ids, release, err := t.open(slices.DeleteFunc(slices.Clone(trees), func(tree string) bool { return tree == "" })...)
	if err != nil {
		return err
	}
	defer release()
	for _, id := range ids {
		path, now := t.recordPath(keptDir, id), t.now()
		if err := cmp.Or(os.WriteFile(path, nil, 0o600), os.Chtimes(path, now, now)); err != nil {
			return err
		}
	}
	return nil
}

// Pin replaces the named set of trees that are never pruned. With no trees it removes the set.
func (t *Trees) Pin(name string, trees ...string) error {
	_, release, err := t.open(trees...)
	if err != nil {
		return err
	}
	defer release()
	file := pinsDir + "/" + objects.Sum(objects.Blob, []byte(name)).String()
	if len(trees) == 0 {
		return os.RemoveAll(filepath.Join(t.storeDir, file))
	}
	return t.store.WriteFile(file, strings.Join(trees, "\n")+"\n")
}

// StoreSize returns the bytes in a store's files: 0 if there is no store.
func StoreSize(storeDir string) (size int64, err error) {
	err = filepath.WalkDir(storeDir, func(_ string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			var info fs.FileInfo
			if info, err = file.Info(); err == nil {
				size += info.Size()
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return size, err
}
