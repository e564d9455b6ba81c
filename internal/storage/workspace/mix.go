package workspace

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"goalpost/internal/storage/workspace/objects"
)

// An Edit gives one file of a mixture. With neither From nor Content, the file is removed.
type Edit struct {
	Path string
	// From is the tree whose file is taken. If that has none, the file is removed.
	From string
	// Content replaces the file's content. Its mode stays, unless Mode gives one.
	Content []byte
	Mode    fs.FileMode
}

// Mix stores a tree that differs from base by the edits, and returns its id. Of two edits to one
// path, the later counts. The working tree is not touched.
func (t *Trees) Mix(base string, edits []Edit) (string, error) {
	ids, release, err := t.open(base)
	if err != nil {
		return "", err
	}
	defer release()
	batch := t.store.Begin()
	defer batch.Abandon()
	files := map[string]objects.Entry{}
	for _, edit := range edits {
		if files[edit.Path], err = t.edited(batch, ids[0], edit); err != nil {
			return "", err
		}
	}
	id, _, err := t.graft(batch, ids[0], files)
	if err == nil {
		err = batch.Commit()
	}
	if err != nil {
		return "", err
	}
	// The record has no sighting, as the tree has not been on the disk.
	if err := t.appendRecord(id, ""); err != nil {
		return "", err
	}
	now := t.now()
	return id.String(), os.Chtimes(t.recordPath(treesDir, id), now, now)
}

// edited returns the entry that an edit makes, which is zero for a removal.
func (t *Trees) edited(batch *objects.Batch, base objects.ID, edit Edit) (objects.Entry, error) {
	if edit.From != "" {
		base = plumbing.NewHash(edit.From)
	} else if edit.Content == nil {
		return objects.Entry{}, nil
	}
	found, _, err := t.store.Find(base, edit.Path)
	file, _ := fileOrTree(found)
	if err != nil || edit.Content == nil {
		return file, err
	}
	if edit.Mode&fs.ModeSymlink != 0 {
		file.Mode = objects.Symlink
	} else if edit.Mode != 0 {
		file.Mode = objects.Mode(edit.Mode.Perm())
	}
	file.Mode = gitMode(file.Mode)
	file.ID, err = batch.Put(objects.Blob, edit.Content)
	return file, err
}

// graft stores a folder with files, by their paths within it, put in or taken out.
func (t *Trees) graft(batch *objects.Batch, tree objects.ID, files map[string]objects.Entry) (id objects.ID, empty bool, err error) {
	listed, err := t.store.Entries(tree)
	if err != nil {
		return id, false, err
	}
	entries := make(map[string]objects.Entry, len(listed))
	for _, e := range listed {
		entries[e.Name] = e
	}
	below := map[string]map[string]objects.Entry{}
	for path, file := range files {
		switch name, rest, nested := strings.Cut(path, "/"); {
		case nested && below[name] == nil:
			below[name] = map[string]objects.Entry{rest: file}
		case nested:
			below[name][rest] = file
		case file.Mode != 0:
			file.Name = name
			entries[name] = file
		case entries[name].Mode != objects.Folder:
			delete(entries, name)
		}
	}
	for name, files := range below {
		file, folder := fileOrTree(entries[name])
		switch id, empty, err := t.graft(batch, folder, files); {
		case err != nil:
			return id, false, err
		case !empty:
			entries[name] = objects.Entry{Name: name, Mode: objects.Folder, ID: id}
		case file.Mode == 0:
			delete(entries, name)
		}
	}
	id, err = batch.Put(objects.Tree, objects.EncodeTree(slices.Collect(maps.Values(entries))))
	return id, len(entries) == 0, err
}
