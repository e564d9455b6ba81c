package workspace

import (
	"bytes"
	"io/fs"
	"slices"

	"goalpost/internal/storage/workspace/objects"
)

// hadFolder reports whether the target has a folder, or may have.
func (r *rewind) hadFolder(dir string) bool {
	return slices.ContainsFunc(append([]objects.ID{r.target}, r.notes...), func(tree objects.ID) bool {
		e, _, err := r.store.Find(tree, dir)
		return err != nil || e.Mode.Type() == objects.Folder
	})
}

// permThen returns the permissions that a file or folder had in the target. If the target was
// seen with different ones, it returns what they have in common.
func (r *rewind) permThen(path string, usual objects.Mode) (fs.FileMode, error) {
	perm := objects.Mode(0o777)
	for _, notes := range r.notes {
		note, _, err := r.store.Find(notes, path)
		if err != nil {
			return 0, err
		}
		if note.Mode.Type() != usual.Type() {
			note.Mode = usual
		}
		perm &= note.Mode
	}
	if len(r.notes) == 0 {
		perm = usual & 0o700 // the record was cut short, so nothing is known
	}
	return fs.FileMode(perm), nil
}

func (r *rewind) write(c change) error {
	content, err := r.store.Read(c.to.ID)
	if err != nil {
		return err
	}
	perm, err := r.permThen(c.path, c.to.Mode)
	if err != nil {
		return err
	}
	if old, err := r.files.Lstat(c.path); c.to.Mode == objects.Symlink {
		perm = fs.ModeSymlink
	} else if err == nil && !old.IsDir() {
		perm = noWider(perm, old.Mode())
	}
	temp := join(parent(c.path), restoreTemp)
	_ = r.files.Remove(temp) // usually absent
	if err = r.files.Create(temp, c.path, perm, bytes.NewReader(content)); err == nil {
		err = r.files.Put(temp, c.path)
	}
	if err != nil {
		_ = r.files.Remove(temp)
	}
	return err
}

// noWider takes from perm the rights of those who cannot read the file now.
func noWider(perm, now fs.FileMode) fs.FileMode {
	for _, class := range []fs.FileMode{0o070, 0o007} {
		if now&class&0o044 == 0 {
			perm &^= class
		}
	}
	return perm
}
