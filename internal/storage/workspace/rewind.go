package workspace

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
	"goalpost/internal/storage/workspace/replace"
)

// A rewind is what planning and restoring both need to know.
type rewind struct {
	*Workspace
	files    replace.Tree
	release  func()
	now      objects.ID
	target   objects.ID
	notes    []objects.ID // the target's
	changes  []change
	removals map[string][]string     // by their path in lower case
	scopes   map[string]ignore.Scope // under the target's .gitignore files
}

func (w *Workspace) beginRewind(now, target string) (*rewind, error) {
	ids, release, err := w.open(now, target)
	if err != nil {
		return nil, err
	}
	r := &rewind{Workspace: w, release: release, now: ids[0], target: ids[1]}
	r.removals, r.scopes = map[string][]string{}, map[string]ignore.Scope{}
	r.files.Keeps, r.files.FolderPerm = r.hadFolder, func(dir string) (fs.FileMode, error) { return r.permThen(dir, plainFolder) }
	if r.files.Root, err = os.OpenRoot(w.root); err != nil {
		release()
		return nil, err
	}
	if r.notes, err = w.notesOf(r.target); err == nil {
		r.changes, err = w.changes(r.now, r.target)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *rewind) close() {
	_ = r.files.Close()
	r.release()
}

func (r *rewind) willRemove(path string) {
	key := strings.ToLower(path)
	r.removals[key] = append(r.removals[key], path)
}

// goingAway reports whether the file at path is to be removed, perhaps under a name in another
// letter case on a file system that ignores case.
func (r *rewind) goingAway(path string, info fs.FileInfo) bool {
	return base(path) == restoreTemp || slices.ContainsFunc(r.removals[strings.ToLower(path)], func(removal string) bool {
		other, err := r.files.Lstat(removal)
		return err == nil && os.SameFile(info, other)
	})
}

// obstacle says why a new file could not be put at path after the removals, or "" if it could.
func (r *rewind) obstacle(path string) string {
	reached, info, err := r.files.Reach(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ""
	case err != nil:
		return causeLeftOutNow
	case !r.files.Holds(reached, r.goingAway):
		return ""
	case reached == path && !info.IsDir():
		return causeIgnoredNow
	}
	return causeInTheWay
}
