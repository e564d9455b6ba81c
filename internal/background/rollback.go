package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"goalpost/internal/storage/store"
)

// takeBack reverses a step as far as it was made, unless the user has since written or deleted the
// file, or put something in its way.
func (w *swap) takeBack(i int) error {
	s, name := w.Steps[i], string(w.Steps[i].Path)
	switch present := w.stamp(name); {
	case present.exists() && present != s.New, w.belowFile(name):
	case w.stamp(w.oldFile(i)).exists():
		deleted := !present.exists() && s.New.exists() && !w.stamp(w.newFile(s)).exists()
		if !deleted && !w.holdsFiles(name) {
			return w.move(w.oldFile(i), name)
		}
	case !s.Old.exists():
		if present.exists() {
			if err := w.checkout.Remove(name); err != nil {
				return err
			}
		}
		w.removeEmptied(name)
	}
	return nil
}

// belowFile reports whether a file or link has the place of a folder above a path.
func (w *swap) belowFile(name string) bool {
	dir := path.Dir(name)
	return dir != "." && (w.belowFile(dir) || w.stamp(dir).exists())
}

// holdsFiles reports whether there is a folder at a path, with any file beneath it.
func (w *swap) holdsFiles(dir string) bool {
	if w.stamp(dir).exists() {
		return false
	}
	entries, _ := os.ReadDir(filepath.Join(w.checkout.Name(), dir)) // what is not seen fails the rename
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !entry.IsDir() || w.holdsFiles(path.Join(dir, entry.Name()))
	})
}

// rollBack undoes the checkout's unfinished swap, if it has one, and removes any stage of this run's.
func (rs Runs) rollBack(ctx context.Context, run *Run) error {
	checkout, err := os.OpenRoot(run.Checkout)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer checkout.Close()
	stored := &swap{checkout: checkout}
	if err := store.ReadJSON(rs.swapPath(run), stored); err == nil {
		if err := stored.undo(rs.committedSince(ctx, run, stored.Head)); err != nil {
			return fmt.Errorf("cannot roll back the unfinished apply of run %s, whose replaced files are in %s: %w", stored.RunID, filepath.Join(run.Checkout, stored.stage("old")), err)
		}
		if err := errors.Join(os.Remove(rs.swapPath(run)), stored.removeStage()); err != nil {
			return err
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("an apply was cut short and cannot be rolled back, so check your files and delete its record: %w", err)
	}
	return (&swap{RunID: run.ID, checkout: checkout}).removeStage()
}

// committedSince returns the paths at which the checkout's HEAD differs from an earlier one. If git
// cannot tell, there are none, so that a broken repository does not keep the old files in the stage.
func (rs Runs) committedSince(ctx context.Context, run *Run, head string) map[string]bool {
	r, err := rs.open(run)
	if err != nil {
		return nil
	}
	defer r.close()
	changes, _ := r.checkout().diff(context.WithoutCancel(ctx), "diff-tree", head, "HEAD", "--")
	paths := map[string]bool{}
	for _, change := range changes {
		paths[change.path] = true
	}
	return paths
}

func (w *swap) undo(committed map[string]bool) error {
	if _, err := w.checkout.Lstat(w.stage("old")); errors.Is(err, fs.ErrNotExist) {
		return nil // after `git clean -x`, the new files may hold all that is left of the old
	}
	for i, s := range slices.Backward(w.Steps) {
		if committed[string(s.Path)] {
			continue
		}
		if err := w.takeBack(i); err != nil {
			return err
		}
	}
	return nil
}

// HalfApplied reports whether an apply of the run was killed, and has not been rolled back yet.
func (rs Runs) HalfApplied(run *Run) bool {
	var stored swap
	return store.ReadJSON(rs.swapPath(run), &stored) == nil && stored.RunID == run.ID && !held(rs.checkoutLock(run))
}
