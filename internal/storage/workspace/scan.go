package workspace

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
)

const (
	// maxNames is how many files and folders, outside ignored folders, a working tree may have.
	maxNames = 1_000_000
	// maxDepth is how deep folders are entered. Deeper ones are left out.
	maxDepth = 200
	// maxWalkers is well above the number of processors, since many only wait for their subfolders.
	maxWalkers = 32
	// maxReaders bounds the memory that reading and compressing takes.
	maxReaders = 4
)

// A scan is one pass over the working tree. It updates the stat cache in place, so the cache is
// useless if the scan fails.
type scan struct {
	*Workspace
	ctx   context.Context
	fail  context.CancelCauseFunc
	start time.Time
	batch *objects.Batch
	// walkers holds a token for each extra goroutine.
	walkers chan struct{}
	// readers lends a buffer to each goroutine that reads a file, one for each processor.
	readers                 chan []byte
	listed, read, bytesRead atomic.Int64
}

// A place is where a folder stands in a scan.
type place struct {
	path  string
	depth int
	scope ignore.Scope
	// hint says where to look. If it is nil, look everywhere.
	hint *hint
}

// newScan prepares a scan. A cold one has no stat cache, and so reads every file.
func (w *Workspace) newScan(ctx context.Context, cold bool) *scan {
	processors := runtime.GOMAXPROCS(0)
	readers := min(processors, maxReaders)
	s := &scan{
		Workspace: w, start: w.now(),
		walkers: make(chan struct{}, maxWalkers),
		readers: make(chan []byte, readers),
	}
	if cold {
		s.batch = w.store.BeginRaw(readers)
	} else {
		s.batch = w.store.Begin()
	}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	if sparing := w.spares(); sparing != nil && processors > 1 && readers == processors {
		readers--
		context.AfterFunc(sparing, func() { s.readers <- nil })
	}
	for range readers {
		s.readers <- nil
	}
	return s
}

func (s *scan) run(top *entry, hints *hint) error {
	defer s.fail(nil)
	s.watcher.watch("")
	dir, err := disk.OpenFolder(s.root)
	if err != nil {
		return err
	}
	defer dir.Close()
	info, err := dir.Stat(".")
	if err != nil {
		return err
	}
	if err := s.folder(dir, top, info.Stamp(s.start), place{scope: s.repos.outer.Scope(), hint: hints}); err != nil {
		return err
	}
	return context.Cause(s.ctx)
}

// folder updates the folder e and what is in it. It returns an error if the folder cannot be
// listed; any other failure ends the scan through s.fail.
func (s *scan) folder(dir disk.Folder, e *entry, stamp disk.Stamp, at place) error {
	f := e.sub
	sameNames := s.dependable && e.stamp.Vouches(stamp)
	// A folder that is only on the way to a hinted one needs no look of its own.
	passing := at.hint != nil && !at.hint.changed && (sameNames || e.stamp == disk.Unsettled)
	changed := e.id.IsZero()
	if !passing {
		if !sameNames {
			names, err := dir.Names()
			if err != nil {
				return err
			}
			if s.listed.Add(int64(len(names))) > maxNames {
				s.fail(fmt.Errorf("it has over %d files that are not ignored; add rules to .gitignore", maxNames))
			}
			changed = f.setNames(names) || changed
		}
		e.stamp = stamp
		s.readRules(dir, f)
	}
	if at.path != "" && f.find(gitName) != nil {
		if repo := s.repos.nestedAt(at.path); repo.Found {
			at.scope = repo.Scope()
		}
	}
	at.scope = at.scope.With(f.rules)
	newRules := f.rulesKey != at.scope.Key()
	if newRules {
		f.rulesKey, at.hint, passing = at.scope.Key(), nil, false
	}

	var below *subscans
	for i := range f.entries {
		child := &f.entries[i]
		if passing && (child.sub == nil || at.hint.below[child.name] == nil) {
			continue
		}
		before := child.summary()
		if info, enter := s.examine(dir, child, at, newRules); !enter {
			changed = changed || child.summary() != before
		} else {
			if below == nil {
				below = new(subscans)
			}
			s.descend(dir, child, before, info, at, below)
		}
	}
	if below != nil {
		below.Wait()
		changed = changed || below.changed.Load()
	}
	if changed && s.ctx.Err() == nil {
		if err := e.storeFolder(s.batch); err != nil {
			s.fail(err)
		}
	}
	return nil
}

// subscans are the scans of one folder's subfolders.
type subscans struct {
	sync.WaitGroup
	changed atomic.Bool
}

// examine updates an entry, unless it is a folder that has to be entered.
func (s *scan) examine(dir disk.Folder, e *entry, at place, newRules bool) (info disk.Info, enter bool) {
	if strings.EqualFold(e.name, gitName) || e.name == restoreTemp {
		e.become(absent)
		return info, false
	}
	info, err := dir.Stat(e.name)
	if err != nil {
		s.unreadable(e, info, err)
		return info, false
	}
	isFolder := info.Mode.Type() == objects.Folder
	if newRules || e.mode == 0 || e.mode.Type() != info.Mode.Type() {
		e.matches = at.scope.Matches(e.name, isFolder)
	}
	e.mode = info.Mode
	switch {
	case info.Mode == 0, e.matches && !at.scope.Tracked(e.name, isFolder),
		len(s.excluded) > 0 && s.excluded[join(at.path, e.name)]:
		e.become(ignored)
	case isFolder && at.depth < maxDepth:
		return info, true
	case isFolder, info.Size > MaxFileSize:
		e.leaveOut(info)
	case e.state != held || !e.stamp.Vouches(info.Stamp(s.start)):
		s.storeFile(dir, e, info)
	}
	return info, false
}

// descend scans a subfolder if anything in it may have changed, in parallel if a walker is free.
func (s *scan) descend(dir disk.Folder, e *entry, before summary, info disk.Info, parent place, group *subscans) {
	at := place{path: join(parent.path, e.name), depth: parent.depth + 1, scope: parent.scope.Enter(e.name, e.matches)}
	// Watch first: then each change is either reported or seen below.
	if watched := s.watcher.watch(at.path); watched && parent.hint != nil && e.sub != nil {
		if at.hint = parent.hint.below[e.name]; at.hint == nil {
			if e.summary() != before {
				group.changed.Store(true)
			}
			return
		}
	}
	if e.sub == nil {
		e.become(held)
		e.sub = new(folder)
	}
	visit := func() {
		if s.ctx.Err() != nil {
			return
		}
		sub, err := dir.Folder(e.name)
		if err == nil {
			err = s.folder(sub, e, info.Stamp(s.start), at)
			sub.Close()
		}
		if err != nil {
			s.unreadable(e, info, err)
		}
		if e.summary() != before {
			group.changed.Store(true)
		}
	}
	if len(parent.hint.names()) == 1 {
		visit() // with one way to go, another goroutine only adds delay
		return
	}
	select {
	case s.walkers <- struct{}{}:
		group.Go(func() {
			visit()
			<-s.walkers
		})
	default:
		visit()
	}
}

// unreadable settles an entry that could not be read.
func (s *scan) unreadable(e *entry, info disk.Info, err error) {
	switch {
	case disk.Exhausted(err):
		s.fail(fmt.Errorf("%s: %w", e.name, err))
	case disk.Vanished(err):
		e.become(absent)
		e.mode = 0
	default:
		e.leaveOut(info)
		e.mode = info.Mode
	}
}

// setNames makes the entries match a listing, and reports whether any was dropped.
func (f *folder) setNames(names []string) (dropped bool) {
	slices.Sort(names)
	names = slices.Compact(names) // a folder that changes while it is listed can repeat a name
	if slices.EqualFunc(f.entries, names, func(e entry, name string) bool { return e.name == name }) {
		return false
	}
	entries, kept := make([]entry, len(names)), 0
	for i, name := range names {
		entries[i].name = name
		if old := f.find(name); old != nil {
			entries[i] = *old
			kept++
		}
	}
	dropped = kept < len(f.entries)
	f.entries = entries
	return dropped
}
