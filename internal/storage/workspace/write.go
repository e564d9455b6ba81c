package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// removeEmptied removes dir and the folders above it while they are empty and the target lacks them.
func (r *rewind) removeEmptied(dir string) {
	for ; dir != ""; dir = parent(dir) {
		for _, tree := range append([]objects.ID{r.target}, r.notes...) {
			if e, _, err := r.store.Find(tree, dir); err != nil || e.Mode.Type() == objects.Folder {
				return
			}
		}
		reached, info, err := r.reach(dir)
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || reached != dir || !info.IsDir() || r.files.Remove(dir) != nil) {
			return
		}
	}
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

// makeFolder creates dir and the folders above it, and describes it.
func (r *rewind) makeFolder(dir string) (fs.FileInfo, error) {
	if info, err := r.files.Lstat(cmp.Or(dir, ".")); !errors.Is(err, fs.ErrNotExist) || dir == "" {
		return info, err
	}
	above, err := r.makeFolder(parent(dir))
	if err != nil {
		return nil, err
	}
	perm, err := r.permThen(dir, plainFolder)
	if err != nil {
		return nil, err
	}
	if err := r.files.Mkdir(dir, perm|0o700); err != nil {
		return nil, err
	}
	disk.CopyOwner(r.files, dir, above)
	return above, nil
}

// removeEmptyFolders clears a place that holds folders and nothing else.
func (r *rewind) removeEmptyFolders(dir string) error {
	if info, err := r.files.Lstat(dir); err != nil || !info.IsDir() {
		return cmp.Or(err, fmt.Errorf("%s %w", dir, ErrStalePlan))
	}
	names, err := r.names(dir)
	for _, name := range names {
		err = errors.Join(err, r.removeEmptyFolders(join(dir, name)))
	}
	return cmp.Or(err, r.files.Remove(dir))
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
	owner, err := r.makeFolder(parent(c.path))
	if err != nil {
		return err
	}
	dir, err := r.files.OpenRoot(cmp.Or(parent(c.path), "."))
	if err != nil {
		return err
	}
	defer dir.Close()
	if old, err := dir.Lstat(c.to.Name); err == nil && old.IsDir() {
		if err := r.removeEmptyFolders(c.path); err != nil {
			return err
		}
	} else if err == nil {
		owner, perm = old, noWider(perm, old.Mode())
	}
	_ = dir.Remove(restoreTemp) // usually absent
	if c.to.Mode == objects.Symlink {
		err = dir.Symlink(string(content), restoreTemp)
	} else {
		err = writeNew(dir, restoreTemp, content, perm)
	}
	if err == nil {
		disk.CopyOwner(dir, restoreTemp, owner)
		err = dir.Rename(restoreTemp, c.to.Name)
	}
	if err != nil {
		_ = dir.Remove(restoreTemp)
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

func writeNew(dir *os.Root, name string, content []byte, perm fs.FileMode) error {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	_ = file.Chmod(perm) // some file systems have no permissions; elsewhere the file stays private
	return errors.Join(err, file.Close())
}
