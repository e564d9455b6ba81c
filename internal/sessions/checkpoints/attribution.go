package checkpoints

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// An author is who changed a file, as far as is known.
type author int

const (
	byAgent author = iota
	// byAgentPerhaps is for a change during a call whose writes are not known.
	byAgentPerhaps
	// byAnyone is for a change outside the agent's calls that a check, a background command or a lost process may have made.
	byAnyone
	byUser
)

// authors returns a function that says who changed a file since the last observation. Indirect is
// true if it could have changed with no write to its path.
func (t *Tracker) authors(last filesEntry, number int) func(path string, indirect bool) author {
	w := &t.writers
	if !last.Busy {
		return func(path string, _ bool) author {
			if w.linked.has(path) { // the watcher may have missed the write
				return byAnyone
			}
			return byUser
		}
	} else if number != w.number {
		return func(string, bool) author { return byAnyone }
	}
	w.takeWrites(t.Root)
	return func(path string, indirect bool) author {
		switch written := w.written.covers(path); {
		case written && (w.calls.lately || !w.checks.lately):
			return byAgent
		case !written && !indirect && !w.untraced && w.undescribed == 0 && !w.earlier.covers(path) && !w.linked.has(path):
			return byUser
		case w.calls.lately:
			return byAgentPerhaps
		}
		return byAnyone
	}
}

// An attribution says whose work the changes since an observation are.
type attribution struct {
	last filesEntry
	// tree has the files that count for the tree's id, and ignored the others.
	tree, ignored map[string]author
}

// by lists the files that have any of the authors.
func by(files map[string]author, authors ...author) (paths []string) {
	for path, who := range files {
		if slices.Contains(authors, who) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (a attribution) by(authors ...author) []string {
	return append(by(a.tree, authors...), by(a.ignored, authors...)...)
}

// attribute fills in whose work the changes up to an entry's trees are.
func (t *Tracker) attribute(entry *filesEntry) (a attribution, err error) {
	last, number, err := t.lastObserved()
	if a.last = last; err != nil || last.Tree == "" {
		return a, err
	}
	authorOf := t.authors(last, number)
	if entry.Tree == last.Tree && entry.Survey == last.Survey {
		return a, nil
	}
	if entry.Unknown = !t.Workspace.Has(last.Tree); entry.Unknown {
		return a, nil
	}
	changes, err := t.Workspace.Diff(last.Tree, entry.Tree)
	if err != nil {
		return a, err
	}
	indirect := indirectChanges(t.Workspace, last.Tree, entry.Tree)
	a.tree, a.ignored = make(map[string]author, len(changes)), map[string]author{}
	for _, change := range changes {
		who := authorOf(change.Path, false)
		if who == byUser && last.Busy {
			who = authorOf(change.Path, indirect(change))
		}
		if who != byUser && who != byAgent && t.savedInEditor(last.Tree, entry.Tree, change.Path) {
			who = byUser
		}
		a.tree[change.Path] = who
	}
	if entry.Survey != last.Survey {
		ignored, known, err := t.Workspace.Surveyed(last.Survey, entry.Survey)
		if err != nil {
			return a, err
		}
		for _, path := range ignored {
			if _, moved := a.tree[path]; !moved && known {
				a.ignored[path] = authorOf(path, false)
			} else if !moved {
				a.ignored[path] = byAnyone
			}
		}
	}
	if len(a.by(byAgent)) < len(a.tree)+len(a.ignored) { // which spares most steps a search of the journal
		err = t.dropRewound(entry.Tree, a)
	}
	entry.UserPaths, entry.UnsurePaths = a.by(byUser, byAnyone), a.by(byAgentPerhaps)
	return a, err
}

// indirectChanges returns a test for the changes that need no write to their path: through another
// hard link, or by an ignore rule or a folder's permissions, which take a file into the tree or out of it.
func indirectChanges(tree *workspace.Workspace, before, now string) func(protocol.FileChange) bool {
	leftOut := sync.OnceValue(func() pathSet {
		then, err1 := tree.LeftOut(before)
		present, err2 := tree.LeftOut(now)
		if err1 != nil || err2 != nil {
			return pathSet{".": true}
		}
		return set(then).add(present...)
	})
	return func(change protocol.FileChange) bool {
		return tree.Linked(change.Path) || leftOut().covers(change.Path) ||
			change.Kind == protocol.ChangeAdded && tree.IgnoredIn(before, change.Path) != "" ||
			change.Kind == protocol.ChangeDeleted && tree.IgnoredIn(now, change.Path) != ""
	}
}

// savedInEditor reports whether saves in an editor, and nothing else, led from a file's content in one tree to that in another.
func (t *Tracker) savedInEditor(before, now, path string) bool {
	saves := t.Log.Home.Saves(filepath.Join(t.Root, path))
	if saves.Time.IsZero() {
		return false
	}
	from, _ := t.Workspace.ReadFile(before, path) // a new file begins empty
	to, err := t.Workspace.ReadFile(now, path)
	return err == nil && saves.Lead(from, to)
}

// dropRewound takes out the changes that a rewind has made, which has not finished yet or was cut short.
func (t *Tracker) dropRewound(now string, a attribution) error {
	rewind, err := lastRewind(t.Log)
	if err != nil || rewind == nil || !rewind.interrupted || !t.Workspace.Has(rewind.Target) {
		return err
	}
	undone, err := t.Workspace.Diff(rewind.Target, now)
	planned, stillDiffer := set(rewind.Paths), set(Paths(undone))
	maps.DeleteFunc(a.tree, func(path string, _ author) bool {
		return planned.has(path) && (!stillDiffer.has(path) || t.Workspace.Matches(rewind.Target, path))
	})
	maps.DeleteFunc(a.ignored, func(path string, _ author) bool { return planned.has(path) && t.Workspace.Matches(rewind.Target, path) })
	return err
}
