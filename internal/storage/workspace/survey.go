package workspace

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// MaxReserveNames is how many ignored files and folders are looked at. An ignored folder that has
// more than are left of them is left out whole.
const MaxReserveNames = 10_000

// A survey knows the metadata of the ignored files that are not disposable.
type survey struct {
	// notes are those of the snapshot whose ignored names the holdings are.
	notes    objects.ID
	holdings map[string]*holding
	// watcher reports the changes to the holdings.
	watcher *watcher
	id      objects.ID // zero if there are no files
	// unheld are the files that a reserve has no room for, but for doubtful ones.
	unheld []string
}

// A holding is an ignored file, or an ignored folder with all that is in it.
type holding struct {
	files []found
	names int
	// crowded is true of a folder with too many names. Its one file is the folder itself.
	crowded bool
	// listed is true once it is known not to be crowded, and so is worth watching.
	listed bool
	// doubtful is true of a folder that is named like output, and of what is in one.
	doubtful bool
}

// found is a file or link, or a folder that is not entered.
type found struct {
	path     string
	info     disk.Info
	doubtful bool
}

// Survey returns the id of a tree that names the ignored files which cannot be made again, as of the
// latest snapshot, or "" if there are none. It reads none of them. Unheld are the files and folders,
// ignored or not, that a checkpoint would leave out, and the .git of each nested repository.
// Disposable and doubtful ones do not count.
func (w *Workspace) Survey(ctx context.Context) (id string, unheld []string, err error) {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return "", nil, err
	}
	defer done()
	if err := w.resurvey(ctx, false); err != nil {
		return "", nil, err
	}
	for _, e := range w.top.sub.leftOut() {
		unheld = append(unheld, e.Name)
	}
	for dir := range w.repos.nested {
		if info, err := os.Lstat(filepath.Join(w.root, dir, gitName)); err == nil && info.IsDir() {
			unheld = append(unheld, join(dir, gitName))
		}
	}
	if !w.survey.id.IsZero() {
		id = w.survey.id.String()
	}
	return id, append(unheld, w.survey.unheld...), nil
}

// Surveyed lists the files that differ between two surveys. If the first was pruned, known is
// false, and all of the second's are listed.
func (t *Trees) Surveyed(from, to string) (paths []string, known bool, err error) {
	release, err := t.share(context.Background())
	if err != nil {
		return nil, false, err
	}
	defer release()
	if known = from == "" || t.Has(from); !known {
		from = ""
	}
	changes, err := t.changes(plumbing.NewHash(from), plumbing.NewHash(to))
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths, known, err
}

// resurvey brings the survey up to date. Unless full is true, it looks only where the watcher saw changes.
func (w *Workspace) resurvey(ctx context.Context, full bool) error {
	v := &w.survey
	if w.alive.Err() != nil {
		return ErrClosed
	} else if w.top == nil {
		if _, err := w.update(ctx, true); err != nil {
			return err
		}
	}
	stale, changed := w.watcher.takeDirty(), false
	if v.holdings == nil || v.notes != w.top.sub.notes {
		before := v.holdings
		v.notes, v.holdings = w.top.sub.notes, map[string]*holding{}
		w.top.sub.visitIgnored("", false, func(path string, doubtful bool) {
			if v.holdings[path] = before[path]; before[path] == nil {
				v.holdings[path], stale = &holding{doubtful: doubtful}, append(stale, path)
			}
		})
		changed = !maps.Equal(before, v.holdings)
	}
	if full || w.watcher == nil || w.watcher != v.watcher {
		stale, v.watcher = slices.Collect(maps.Keys(v.holdings)), w.watcher
	}
	if changed = w.relist(stale, full) || changed; !changed && (v.id.IsZero() || w.Has(v.id.String())) {
		return nil
	}
	err := w.storeSurvey(ctx)
	if err != nil {
		v.holdings = nil
	}
	return err
}

// visitIgnored calls visit with each ignored name whose name does not make it disposable.
func (f *folder) visitIgnored(dir string, inDoubtful bool, visit func(path string, doubtful bool)) {
	for i := range f.entries {
		e := &f.entries[i]
		doubtful := inDoubtful || e.matches && isDoubtful(e.name, e.mode.Type() == objects.Folder)
		switch {
		case e.sub == nil && e.state != ignored, e.matches && isOutput(e.name, e.mode.Type() == objects.Folder):
		case e.sub != nil && !e.sub.notes.IsZero():
			e.sub.visitIgnored(join(dir, e.name), doubtful, visit)
		case e.sub == nil && e.matches && e.mode != 0:
			visit(join(dir, e.name), doubtful)
		}
	}
}

// relist lists some holdings again, and reports whether any has changed.
func (w *Workspace) relist(paths []string, full bool) (changed bool) {
	if len(paths) == 0 {
		return false
	}
	holdings, used := w.survey.holdings, map[bool]int{}
	for _, h := range holdings {
		used[h.doubtful] += h.names
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		h := holdings[path]
		if h == nil {
			continue
		}
		used[h.doubtful] -= h.names
		l := lister{Workspace: w, room: allowances[h.doubtful].names - used[h.doubtful], watching: h.listed, doubtful: h.doubtful}
		if h.crowded && !full {
			l.room = 0
		}
		w.watcher.follow(path)
		l.holding(path)
		used[h.doubtful] += l.names
		changed = changed || !slices.Equal(h.files, l.files)
		h.files, h.names, h.crowded, h.listed = l.files, l.names, l.crowded, !l.crowded
		if l.names > 0 && !l.watching {
			w.watcher.markDirty(path) // so that it is listed once more, while it is watched
		}
	}
	return changed
}

// A lister lists one holding.
type lister struct {
	*Workspace
	room     int
	watching bool
	doubtful bool

	files   []found
	names   int
	crowded bool
}

func (l *lister) holding(path string) {
	dir, err := disk.OpenFolder(filepath.Join(l.root, parent(path)))
	if err != nil {
		return
	}
	defer dir.Close()
	if info := l.name(dir, path, 0); l.crowded {
		l.files, l.names = []found{{path, info, l.doubtful}}, 0
	}
}

func (l *lister) name(dir disk.Folder, path string, depth int) disk.Info {
	name := base(path)
	info, err := dir.Stat(name)
	switch {
	case err != nil, info.Mode == 0, l.excluded[path], name == restoreTemp:
	case l.doubtful && isOutput(name, info.Mode.Type() == objects.Folder):
	case info.Mode.Type() != objects.Folder:
		if !isCompiled(dir, name, info) {
			l.files = append(l.files, found{path, info, l.doubtful})
		}
	case slices.Contains(toolFolders, name):
	case strings.EqualFold(name, gitName):
		l.files = append(l.files, found{path, disk.Info{Mode: info.Mode}, l.doubtful}) // only its going is a change
	case depth >= maxDepth || !l.folder(dir, path, depth):
		l.files = append(l.files, found{path, info, l.doubtful})
	}
	return info
}

// folder lists a folder, and reports whether it could be read.
func (l *lister) folder(above disk.Folder, path string, depth int) bool {
	if l.watching {
		l.watcher.watch(path)
	}
	dir, err := above.Folder(base(path))
	if err != nil {
		return disk.Vanished(err)
	}
	defer dir.Close()
	if l.crowded = l.room <= 0; l.crowded {
		return true
	}
	names, err := dir.Names()
	if l.names++; err != nil || slices.ContainsFunc(names, isToolMark) {
		return err == nil
	}
	l.names += len(names)
	l.crowded = l.names > l.room
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !l.crowded {
			l.name(dir, join(path, name), depth+1)
		}
	}
	return true
}

// all returns the survey's files, sorted by path.
func (v *survey) all() (files []found) {
	for _, h := range v.holdings {
		files = append(files, h.files...)
	}
	slices.SortFunc(files, func(a, b found) int { return strings.Compare(a.path, b.path) })
	return files
}

func (w *Workspace) storeSurvey(ctx context.Context) error {
	files := w.survey.all()
	if w.survey.id, w.survey.unheld = (objects.ID{}), nil; len(files) == 0 {
		return nil
	}
	release, err := w.share(ctx)
	if err != nil {
		return err
	}
	defer release()
	batch := w.store.Begin()
	defer batch.Abandon()
	top, fitting := &entry{state: held, sub: new(folder)}, fit(files)
	for _, file := range files {
		if top.place(file.path).leaveOut(file.info); !fitting[file.path] && !file.doubtful {
			w.survey.unheld = append(w.survey.unheld, file.path)
		}
	}
	if err := top.storeAll(batch); err != nil {
		return err
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	w.survey.id = top.id
	return w.recordUnseen(top.id)
}

// place adds an entry beneath the folder e, with the folders on the way. It is good until the next call.
func (e *entry) place(path string) *entry {
	name, rest, nested := strings.Cut(path, "/")
	f := e.sub
	i, found := f.search(name)
	if !found {
		f.entries = slices.Insert(f.entries, i, entry{name: name})
	}
	child := &f.entries[i]
	if !nested {
		return child
	}
	if child.sub == nil {
		child.state, child.mode, child.sub = held, plainFolder, new(folder)
	}
	return child.place(rest)
}

// storeAll stores the folder e and those beneath it.
func (e *entry) storeAll(batch *objects.Batch) error {
	for i := range e.sub.entries {
		if child := &e.sub.entries[i]; child.sub != nil {
			if err := child.storeAll(batch); err != nil {
				return err
			}
		}
	}
	return e.storeFolder(batch)
}
