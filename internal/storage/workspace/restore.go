package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
)

// restoreTemp is the name under which a file is written before it is moved into place. Snapshots
// pass over it.
const restoreTemp = ".goalpost-restore.tmp"

// ErrStalePlan is wrapped by the error of a restore that met a file changed since its plan.
var ErrStalePlan = errors.New("changed since the rewind was planned")

// Restore carries out a plan. If any of its files is neither as planned nor already restored, it
// changes nothing. Each file is replaced in one step, so after a kill or an error the same plan can
// be run again, or a new one made towards its Target or its Now.
func (w *Workspace) Restore(ctx context.Context, plan Plan) error {
	r, err := w.beginRewind(plan.Now, plan.Target)
	if err != nil {
		return err
	}
	defer r.close()
	lock := flock.New(filepath.Join(w.storeDir, "restore.lock"))
	if _, err := lock.TryLockContext(ctx, objects.LockRetry); err != nil {
		return err
	}
	defer lock.Close()
	steps, err := r.steps(plan)
	if err != nil {
		return err
	}
	if err := r.checkAll(ctx, steps); err != nil {
		return fmt.Errorf("no file was rewound: %w", err)
	}
	if err := r.noteFolders(steps); err != nil {
		return err
	}
	clear(r.removals) // from here on, only what is really gone makes room
	for _, c := range steps {
		err := ctx.Err()
		if err == nil {
			err = r.apply(c)
		}
		if err != nil {
			return fmt.Errorf("the rewind stopped at %s: %w", c.path, err)
		}
	}
	return os.Remove(r.foldersPath())
}

// steps returns a plan's changes in the order to make them. Removals make room, so they are first.
// Ignore rules change as late as they can, so that a plan made after a kill sees the same files.
func (r *rewind) steps(plan Plan) ([]change, error) {
	wanted := setOf(slices.Concat(plan.Revert, plan.Remove, plan.Restore))
	written := setOf(plan.Restore)
	var removals, writes, rules []change
	for _, c := range r.changes {
		if !wanted[c.path] || c.from.Mode == objects.Gitlink || c.to.Mode == objects.Gitlink {
			continue
		}
		delete(wanted, c.path)
		makesRoom := false
		if c.to.Mode == 0 {
			r.willRemove(c.path)
			then, _, err := r.store.Find(r.target, c.path)
			if err != nil {
				return nil, err
			}
			makesRoom = then.Mode != 0
			for dir := parent(c.path); dir != ""; dir = parent(dir) {
				makesRoom = makesRoom || written[dir]
			}
		}
		switch {
		case base(c.path) == ignore.FileName && !makesRoom:
			rules = append(rules, c)
		case c.to.Mode == 0:
			removals = append(removals, c)
		default:
			writes = append(writes, c)
		}
	}
	if len(wanted) > 0 {
		return nil, fmt.Errorf("the plan names %q, which its snapshots cannot rewind", slices.Min(slices.Collect(maps.Keys(wanted))))
	}
	return slices.Concat(removals, writes, rules), nil
}

func (r *rewind) foldersPath() string { return r.cachePath() + ".restoring" }

// noteFolders records where temporary files may appear, after removing any that a killed restore
// left.
func (r *rewind) noteFolders(steps []change) error {
	earlier, _ := os.ReadFile(r.foldersPath())
	for temp := range strings.SplitSeq(string(earlier), "\x00") {
		if reached, _, err := r.files.Reach(temp); err == nil && reached == temp && base(temp) == restoreTemp {
			_ = r.files.Remove(temp) // if it stays, writing in that folder fails and says why
			r.files.RemoveEmptied(temp)
		}
	}
	temps := map[string]bool{}
	for _, c := range steps {
		temps[join(parent(c.path), restoreTemp)] = true
	}
	return os.WriteFile(r.foldersPath(), []byte(strings.Join(slices.Collect(maps.Keys(temps)), "\x00")), 0o600)
}

// onDisk returns the file at path as a tree would have it, reading its content anew. A folder, or
// a path that leads through a link, counts as absent.
func (r *rewind) onDisk(path string) (objects.Entry, error) {
	reached, info, err := r.files.Reach(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (reached != path || info.IsDir()) {
		return objects.Entry{}, nil
	} else if err != nil {
		return objects.Entry{}, err
	}
	e := objects.Entry{Name: base(path), Mode: objects.Gitlink}
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := r.files.Readlink(path)
		e.Mode, e.ID = objects.Symlink, objects.Sum(objects.Blob, []byte(target))
		return e, err
	case !info.Mode().IsRegular() || info.Size() > MaxFileSize:
		return e, nil
	}
	file, err := r.files.Open(path)
	if err != nil {
		return e, err
	}
	defer file.Close()
	e.Mode = gitMode(objects.Mode(info.Mode().Perm()))
	e.ID, err = objects.SumBlob(file, info.Size())
	return e, err
}

// pending reports whether a change has yet to be made. It fails if making it would lose anything.
func (r *rewind) pending(c change) (bool, error) {
	present, err := r.onDisk(c.path)
	switch {
	case err != nil || present == c.to:
		return false, err
	case c.from.Mode == 0 && r.obstacle(c.path) == "", c.from.Mode != 0 && present == c.from:
		return true, nil
	}
	return false, fmt.Errorf("%s %w", c.path, ErrStalePlan)
}

// checkAll checks the steps, and makes what they replace outlast a power cut: the store is about to
// have the only copy.
func (r *rewind) checkAll(ctx context.Context, steps []change) error {
	var checks errgroup.Group
	checks.SetLimit(1 + maxReaders)
	checks.Go(func() error { return r.syncUndo(steps) })
	errs := make([]error, len(steps))
	for i, c := range steps {
		checks.Go(func() error {
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = r.check(c)
			}
			return nil
		})
	}
	unsynced := checks.Wait()
	return cmp.Or(cmp.Or(errs...), unsynced)
}

// syncUndo syncs the present content of the steps' files, and the trees and notes that lead to it.
func (r *rewind) syncUndo(steps []change) error {
	notes, err := r.notesOf(r.now)
	if err != nil {
		return err
	}
	tops := append(notes, r.now)
	ids, reached := slices.Clone(tops), map[string]bool{"": true}
	for _, c := range steps {
		ids = append(ids, c.from.ID)
		for dir := parent(c.path); !reached[dir]; dir = parent(dir) {
			reached[dir] = true
			for _, top := range tops {
				folder, _, err := r.store.Find(top, dir)
				if err != nil {
					return err
				}
				if folder.Mode.Type() == objects.Folder {
					ids = append(ids, folder.ID)
				}
			}
		}
	}
	return r.store.Sync(slices.DeleteFunc(ids, objects.ID.IsZero))
}

// check makes sure that a change is safe, and that the store can supply it and undo it.
func (r *rewind) check(c change) error {
	_, err := r.pending(c)
	for _, e := range []objects.Entry{c.from, c.to} {
		if err == nil && e.Mode != 0 {
			_, err = r.store.Read(e.ID)
		}
	}
	return err
}

func (r *rewind) apply(c change) error {
	pending, err := r.pending(c)
	switch {
	case err != nil:
		return err
	case c.to.Mode == 0:
		if pending {
			err = r.files.Remove(c.path)
		}
		r.files.RemoveEmptied(c.path)
		return err
	case pending:
		return r.write(c)
	}
	return nil
}
