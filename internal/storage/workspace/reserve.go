package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// MaxReserveSize is how many bytes of ignored files a reserve holds.
const MaxReserveSize = 200 << 20

// An allowance is the room for one kind of ignored files.
type allowance struct {
	names          int
	bytes, perFile int64
}

// allowances are by whether the files are doubtful. Those get little, since a turn's first change
// waits for them, and they take no room from the others.
var allowances = map[bool]allowance{
	false: {MaxReserveNames, MaxReserveSize, MaxFileSize},
	true:  {2000, 20 << 20, 5 << 20},
}

// Reserve stores the ignored files that cannot be made again, as of the latest snapshot, in a tree of
// their own. It returns its id, or "" if there are none. They may be secret, so the id is for Keep,
// LeftOut and Join alone.
func (w *Workspace) Reserve(ctx context.Context) (string, error) {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	id, err := w.reserve(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot keep the ignored files of %s: %w", w.root, err)
	}
	return id, nil
}

func (w *Workspace) reserve(ctx context.Context) (string, error) {
	if err := w.resurvey(ctx, true); err != nil || w.survey.id.IsZero() {
		return "", err
	}
	release, err := w.share(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	cachePath, files := w.cacheOf(w.root+reserveCache), w.survey.all()
	cache := w.loadCache(cachePath)
	s := w.newScan(ctx, cache.id.IsZero())
	defer s.batch.Abandon()
	defer s.fail(nil)
	top, fitting, doubtful := &entry{state: held, sub: new(folder)}, fit(files), map[string]bool{}
	for _, file := range files {
		doubtful[file.path] = file.doubtful
		e := top.place(file.path)
		switch known := cache.at(file.path); {
		case !fitting[file.path]:
			e.leaveOut(file.info)
		case known != nil && known.state == held && known.stamp.Vouches(file.info.Stamp(s.start)):
			*e = *known
		default:
			s.storeFound(e, file)
		}
	}
	top.notePermissions(w.root)
	seen := sighting{reserve: true, worktree: w.opts.Worktree}
	if err := cmp.Or(context.Cause(s.ctx), top.storeAll(s.batch)); err != nil {
		return "", err
	}
	seen.notes = top.sub.notes
	// Large output is in most projects, so it is named only by a rewind that misses it.
	leftOut := slices.DeleteFunc(top.sub.leftOut(), func(e objects.Entry) bool { return doubtful[e.Name] })
	if seen.leftOut, err = storeLeftOut(s.batch, leftOut); err != nil {
		return "", err
	}
	if err := s.batch.Commit(); err != nil {
		return "", err
	}
	if err := w.record(top.id, seen); err != nil {
		return "", err
	}
	if s.read.Load() > 0 {
		w.writeCache(cachePath, top)
	}
	return top.id.String(), nil
}

// fit chooses the files that a reserve holds: the smallest, as far as there is room.
func fit(files []found) map[string]bool {
	fitting, used := map[string]bool{}, map[bool]int64{}
	bySize := func(a, b found) int { return cmp.Compare(a.info.Size, b.info.Size) }
	for _, file := range slices.SortedStableFunc(slices.Values(files), bySize) {
		room := allowances[file.doubtful]
		if file.info.Mode.Type() != objects.Folder && file.info.Size <= min(room.bytes-used[file.doubtful], room.perFile) {
			fitting[file.path] = true
			used[file.doubtful] += file.info.Size
		}
	}
	return fitting
}

func (s *scan) storeFound(e *entry, file found) {
	dir, err := disk.OpenFolder(filepath.Join(s.root, parent(file.path)))
	if err != nil {
		s.unreadable(e, file.info, err)
		return
	}
	defer dir.Close()
	s.storeFile(dir, e, file.info)
}

// at returns the entry at a path beneath the folder e, or nil.
func (e *entry) at(path string) *entry {
	for name := range strings.SplitSeq(path, "/") {
		if e == nil || e.sub == nil {
			return nil
		}
		e = e.sub.find(name)
	}
	return e
}

// notePermissions gives the folders beneath e, which is at dir, the permissions that they have on the disk.
func (e *entry) notePermissions(dir string) {
	for i := range e.sub.entries {
		if child := &e.sub.entries[i]; child.sub != nil {
			if info, err := os.Lstat(filepath.Join(dir, child.name)); err == nil {
				child.mode = objects.Folder | objects.Mode(info.Mode().Perm())
			}
			child.notePermissions(filepath.Join(dir, child.name))
		}
	}
}

// Join stores the tree that has both a snapshot's files and its reserve's, which is what a rewind
// compares. Its id is as secret as the reserve's.
func (w *Workspace) Join(tree, reserve string) (string, error) {
	if reserve == "" {
		return tree, nil
	}
	done, err := w.takeTurn(context.Background())
	if err != nil {
		return "", err
	}
	defer done()
	ids, release, err := w.open(tree, reserve)
	if err != nil {
		return "", err
	}
	defer release()
	batch := w.store.Begin()
	defer batch.Abandon()
	notes, err1 := w.notesOf(ids[0])
	more, err2 := w.notesOf(ids[1])
	joined, err3 := w.overlay(batch, objects.Tree, ids[0], ids[1])
	if err := cmp.Or(err1, err2, err3); err != nil {
		return "", err
	}
	var sightings []sighting
	for _, under := range notes {
		for _, over := range more {
			both, err := w.overlay(batch, objects.Blob, under, over)
			if err != nil {
				return "", err
			}
			sightings = append(sightings, sighting{notes: both, reserve: true, worktree: w.opts.Worktree})
		}
	}
	err = batch.Commit()
	for _, seen := range sightings {
		err = cmp.Or(err, w.record(joined, seen))
	}
	return joined.String(), cmp.Or(err, w.recordUnseen(joined))
}

// overlay merges two trees, or two sets of notes. Where both have a name, over's counts.
func (t *Trees) overlay(batch *objects.Batch, kind plumbing.ObjectType, under, over objects.ID) (objects.ID, error) {
	if under.IsZero() || over.IsZero() {
		return cmp.Or(under, over), nil
	}
	below, err1 := t.store.Entries(under)
	above, err2 := t.store.Entries(over)
	err := cmp.Or(err1, err2)
	entries := map[string]objects.Entry{}
	for _, e := range slices.Concat(below, above) {
		if other := entries[e.Name]; err == nil && other.Mode.Type() == objects.Folder && e.Mode.Type() == objects.Folder {
			e.ID, err = t.overlay(batch, kind, other.ID, e.ID)
		}
		entries[e.Name] = e
	}
	if err != nil {
		return objects.ID{}, err
	}
	return batch.Put(kind, objects.EncodeTree(slices.Collect(maps.Values(entries))))
}

// IgnoredIn returns the name under which a snapshot saw a path as ignored: the path itself or a folder
// above it. It returns "" if it did not.
func (t *Trees) IgnoredIn(tree, path string) string {
	all, _ := t.notesOf(plumbing.NewHash(tree)) // with no notes, nothing is known to be ignored
	for _, notes := range all {
		reached := ""
		for name := range strings.SplitSeq(path, "/") {
			note, _, _ := t.store.Find(notes, name)
			if reached, notes = join(reached, name), note.ID; note.Mode == objects.Gitlink {
				return reached
			}
		}
	}
	return ""
}

// Matches reports whether a file is on the disk as a tree has it, or absent from both.
func (w *Workspace) Matches(tree, path string) bool {
	r, err := w.beginRewind(tree, tree)
	if err != nil {
		return false
	}
	defer r.close()
	found, _, err1 := w.store.Find(r.target, path)
	stored, _ := fileOrTree(found)
	present, err2 := r.onDisk(path)
	return err1 == nil && err2 == nil && present == stored
}
