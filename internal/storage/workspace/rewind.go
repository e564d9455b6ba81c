package workspace

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
)

// A rewind is what planning and restoring both need to know.
type rewind struct {
	*Workspace
	files    *os.Root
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
	r := &rewind{Workspace: w, release: release, now: ids[0], target: ids[1], removals: map[string][]string{}, scopes: map[string]ignore.Scope{}}
	if r.files, err = os.OpenRoot(w.root); err != nil {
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
	return slices.ContainsFunc(r.removals[strings.ToLower(path)], func(removal string) bool {
		other, err := r.files.Lstat(removal)
		return err == nil && os.SameFile(info, other)
	})
}

// obstacle says why a new file could not be put at path after the removals, or "" if it could.
func (r *rewind) obstacle(path string) string {
	reached, info, err := r.reach(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ""
	case err != nil:
		return causeLeftOutNow
	case r.clears(reached, info):
		return ""
	case reached == path && !info.IsDir():
		return causeIgnoredNow
	}
	return causeInTheWay
}

// clears reports whether the removals leave nothing at path but empty folders.
func (r *rewind) clears(path string, info fs.FileInfo) bool {
	if !info.IsDir() {
		return r.goingAway(path, info) || base(path) == restoreTemp
	}
	names, err := r.names(path)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool {
		info, err := r.files.Lstat(join(path, name))
		return err != nil || !r.clears(join(path, name), info)
	})
}

func (r *rewind) names(dir string) ([]string, error) {
	file, err := r.files.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

// reach walks towards path through real folders only. It describes path, or else the first thing
// on the way that is not a folder.
func (r *rewind) reach(path string) (reached string, info fs.FileInfo, err error) {
	for name := range strings.SplitSeq(path, "/") {
		reached = join(reached, name)
		if info, err = r.files.Lstat(reached); err != nil || !info.IsDir() {
			break
		}
	}
	return reached, info, err
}
