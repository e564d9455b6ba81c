package replace

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
)

// A Swap replaces files, all or none. The new ones are first written to a stage in the tree, and the
// old ones move there, so that both directions are only renames. Store it before the first Take: after
// a kill, it is all that Undo needs.
type Swap struct {
	Tree  Tree   `json:"-"`
	Stage string `json:"-"`
	// Steps has the deletions first, since they make room.
	Steps []Step `json:"steps"`
}

// A Step replaces, adds or deletes one file.
type Step struct {
	// Path is not a string because JSON would alter a name that is not UTF-8.
	Path []byte `json:"path"`
	// Old and New tell whether the file at Path is one of the swap's, or the user has written it since.
	Old Stamp `json:"old,omitzero"`
	New Stamp `json:"new,omitzero"`
}

// A Stamp is what a rename keeps of a file and an edit does not. It is zero where there is no file.
type Stamp struct {
	Size     int64       `json:"size"`
	Modified int64       `json:"modified"`
	Mode     fs.FileMode `json:"mode"`
}

// Exists reports whether there is a file or link.
func (s Stamp) Exists() bool { return s != Stamp{} }

// StampOf takes the results of an Lstat.
func StampOf(info fs.FileInfo, err error) Stamp {
	if err != nil || info.IsDir() {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// Stamp returns the stamp of a file in the tree.
func (w *Swap) Stamp(name string) Stamp { return StampOf(w.Tree.Lstat(name)) }

// New returns where the new file for a name is to be written.
func (w *Swap) New(name string) string { return path.Join(w.Stage, "new", name) }

// Old returns the folder of the files that have been replaced.
func (w *Swap) Old() string { return path.Join(w.Stage, "old") }

func (w *Swap) oldFile(i int) string { return path.Join(w.Old(), strconv.Itoa(i)) }

// MakeStage makes the stage, hidden from git.
func (w *Swap) MakeStage() error {
	if err := w.Tree.Mkdir(w.Stage, 0o777); err != nil {
		return err
	}
	return errors.Join(w.Tree.WriteFile(path.Join(w.Stage, ".gitignore"), []byte("*\n"), 0o666),
		w.Tree.Mkdir(w.New(""), 0o777), w.Tree.Mkdir(w.Old(), 0o700))
}

// RemoveStage leaves the stage's .gitignore until last, so that what is in it never shows.
func (w *Swap) RemoveStage() error {
	if err := errors.Join(w.Tree.RemoveAll(w.New("")), w.Tree.RemoveAll(w.Old())); err != nil {
		return err
	}
	return w.Tree.RemoveAll(w.Stage)
}

// Add adds the step that puts a staged file in the place of old.
func (w *Swap) Add(name string, old Stamp) error {
	w.Tree.copyOwner(w.New(name), name)
	staged := w.Stamp(w.New(name))
	if !staged.Exists() {
		return fmt.Errorf("%s was not written", name)
	}
	w.Steps = append(w.Steps, Step{[]byte(name), old, staged})
	return nil
}

// Take makes one step. A file that is replaced is never missing, if the file system has hard links.
func (w *Swap) Take(i int) (err error) {
	s, name := w.Steps[i], string(w.Steps[i].Path)
	if w.Stamp(name) != s.Old {
		return fmt.Errorf("%s was changed meanwhile", name)
	}
	if s.Old.Exists() && (!s.New.Exists() || w.Tree.Link(name, w.oldFile(i)) != nil) {
		err = w.Tree.Rename(name, w.oldFile(i))
	}
	if err == nil && s.New.Exists() {
		err = w.Tree.Put(w.New(name), name)
	}
	return err
}

// Undo reverses the steps as far as they were made, but for the files in keep.
func (w *Swap) Undo(keep map[string]bool) error {
	if _, err := w.Tree.Lstat(w.Old()); errors.Is(err, fs.ErrNotExist) {
		return nil // after `git clean -x`, the new files may hold all that is left of the old
	}
	for i, s := range slices.Backward(w.Steps) {
		if keep[string(s.Path)] {
			continue
		}
		if err := w.takeBack(i); err != nil {
			return err
		}
	}
	return nil
}

// takeBack leaves a file that the user has since written or deleted, or put something in the way of.
func (w *Swap) takeBack(i int) error {
	s, name := w.Steps[i], string(w.Steps[i].Path)
	reached, info, err := w.Tree.Reach(name)
	switch present := StampOf(info, err); {
	case present.Exists() && (present != s.New || reached != name):
	case w.Stamp(w.oldFile(i)).Exists():
		deleted := !present.Exists() && s.New.Exists() && !w.Stamp(w.New(name)).Exists()
		if folderOfFiles := err == nil && info.IsDir() && w.Tree.Holds(name, nil); !deleted && !folderOfFiles {
			return w.Tree.Put(w.oldFile(i), name)
		}
	case !s.Old.Exists():
		if present.Exists() {
			if err := w.Tree.Remove(name); err != nil {
				return err
			}
		}
		w.Tree.RemoveEmptied(name)
	}
	return nil
}
