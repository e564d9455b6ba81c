package workspace

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/objects"
	"goalpost/protocol"
)

// A change is a file that differs between two trees. Where it is absent, its entry is zero.
type change struct {
	path     string
	from, to objects.Entry
}

// changes compares two trees, entering only the folders that differ. The result is sorted.
func (t *Trees) changes(from, to objects.ID) ([]change, error) {
	var changes []change
	var compare func(dir string, from, to objects.ID) error
	compare = func(dir string, from, to objects.ID) error {
		if from == to {
			return nil
		}
		before, err := t.store.Entries(from)
		if err != nil {
			return err
		}
		after, err := t.store.Entries(to)
		for err == nil && len(before)+len(after) > 0 {
			var a, b objects.Entry
			if len(after) == 0 || len(before) > 0 && before[0].Name <= after[0].Name {
				a, before = before[0], before[1:]
			}
			if len(after) > 0 && (a.Mode == 0 || a.Name == after[0].Name) {
				b, after = after[0], after[1:]
			}
			if a == b {
				continue
			}
			path := join(dir, max(a.Name, b.Name))
			fileA, treeA := fileOrTree(a)
			fileB, treeB := fileOrTree(b)
			if fileA != fileB {
				changes = append(changes, change{path, fileA, fileB})
			}
			err = compare(path, treeA, treeB)
		}
		return err
	}
	if err := compare("", from, to); err != nil {
		return nil, err
	}
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.path, b.path) })
	return changes, nil
}

func fileOrTree(e objects.Entry) (file objects.Entry, tree objects.ID) {
	if e.Mode == objects.Folder {
		return objects.Entry{}, e.ID
	}
	return e, objects.ID{}
}

// Diff lists the files that differ between two trees, left-out ones included, sorted by path.
func (t *Trees) Diff(from, to string) ([]protocol.FileChange, error) {
	ids, release, err := t.open(from, to)
	if err != nil {
		return nil, err
	}
	defer release()
	changes, err := t.changes(ids[0], ids[1])
	var files []protocol.FileChange
	for _, c := range changes {
		kind := protocol.ChangeModified
		if c.from.Mode == 0 {
			kind = protocol.ChangeAdded
		} else if c.to.Mode == 0 {
			kind = protocol.ChangeDeleted
		}
		files = append(files, protocol.FileChange{Path: c.path, Kind: kind})
	}
	return files, err
}

// Files lists the files and links whose content a tree holds, sorted.
func (t *Trees) Files(tree string) ([]string, error) {
	ids, release, err := t.open(tree)
	if err != nil {
		return nil, err
	}
	defer release()
	paths, err := t.appendFiles(nil, "", ids[0])
	slices.Sort(paths)
	return paths, err
}

func (t *Trees) appendFiles(paths []string, dir string, tree objects.ID) ([]string, error) {
	entries, err := t.store.Entries(tree)
	for _, e := range entries {
		switch e.Mode {
		case objects.Gitlink:
		case objects.Folder:
			if paths, err = t.appendFiles(paths, join(dir, e.Name), e.ID); err != nil {
				return nil, err
			}
		default:
			paths = append(paths, join(dir, e.Name))
		}
	}
	return paths, err
}

// LeftOut lists what a tree names but does not hold, sorted: files over MaxFileSize, and files and
// folders that could not be read.
func (t *Trees) LeftOut(tree string) (paths []string, err error) {
	ids, release, err := t.open(tree)
	if err != nil {
		return nil, err
	}
	defer release()
	sightings, err := t.sightings(ids[0])
	if len(sightings) == 0 {
		return nil, err
	}
	entries, err := t.store.Entries(sightings[0].leftOut)
	for _, e := range entries {
		paths = append(paths, e.Name)
	}
	return paths, err
}

// ReadFile returns a file's content in a tree; a link's content is where it points. The error
// wraps fs.ErrNotExist if the tree does not hold it, as with a folder or a left-out file.
func (t *Trees) ReadFile(tree, path string) ([]byte, error) {
	ids, release, err := t.open(tree)
	if err != nil {
		return nil, err
	}
	defer release()
	e, _, err := t.store.Find(ids[0], path)
	switch {
	case err != nil:
		return nil, err
	case e.Mode == objects.Gitlink:
		return nil, fmt.Errorf("%s was too large or unreadable, so in the snapshot the %w", path, fs.ErrNotExist)
	case e.Mode == 0, e.Mode == objects.Folder:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return t.store.Read(e.ID)
}
