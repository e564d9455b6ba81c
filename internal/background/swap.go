package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/storage/git"
	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace/replace"
)

// swap is the record of an apply's writes. For as long as it is stored it is unfinished, and whoever
// next locks the checkout rolls it back.
type swap struct {
	store.Versioned
	RunID string `json:"runId"`
	// Head is the checkout's commit at the start, which tells what the user has committed since.
	Head string `json:"head"`
	replace.Swap
}

const stagePrefix = ".goalpost-apply-"

// openSwap returns an empty swap, whose tree the caller must close.
func openSwap(run *Run) (w *swap, err error) {
	w = &swap{RunID: run.ID}
	w.Version, w.Stage = store.Version, stagePrefix+run.ID
	w.Tree.Root, err = os.OpenRoot(run.Checkout)
	return w, err
}

func (rs Runs) swapPath(run *Run) string {
	return filepath.Join(rs.Home.ProjectDir(run.Checkout), "apply.json")
}

// swapIn makes a merge's changes. The caller has locked the checkout.
func (rs Runs) swapIn(ctx context.Context, run *Run, m *merge) error {
	w, err := openSwap(run)
	if err != nil {
		return err
	}
	defer w.Tree.Close()
	err = w.stageMerged(ctx, m)
	for _, name := range slices.Sorted(maps.Keys(m.ignored)) {
		if err == nil {
			err = w.stageCopy(run.Worktree, name, m.ignored[name])
		}
	}
	if err == nil {
		err = store.WriteJSON(rs.swapPath(run), w)
	}
	for i := 0; i < len(w.Steps) && err == nil; i++ {
		err = w.Take(i)
	}
	if err == nil {
		for _, s := range w.Steps {
			w.Tree.RemoveEmptied(string(s.Path))
		}
		err = os.Remove(rs.swapPath(run))
	}
	if err == nil {
		_ = w.RemoveStage() // the run's next apply or its removal tries again
		return nil
	}
	if failure := rs.rollBack(ctx, run); failure != nil {
		return fmt.Errorf("run %s is only partly applied. Mend the cause and apply it again: %w", run.ID, errors.Join(err, failure))
	}
	return fmt.Errorf("run %s could not be applied, so nothing was changed: %w", run.ID, err)
}

// stageMerged has git write the new files to the stage, and plans their steps.
func (w *swap) stageMerged(ctx context.Context, m *merge) (err error) {
	var written []string
	old, modeChanges := map[string]replace.Stamp{}, map[string]bool{}
	g, prefix := m.checkout.Writing(filepath.Join(m.checkout.Dir, w.New(""))), w.New("")+"/"
	for _, change := range m.changes {
		if modeChanges[change.Path] = change.From.Mode != change.To.Mode; change.From.IsFile() {
			old[change.Path] = w.Stamp(change.Path)
		}
		if change.To.IsFile() {
			written = append(written, change.Path)
		} else {
			w.Steps = append(w.Steps, replace.Step{Path: []byte(change.Path), Old: old[change.Path]})
		}
		if path.Base(change.Path) == git.AttributesFile { // git prefers the attributes in its working tree to those in the index
			g, prefix = g.With("GIT_WORK_TREE="+filepath.Join(m.checkout.Dir, w.New(""))), ""
		}
	}
	// This fails if any of the files has changed since the snapshot. From here on, their stamps tell.
	if _, err := m.checkout.Run(ctx, "read-tree", "-m", "--no-sparse-checkout", m.checkout.Tree, m.tree); err != nil {
		return err
	}
	if w.Head, err = m.checkout.Resolve(ctx, "HEAD"); err == nil {
		err = w.MakeStage()
	}
	if err == nil {
		err = g.Feed(ctx, written, "checkout-index", "--ignore-skip-worktree-bits", "--prefix="+prefix, "-z", "--stdin")
	}
	for i := 0; i < len(written) && err == nil; i++ {
		name := written[i]
		err = errors.Join(w.keepPermissions(name, old[name], modeChanges[name]), w.Add(name, old[name]))
	}
	return err
}

// keepPermissions gives a new file those of the one that it replaces, but for a change of the run bit.
func (w *swap) keepPermissions(name string, old replace.Stamp, modeChanges bool) error {
	written, wanted := w.Stamp(w.New(name)).Mode, old.Mode
	if modeChanges && written&0o100 != 0 {
		wanted |= wanted & 0o444 >> 2
	} else if modeChanges {
		wanted &^= 0o111
	}
	if !old.Exists() || !wanted.IsRegular() || !written.IsRegular() || wanted == written {
		return nil
	}
	return w.Tree.Chmod(w.New(name), wanted)
}

// stageCopy copies one of the worktree's ignored files to the stage, and adds its step.
func (w *swap) stageCopy(worktree, name string, old replace.Stamp) error {
	from := filepath.Join(worktree, name)
	if target, err := os.Readlink(from); err == nil {
		return errors.Join(w.Tree.Create(w.New(name), name, fs.ModeSymlink, strings.NewReader(target)), w.Add(name, old))
	}
	source, err := os.OpenInRoot(worktree, name)
	if err != nil {
		return err
	}
	defer source.Close()
	return errors.Join(w.Tree.Create(w.New(name), name, stampOf(from).Mode, source), w.Add(name, old))
}

// rollBack undoes the checkout's unfinished swap, if it has one, and removes any stage of this run's.
func (rs Runs) rollBack(ctx context.Context, run *Run) error {
	own, err := openSwap(run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer own.Tree.Close()
	var stored swap
	if err := store.ReadJSON(rs.swapPath(run), &stored); err == nil {
		stored.Tree, stored.Stage = own.Tree, stagePrefix+stored.RunID
		if err := stored.Undo(rs.committedSince(ctx, run, stored.Head)); err != nil {
			return fmt.Errorf("cannot roll back the unfinished apply of run %s, whose replaced files are in %s: %w",
				stored.RunID, filepath.Join(run.Checkout, stored.Old()), err)
		}
		if err := errors.Join(os.Remove(rs.swapPath(run)), stored.RemoveStage()); err != nil {
			return err
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("an apply was cut short and cannot be rolled back, so check your files and delete its record: %w", err)
	}
	return own.RemoveStage()
}

// committedSince returns the paths at which the checkout's HEAD differs from an earlier one. If git
// cannot tell, there are none, so that a broken repository does not keep the old files in the stage.
func (rs Runs) committedSince(ctx context.Context, run *Run, head string) map[string]bool {
	r := rs.open(run)
	defer r.close()
	paths, _ := r.checkout().Differing(context.WithoutCancel(ctx), head, "HEAD")
	return paths
}

// HalfApplied reports whether an apply of the run was killed, and has not been rolled back yet.
func (rs Runs) HalfApplied(run *Run) bool {
	var stored swap
	return store.ReadJSON(rs.swapPath(run), &stored) == nil && stored.RunID == run.ID && !held(rs.checkoutLock(run))
}
