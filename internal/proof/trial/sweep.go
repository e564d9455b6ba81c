package trial

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// survey tells visit of each name in the folder dir that is not as recorded, and of each subfolder.
// For a name without a record, n is nil. For one that has gone, info is zero.
func survey(dir string, held *node, visit func(name string, n *node, info disk.Info)) error {
	opened, err := disk.OpenFolder(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	names, err := opened.Names()
	if err != nil {
		return err
	}
	slices.Sort(names)
	for i, n := range held.Entries {
		if i < len(names) && names[i] == n.Name {
			continue
		}
		if _, found := slices.BinarySearch(names, n.Name); !found {
			visit(n.Name, n, disk.Info{})
		}
	}
	for i, name := range names {
		info, err := opened.Stat(name)
		if err != nil {
			return &fs.PathError{Op: "stat", Path: filepath.Join(dir, name), Err: err}
		}
		if n := held.findNear(i, name); n == nil || n.isFolder() || n.Version != info.Version {
			visit(name, n, info)
		}
	}
	return nil
}

// sweep removes from the folder dir, and from its record, all in which the two differ.
func sweep(dir string, held *node) error {
	var below taskGroup
	lost := map[*node]bool{}
	below.fail(survey(dir, held, func(name string, n *node, info disk.Info) {
		path := filepath.Join(dir, name)
		if n == nil || !n.isFolder() || info.Mode.Type() != objects.Folder {
			lost[n] = true
			below.fail(shell.RemoveAll(path))
			return
		}
		if n.Version != info.Version {
			n.Mode = objects.Folder // so that it gets its permissions and its time again
			below.fail(os.Chmod(path, 0o700))
		}
		below.do(func() error { return sweep(path, n) })
	}))
	held.Entries = slices.DeleteFunc(held.Entries, func(n *node) bool { return lost[n] })
	return below.wait()
}

// differences collects the files under top that are not as recorded.
type differences struct {
	top     string
	ignores func(folder string) bool

	mu    sync.Mutex
	paths []string
}

func (d *differences) compare(dir string, held *node) error {
	var below taskGroup
	below.fail(survey(filepath.Join(d.top, dir), held, func(name string, n *node, info disk.Info) {
		rel, isFolder := path.Join(dir, name), info.Mode.Type() == objects.Folder
		if name == gitName || name == bytecodeFolder || n != nil && n.ignored {
			return
		}
		if isFolder && n != nil && n.isFolder() {
			below.do(func() error { return d.compare(rel, n) })
			return
		}
		if n != nil && !d.rewrittenAlike(rel, n, info) {
			d.addAll(rel, n)
		}
		if isFolder && !d.ignores(rel) {
			below.do(func() error { return d.compare(rel, new(node)) })
		} else if !isFolder && info.Mode != 0 && (n == nil || n.isFolder()) {
			d.addAll(rel, new(node))
		}
	}))
	return below.wait()
}

// rewrittenAlike reports whether a stored file still has its content and its right to be run.
func (d *differences) rewrittenAlike(rel string, n *node, info disk.Info) bool {
	const kind = ^objects.Mode(0o677)
	if n.ID.IsZero() || info.Mode.Type() != objects.File || info.Mode&kind != n.Mode&kind {
		return false
	}
	file, err := os.Open(filepath.Join(d.top, rel))
	if err != nil {
		return false
	}
	defer file.Close()
	id, err := objects.SumBlob(file, info.Size)
	return err == nil && id == n.ID
}

func (d *differences) addAll(rel string, n *node) {
	if !n.isFolder() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.paths = append(d.paths, rel)
	} else if !n.ignored {
		for _, entry := range n.Entries {
			d.addAll(path.Join(rel, entry.Name), entry)
		}
	}
}
