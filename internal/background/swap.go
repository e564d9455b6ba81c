package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"goalpost/internal/storage/store"
)

// swap puts an apply's files into the checkout, all or none. The new files are first written to a
// stage in the checkout, and the old ones move there, so that both directions are only renames. For
// as long as the swap is stored it is unfinished, and whoever next locks the checkout rolls it back.
type swap struct {
	store.Versioned
	RunID string `json:"runId"`
	// Head is the checkout's commit at the start, which tells what the user has committed since.
	Head string `json:"head"`
	// Steps has the deletions first, since they make room.
	Steps []step `json:"steps"`

	checkout *os.Root
}

type step struct {
	// Path is not a string because JSON would alter a name that is not UTF-8.
	Path []byte `json:"path"`
	// Old and New tell whether the file at Path is one of the swap's, or the user has written it since.
	Old stamp `json:"old,omitzero"`
	New stamp `json:"new,omitzero"`
}

// stamp is what a rename keeps of a file and an edit does not. It is zero where there is no file.
type stamp struct {
	Size     int64       `json:"size"`
	Modified int64       `json:"modified"`
	Mode     fs.FileMode `json:"mode"`
}

func (s stamp) exists() bool { return s != stamp{} }

func (w *swap) stamp(name string) stamp {
	info, err := w.checkout.Lstat(name)
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

const stagePrefix = ".goalpost-apply-"

func (w *swap) stage(names ...string) string {
	return path.Join(stagePrefix+w.RunID, path.Join(names...))
}

func (w *swap) newFile(s step) string { return w.stage("new", string(s.Path)) }
func (w *swap) oldFile(i int) string  { return w.stage("old", strconv.Itoa(i)) }

func (rs Runs) swapPath(run *Run) string {
	return filepath.Join(rs.Home.ProjectDir(run.Checkout), "apply.json")
}

// swapIn makes a merge's changes. The caller has locked the checkout.
func (rs Runs) swapIn(ctx context.Context, run *Run, m *merge) (err error) {
	w := &swap{Versioned: store.Versioned{Version: store.Version}, RunID: run.ID}
	if w.checkout, err = os.OpenRoot(run.Checkout); err != nil {
		return err
	}
	defer w.checkout.Close()
	err = w.prepare(ctx, m)
	if err == nil {
		err = w.stageIgnored(run, m.ignored)
	}
	if err == nil {
		err = store.WriteJSON(rs.swapPath(run), w)
	}
	for i := 0; i < len(w.Steps) && err == nil; i++ {
		err = w.take(i)
	}
	if err == nil {
		for _, s := range w.Steps {
			w.removeEmptied(string(s.Path))
		}
		err = os.Remove(rs.swapPath(run))
	}
	if err == nil {
		_ = w.removeStage() // the run's next apply or its removal tries again
		return nil
	}
	if failure := rs.rollBack(ctx, run); failure != nil {
		return fmt.Errorf("run %s is only partly applied. Mend the cause and apply it again: %w", run.ID, errors.Join(err, failure))
	}
	return fmt.Errorf("run %s could not be applied, so nothing was changed: %w", run.ID, err)
}

// prepare has git write the new files to the stage, and plans the steps.
func (w *swap) prepare(ctx context.Context, m *merge) error {
	var deletions, writes []step
	var paths []string
	modeChanges, attributesChange := map[string]bool{}, false
	for _, change := range m.changes {
		s := step{Path: []byte(change.path)}
		if change.from.isFile() {
			s.Old = w.stamp(change.path)
		}
		if change.to.isFile() {
			writes, paths = append(writes, s), append(paths, change.path)
		} else {
			deletions = append(deletions, s)
		}
		modeChanges[change.path] = change.from != change.to
		attributesChange = attributesChange || path.Base(change.path) == attributesFile
	}
	// This fails if any of the files has changed since the snapshot. From here on, their stamps tell.
	if _, err := m.checkout.run(ctx, "read-tree", "-m", "--no-sparse-checkout", m.checkout.tree, m.tree); err != nil {
		return err
	}
	var err error
	if w.Head, err = m.checkout.resolve(ctx, "HEAD"); err == nil {
		err = w.checkout.Mkdir(w.stage(), 0o777)
	}
	if err == nil {
		err = w.checkout.WriteFile(w.stage(".gitignore"), []byte("*\n"), 0o666)
	}
	if err == nil {
		err = errors.Join(w.checkout.Mkdir(w.stage("new"), 0o777), w.checkout.Mkdir(w.stage("old"), 0o700))
	}
	if err != nil {
		return err
	}
	folder := filepath.Join(m.checkout.Dir, w.stage("new"))
	g, prefix := m.checkout.writing(folder), w.stage("new")+"/"
	if attributesChange { // git prefers the attributes in its working tree to those in the index
		g, prefix = g.with("GIT_WORK_TREE="+folder), ""
	}
	if _, err := g.feed(ctx, paths, "checkout-index", "--ignore-skip-worktree-bits", "--prefix="+prefix, "-z", "--stdin"); err != nil {
		return err
	}
	for i, s := range writes {
		if err := w.keepPermissions(s, modeChanges[string(s.Path)]); err != nil {
			return err
		}
		if writes[i].New = w.stamp(w.newFile(s)); !writes[i].New.exists() {
			return fmt.Errorf("git did not write %s", s.Path)
		}
	}
	w.Steps = append(deletions, writes...)
	return nil
}

// keepPermissions gives a new file those of the one that it replaces, but for a change of the run bit.
func (w *swap) keepPermissions(s step, modeChanges bool) error {
	written, wanted := w.stamp(w.newFile(s)).Mode, s.Old.Mode
	if !s.Old.exists() || !wanted.IsRegular() || !written.IsRegular() {
		return nil
	}
	if modeChanges && written&0o100 != 0 {
		wanted |= wanted & 0o444 >> 2
	} else if modeChanges {
		wanted &^= 0o111
	}
	if wanted == written {
		return nil
	}
	return w.checkout.Chmod(w.newFile(s), wanted)
}

// take makes one step. A file that is replaced is never missing, if the file system has hard links.
func (w *swap) take(i int) (err error) {
	s, name := w.Steps[i], string(w.Steps[i].Path)
	if w.stamp(name) != s.Old {
		return fmt.Errorf("%s was changed meanwhile", name)
	}
	if s.Old.exists() && (!s.New.exists() || w.checkout.Link(name, w.oldFile(i)) != nil) {
		err = w.checkout.Rename(name, w.oldFile(i))
	}
	if err == nil && s.New.exists() {
		err = w.move(w.newFile(s), name)
	}
	return err
}

// move renames a file to where there may be no folder for it, or empty folders in its way.
func (w *swap) move(from, to string) error {
	if err := w.checkout.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	if info, err := w.checkout.Lstat(to); err == nil && info.IsDir() {
		w.removeEmpty(to)
	}
	return w.checkout.Rename(from, to)
}

// removeEmpty removes the folders at and beneath dir that hold no file.
func (w *swap) removeEmpty(dir string) {
	entries, _ := os.ReadDir(filepath.Join(w.checkout.Name(), dir)) // what stays fails the rename
	for _, entry := range entries {
		if entry.IsDir() {
			w.removeEmpty(path.Join(dir, entry.Name()))
		}
	}
	_ = w.checkout.Remove(dir)
}

// removeEmptied removes the folders above a path for as long as they are empty.
func (w *swap) removeEmptied(name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := w.checkout.Lstat(dir); err == nil && (!info.IsDir() || w.checkout.Remove(dir) != nil) {
			return
		}
	}
}

// removeStage leaves the stage's .gitignore until last, so that what is in it never shows.
func (w *swap) removeStage() error {
	for _, dir := range []string{w.stage("new"), w.stage("old"), w.stage()} {
		if err := w.checkout.RemoveAll(dir); err != nil {
			return err
		}
	}
	return nil
}
