package sessions

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// writers is what this process knows of who has written to the working tree since it last observed it.
type writers struct {
	// entry is the last filesEntry that this process wrote, without its lists, and number its place in the journal.
	entry  filesEntry
	number int

	// linked are files that a command has given a second name, so that any later one could write them unseen.
	linked pathSet

	calls, checks brackets
	// kit has the shell and the worker that may have written.
	kit *kit
	// undescribed counts the calls that have not said what they write.
	undescribed int
	// untraced is true if something may have written files that written lacks.
	untraced bool
	written  pathSet
	// earlier were written before the last observation, and a job may still have them open.
	earlier pathSet
}

// brackets count the calls, or the checks, that may write.
type brackets struct {
	open int
	// lately is true if one has been open since the last observation.
	lately bool
}

// Performing implements worker.Guard.
func (t *turn) Performing(request permit.Request) {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	switch request.Tool {
	case "write", "edit":
		path := shell.Resolve(shell.Absolute(request.Path, s.Root, ""))
		s.noteWritten(path)
		if relative, inside := s.relative(path); inside && s.Background() {
			if err := s.host.Home.AddAuthored(s.ID, relative); err != nil {
				s.fail(err) // if it is ignored, an apply could leave it behind
			}
		}
	case "bash": // the shell knows
	default:
		return
	}
	s.writers.undescribed--
}

// noteWritten takes paths that are absolute or relative to the root.
func (s *Session) noteWritten(paths ...string) {
	for _, path := range paths {
		if relative, ok := s.relative(path); ok {
			s.writers.written = s.writers.written.add([]string{relative})
		}
	}
}

func (s *Session) relative(path string) (relative string, inside bool) {
	relative, err := filepath.Rel(s.Root, shell.Absolute(path, s.Root, ""))
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func (s *Session) useKit(k *kit) {
	w := &s.writers
	if w.kit != k {
		_, _ = k.shell.TakeWrites() // what it ran outside any bracket has been observed
		w.untraced = w.untraced || w.kit != nil
	}
	w.kit = k
}

// externalAgentLives reports whether an agent's own process, which can write at any time, may be running.
func (s *Session) externalAgentLives() bool {
	k := s.writers.kit
	return k != nil && k == s.kit && k.worker != nil && k.model == nil
}

// mayWrite reports whether anything but the user may be writing now.
func (s *Session) mayWrite() bool {
	w := &s.writers
	return w.calls.open+w.checks.open > 0 || w.kit != nil && w.kit.shell.HasJobs() || s.externalAgentLives()
}

// forgetWriters ends an observation. It keeps what bears on the next.
func (s *Session) forgetWriters(busy bool) {
	w := &s.writers
	w.calls.lately, w.checks.lately = w.calls.open > 0, w.checks.open > 0
	switch {
	case !busy:
		*w = writers{entry: w.entry, number: w.number, linked: w.linked}
	case !w.calls.lately && !w.checks.lately:
		w.earlier = w.earlier.add(slices.Collect(maps.Keys(w.written)))
		w.written, w.undescribed, w.untraced = nil, 0, s.externalAgentLives()
	}
}

// An author is who changed a file, as far as is known.
type author int

const (
	byAgent author = iota
	// byAgentPerhaps is for a change during a call whose writes are not known.
	byAgentPerhaps
	// byAnyone is for a change outside the agent's calls that a check, a job or a lost process may have made.
	byAnyone
	byUser
)

// takeWrites adds what commands have written to what is known.
func (s *Session) takeWrites() {
	if w := &s.writers; w.kit != nil {
		paths, complete := w.kit.shell.TakeWrites()
		s.noteWritten(paths...)
		w.untraced = w.untraced || !complete
	}
}

// beginObserving makes sure that the next snapshot sees all that commands are known to have written.
// It reports whether they may write more. The caller must not hold s.mu.
func (s *Session) beginObserving(tree *workspace.Workspace) (busy bool) {
	w := &s.writers
	s.mu.Lock()
	busy = s.mayWrite() // before the snapshot, which misses what a job writes as it ends
	s.takeWrites()
	paths := slices.Collect(maps.Keys(w.written))
	if !busy {
		paths = slices.AppendSeq(paths, maps.Keys(w.earlier))
	}
	s.mu.Unlock()

	tree.Written(paths)
	if linked := slices.DeleteFunc(paths, func(path string) bool { return !tree.Linked(path) }); len(linked) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.linked = w.linked.add(linked)
	}
	return busy
}

// authors returns a function that says who changed a file since the last observation. Indirect is
// true if it could have changed with no write to its path.
func (s *Session) authors(last filesEntry, number int) func(path string, indirect bool) author {
	w := &s.writers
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
	s.takeWrites()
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
func (s *Session) attribute(entry *filesEntry) (a attribution, err error) {
	tree, err := s.workspace()
	if err != nil {
		return a, err
	}
	last, number, err := s.lastObserved()
	if a.last = last; err != nil || last.Tree == "" {
		return a, err
	}
	authorOf := s.authors(last, number)
	if entry.Tree == last.Tree && entry.Survey == last.Survey {
		return a, nil
	}
	if entry.Unknown = !tree.Has(last.Tree); entry.Unknown {
		return a, nil
	}
	changes, err := tree.Diff(last.Tree, entry.Tree)
	if err != nil {
		return a, err
	}
	indirect := indirectChanges(tree, last.Tree, entry.Tree)
	a.tree, a.ignored = make(map[string]author, len(changes)), map[string]author{}
	for _, change := range changes {
		who := authorOf(change.Path, false)
		if who == byUser && last.Busy {
			who = authorOf(change.Path, indirect(change))
		}
		if who != byUser && who != byAgent && s.savedInEditor(tree, last.Tree, entry.Tree, change.Path) {
			who = byUser
		}
		a.tree[change.Path] = who
	}
	if entry.Survey != last.Survey {
		ignored, known, err := tree.Surveyed(last.Survey, entry.Survey)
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
		err = s.dropRewound(tree, entry.Tree, a)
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
		return set(then).add(present)
	})
	return func(change protocol.FileChange) bool {
		return tree.Linked(change.Path) || leftOut().covers(change.Path) ||
			change.Kind == protocol.ChangeAdded && tree.IgnoredIn(before, change.Path) != "" ||
			change.Kind == protocol.ChangeDeleted && tree.IgnoredIn(now, change.Path) != ""
	}
}

// savedInEditor reports whether saves in an editor, and nothing else, led from a file's content in one tree to that in another.
func (s *Session) savedInEditor(tree *workspace.Workspace, before, now, path string) bool {
	saves := s.host.Home.Saves(filepath.Join(s.Root, path))
	if saves.Time.IsZero() {
		return false
	}
	from, _ := tree.ReadFile(before, path) // a new file begins empty
	to, err := tree.ReadFile(now, path)
	return err == nil && saves.Lead(from, to)
}

// dropRewound takes out the changes that a rewind has made, which has not finished yet or was cut short.
func (s *Session) dropRewound(tree *workspace.Workspace, now string, a attribution) error {
	rewind, err := s.lastRewind()
	if err != nil || rewind == nil || !rewind.interrupted || !tree.Has(rewind.Target) {
		return err
	}
	undone, err := tree.Diff(rewind.Target, now)
	planned, stillDiffer := set(rewind.Paths), set(paths(undone))
	maps.DeleteFunc(a.tree, func(path string, _ author) bool {
		return planned.has(path) && (!stillDiffer.has(path) || tree.Matches(rewind.Target, path))
	})
	maps.DeleteFunc(a.ignored, func(path string, _ author) bool { return planned.has(path) && tree.Matches(rewind.Target, path) })
	return err
}
