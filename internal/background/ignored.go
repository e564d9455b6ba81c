package background

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/storage/git"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/plaintext"
)

// ignoredWork is what a run has done to ignored files. They may be secret, so they never go through git.
type ignoredWork struct {
	// bring can be put in the checkout, each over a file with this stamp.
	bring map[string]stamp
	// stuck cannot, and would be lost with the run.
	stuck []string
	// own are the run's changes to its copies of the user's data, and its removals, which are no work.
	own []string
}

// weighIgnored sorts a run's ignored files. It takes those out of a merge's changes that the run no
// longer ignores and the checkout still does.
func (rs Runs) weighIgnored(run *Run, l *ledger, work result, m *merge) ignoredWork {
	files := rs.ignoredFiles(run, work)
	m.changes = slices.DeleteFunc(m.changes, func(c git.Change) bool {
		ours := filepath.Join(run.Checkout, c.Path)
		_, cloned := l.Ignored[c.Path]
		taken := !c.From.IsFile() && git.HasFile(m.checkout.Dir, c.Path) && !m.renamesCase(c.Path) &&
			(cloned || contentOf(ours) == contentOf(filepath.Join(run.Worktree, c.Path)))
		if taken {
			files[c.Path] = c.Path
		}
		return taken
	})
	w, unchangeable := ignoredWork{bring: map[string]stamp{}}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		theirs, ours := filepath.Join(run.Worktree, name), filepath.Join(run.Checkout, name)
		first, cloned := l.Ignored[name]
		if cloned && first == stampOf(theirs) {
			continue
		}
		oursStamp, blocked := stampOf(ours), git.FirstFile(m.checkout.Dir, name)
		switch now, present := contentOf(theirs), contentOf(ours); {
		case now == noContent: // a folder that was not looked into
			w.stuck = append(w.stuck, name)
		case now == present, slices.Contains(l.Known[name], now) && !slices.Contains(l.Replaced[name], present):
		case !cloned && blocked == "" && !exists(ours), blocked == name && slices.Contains(l.Known[name], present):
			w.bring[name] = oursStamp
		case isSource(theirs) || !cloned && !oursStamp.Exists():
			w.stuck = append(w.stuck, name)
		default:
			w.own, unchangeable[files[name]] = append(w.own, name), true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.bring)) {
		// One part of a database would corrupt the rest.
		database := workspace.Database(name)
		if _, brought := w.bring[database]; database != name && !brought && exists(filepath.Join(run.Checkout, database)) {
			w.own = append(w.own, name)
			delete(w.bring, name)
		} else if unchangeable[files[name]] {
			w.stuck = append(w.stuck, name)
			delete(w.bring, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Ignored)) {
		if exists(run.Worktree) && !exists(filepath.Join(run.Worktree, name)) && exists(filepath.Join(run.Checkout, name)) {
			w.own = append(w.own, name)
		}
	}
	return w
}

// ignoredFiles maps each of the worktree's ignored files that may be work to the ignored name that it lies under.
func (rs Runs) ignoredFiles(run *Run, work result) map[string]string {
	files := map[string]string{}
	for _, file := range workspace.Irreplaceable(run.Worktree, work.ignored) {
		files[file.Path] = file.Under
	}
	// What the worker wrote with its own tools is no build output, whatever its folder is called.
	for _, file := range rs.Home.Authored(run.ID) {
		relative, err := filepath.Rel(run.Worktree, filepath.Join(run.Root(), file))
		name := filepath.ToSlash(relative)
		for above := name; err == nil && filepath.IsLocal(relative) && above != "."; above = path.Dir(above) {
			if slices.Contains(work.ignored, above) && git.FirstFile(run.Worktree, name) == name {
				files[name] = name
			}
		}
	}
	return files
}

// notes tells the user what an apply has left in the worktree.
func (w ignoredWork) notes(run *Run) (notes []string) {
	if len(w.stuck) > 0 {
		notes = append(notes, w.stuckNote(run))
	}
	if len(w.own) > 0 {
		notes = append(notes, "The run changed or removed its own copies of these ignored files, and yours stay as they are: "+someOf(w.own))
	}
	return notes
}

func (w ignoredWork) stuckNote(run *Run) string {
	return fmt.Sprintf("These ignored files of the run's cannot take the place of yours, so they are only in %s: %s.",
		run.Worktree, someOf(w.stuck))
}

func someOf(paths []string) string { return plaintext.Line(strings.Join(paths, ", "), 300) }
