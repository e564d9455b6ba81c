package trial

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// maxRedirected is the size of the largest cloned file that is searched for the project's path.
const maxRedirected = 1 << 20

// A writer brings the copy up to date.
type writer struct {
	ctx     context.Context
	read    func(objects.ID) ([]byte, error)
	moves   moves
	touched atomic.Int64
}

// update turns the folder dir from what is held into what is wanted, which it makes the record of
// that. It reports whether the folder's names have changed.
func (w *writer) update(dir string, wanted, held *node) (renamed bool, err error) {
	if err := w.ctx.Err(); err != nil {
		return false, context.Cause(w.ctx)
	}
	for i, old := range held.Entries {
		if next := wanted.findNear(i, old.Name); next == nil || !old.serves(next) {
			if renamed = true; err == nil {
				err = shell.RemoveAll(filepath.Join(dir, old.Name))
			}
		}
	}
	if err != nil {
		return false, err
	}
	var stale []*node
	var below taskGroup
	for i, next := range wanted.Entries {
		old := held.findNear(i, next.Name)
		if old != nil && !old.serves(next) {
			old = nil
		}
		renamed = renamed || old == nil
		if old != nil && old.Source.Vouches(next.Source) && old.Mode == next.Mode {
			if next.Version = old.Version; !next.isFolder() {
				continue
			}
		}
		if next.original == "" && wanted.original != "" {
			next.original = filepath.Join(wanted.original, next.Name)
		}
		stale = append(stale, next)
		if path := filepath.Join(dir, next.Name); next.isFolder() {
			below.do(func() error { return w.updateFolder(path, next, old) })
		} else if old == nil {
			below.fail(w.create(path, next))
		}
	}
	if err := below.wait(); err != nil {
		return false, err
	}
	return renamed, w.finish(dir, wanted, slices.DeleteFunc(stale, func(n *node) bool { return n.Version != 0 }))
}

func (w *writer) updateFolder(path string, wanted, held *node) error {
	if held == nil {
		held = new(node)
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
	}
	renamed, err := w.update(path, wanted, held)
	if renamed {
		wanted.Version = 0
	}
	if err != nil || held.Mode == wanted.Mode {
		return err
	}
	return os.Chmod(path, fs.FileMode(wanted.Mode.Perm()|0o700))
}

// finish gives entries of a folder their times, and notes how they then are.
func (w *writer) finish(dir string, parent *node, entries []*node) error {
	if len(entries) == 0 {
		return nil
	}
	opened, err := disk.OpenFolder(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	for _, n := range entries {
		if n.Mode.Type() != objects.Symlink {
			if err = setTime(filepath.Join(dir, n.Name), n); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		info, err := opened.Stat(n.Name)
		if err != nil { // its original had gone, or could not be read
			parent.Entries = slices.DeleteFunc(parent.Entries, func(other *node) bool { return other == n })
		}
		if n.Version = info.Version; n.Mode.Type() == objects.File {
			w.touched.Add(1)
		}
	}
	return nil
}

func setTime(path string, n *node) error {
	when := n.time
	if when.IsZero() {
		info, err := os.Lstat(n.original)
		if when = time.Now(); err == nil {
			when = info.ModTime()
		}
	}
	return os.Chtimes(path, when, when)
}

func (w *writer) create(path string, n *node) (err error) {
	content := []byte(n.Text)
	switch {
	case n.Cloned:
		return w.clone(path, n)
	case !n.ID.IsZero():
		if content, err = w.read(n.ID); err != nil {
			return err
		}
	}
	if n.Mode.Type() != objects.Symlink {
		if len(w.moves) > 0 && recordsProjectPath(n.original) {
			content = w.moves.applyToText(content)
		}
		return writeNew(path, n.Mode, bytes.NewReader(content))
	}
	return os.Symlink(cmp.Or(n.Text, w.moves.apply(string(content))), path)
}

// clone copies a file or link, with the project's path in it redirected. It leaves out one that
// cannot be read.
func (w *writer) clone(path string, n *node) error {
	if n.Mode.Type() == objects.Symlink {
		if target, err := os.Readlink(n.original); err == nil {
			return os.Symlink(w.moves.apply(target), path)
		}
		return nil
	}
	file, err := os.OpenFile(n.original, os.O_RDONLY|plainOnly, 0)
	if err != nil {
		if disk.Exhausted(err) {
			return err
		}
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if len(w.moves) == 0 || info.Size() > maxRedirected || w.moves.ambiguous() && !recordsProjectPath(n.original) {
		return cloneFile(path, n.Mode, file)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(file); err != nil {
		return err
	}
	return writeNew(path, n.Mode, bytes.NewReader(w.moves.applyToText(content.Bytes())))
}

func writeNew(path string, mode objects.Mode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content) // from a file, this shares the blocks where Linux can
	return errors.Join(err, file.Chmod(fs.FileMode(mode.Perm()|0o400)), file.Close())
}
