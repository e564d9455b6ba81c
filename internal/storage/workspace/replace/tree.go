// Package replace is the one engine that replaces a user's files, for a rewind and for a run's apply.
//
// A file is written elsewhere and renamed into place, so it is always whole. It keeps its owner, is never
// written through a link, and never takes the place of a folder that holds a file. A rewind replaces files
// one by one, since its checkpoints can finish or undo it. An apply has no such store, and uses a Swap.
package replace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/disk"
)

// Tree is a working tree. Names are relative to its top, with slashes.
type Tree struct {
	*os.Root
	// FolderPerm, if it is set, gives the permissions of a new folder.
	FolderPerm func(dir string) (fs.FileMode, error)
	// Keeps, if it is set, says which folders stay when they are emptied.
	Keeps func(dir string) bool
}

// Reach walks towards name through real folders only. It describes name, or else the first thing
// on the way that is not a folder.
func (t Tree) Reach(name string) (reached string, info fs.FileInfo, err error) {
	for part := range strings.SplitSeq(name, "/") {
		reached = path.Join(reached, part)
		if info, err = t.Lstat(reached); err != nil || !info.IsDir() {
			break
		}
	}
	return reached, info, err
}

// Holds reports whether there is a file at or beneath name that is not going, or a folder that cannot be read.
func (t Tree) Holds(name string, going func(string, fs.FileInfo) bool) bool {
	info, err := t.Lstat(name)
	if err != nil || !info.IsDir() {
		return !errors.Is(err, fs.ErrNotExist) && (err != nil || going == nil || !going(name, info))
	}
	entries, err := os.ReadDir(path.Join(t.Name(), name))
	return err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return t.Holds(path.Join(name, e.Name()), going) })
}

// Create writes a new file, or a link to content, which is to take the place of the one at target.
func (t Tree) Create(name, target string, mode fs.FileMode, content io.Reader) error {
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	defer t.copyOwner(name, target)
	if mode.Type() == fs.ModeSymlink {
		to, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return t.Symlink(string(to), name)
	}
	file, err := t.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	_ = file.Chmod(mode.Perm()) // some file systems have no permissions; elsewhere the file stays private
	return errors.Join(err, file.Close())
}

// copyOwner gives name the owner of like, or of the nearest folder above that.
func (t Tree) copyOwner(name, like string) {
	if info, err := t.Lstat(like); err == nil {
		disk.CopyOwner(info, func(uid, gid int) error { return t.Lchown(name, uid, gid) })
	} else if like != "." {
		t.copyOwner(name, path.Dir(like))
	}
}

// Put renames a file to where there may be no folder for it, or empty folders in its way.
func (t Tree) Put(from, to string) error {
	if err := t.makeFolder(path.Dir(to)); err != nil {
		return err
	}
	t.removeEmpty(to)
	return t.Rename(from, to)
}

func (t Tree) makeFolder(dir string) error {
	for {
		reached, info, err := t.Reach(dir)
		if err == nil && !info.IsDir() {
			return fmt.Errorf("%s is in the way of a folder", reached)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		perm := fs.FileMode(0o777)
		if t.FolderPerm != nil {
			if perm, err = t.FolderPerm(reached); err != nil {
				return err
			}
		}
		if err := t.Mkdir(reached, perm|0o700); err != nil {
			return err
		}
		t.copyOwner(reached, path.Dir(reached))
	}
}

// removeEmpty removes the folders at and beneath dir that hold no file. What stays fails the rename.
func (t Tree) removeEmpty(dir string) {
	if info, err := t.Lstat(dir); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(path.Join(t.Name(), dir))
		for _, entry := range entries {
			t.removeEmpty(path.Join(dir, entry.Name()))
		}
		_ = t.Remove(dir)
	}
}

// RemoveEmptied removes the folders above a name for as long as they are empty.
func (t Tree) RemoveEmptied(name string) {
	for dir := path.Dir(name); dir != "." && (t.Keeps == nil || !t.Keeps(dir)); dir = path.Dir(dir) {
		reached, info, err := t.Reach(dir)
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || reached != dir || !info.IsDir() || t.Remove(dir) != nil) {
			return
		}
	}
}
