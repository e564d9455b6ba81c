package sessions

import (
	"context"

	"fmt"
	"path"
	"sync"

	"go.uber.org/zap"
)

// filesEntry records that the working tree, or who may be writing to it, has changed since the entry before it.
type filesEntry struct {
	Tree string `json:"tree"`
	// Survey stands for the ignored files that cannot be made again.
	Survey string `json:"survey,omitempty"`
	// Busy means that a call, a check or a job may write from here on. If its process is lost, the
	// next changes are not surely the user's.
	Busy bool `json:"busy,omitzero"`
	// UserPaths were not changed by the agent's calls, so a rewind keeps them.
	UserPaths []string `json:"userPaths,omitempty"`
	// UnsurePaths changed during a call whose writes are not known.
	UnsurePaths []string `json:"unsurePaths,omitempty"`
	// Lost were changed by a call or a check, and no checkpoint holds them.
	Lost []string `json:"lost,omitempty"`
	// Unknown means that the earlier tree was pruned, so any file may have been changed by the user.
	Unknown bool `json:"unknown,omitzero"`
}

// lastObserved returns the journal's latest filesEntry and its number.
func (s *Session) lastObserved() (entry filesEntry, number int, err error) {
	if number = s.journal.Latest(kindFiles); number == s.writers.number {
		return s.writers.entry, number, nil
	}
	err = s.journal.Read(number, &entry)
	return entry, number, err
}

func (s *Session) recordFiles(entry filesEntry) error {
	if err := s.record(kindFiles, entry); err != nil {
		return err
	}
	s.branch.tree = entry.Tree
	s.writers.entry, s.writers.number = filesEntry{Tree: entry.Tree, Survey: entry.Survey, Busy: entry.Busy}, s.journal.Head()
	return nil
}

// observe records the working tree, and whose work its changes are. The caller holds s.observing.
func (s *Session) observe(ctx context.Context, snapshot func(context.Context) (string, error)) (string, error) {
	tree, err := s.workspace()
	if err != nil {
		return "", err
	}
	entry := filesEntry{Busy: s.beginObserving(tree)}
	var unheld []string
	if entry.Tree, err = snapshot(ctx); err == nil {
		entry.Survey, unheld, err = tree.Survey(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("cannot take a snapshot: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.see(entry.Tree)
	if s.stored.VerifiedTree == "" {
		s.stored.VerifiedTree = entry.Tree
		s.saveLater()
	}
	changes, err := s.attribute(&entry)
	if err != nil {
		return "", err
	}
	last := changes.last
	entry.Lost = s.noteUnheld(changes, unheld)
	if entry.Tree != last.Tree || entry.Survey != last.Survey || entry.Busy != last.Busy || len(entry.Lost) > 0 {
		err = s.recordFiles(entry)
	}
	if err == nil && entry.Survey != last.Survey {
		err = tree.Keep(entry.Survey) // the next observation may be days away
	}
	if users := by(changes.tree, byUser); err == nil && len(users) > 0 {
		err = s.userEdited(last.Tree, entry.Tree, users)
	}
	s.forgetWriters(entry.Busy)
	return entry.Tree, err
}

// pathSet compares paths as JSON carries them, so that a name that is not UTF-8 still matches after
// it has been through the journal or a client.
type pathSet map[string]bool

func set(paths []string) pathSet { return pathSet{}.add(paths) }

// add returns the set with the paths in it. A nil set gives a new one.
func (p pathSet) add(paths []string) pathSet {
	if p == nil {
		p = pathSet{}
	}
	for _, path := range paths {
		p[string([]rune(path))] = true
	}
	return p
}

func (p pathSet) has(path string) bool { return p[string([]rune(path))] }

// covers reports whether the set has a path or a folder above it. The root is ".".
func (p pathSet) covers(file string) bool {
	for file != "." && !p.has(file) {
		file = path.Dir(file)
	}
	return p.has(file)
}

// beginActing returns the working tree's id. Until done is called, changes count as the agent's
// unless they are known not to be. The session must stay owned until then.
func (s *Session) beginActing(ctx context.Context, k *kit) (done func(), tree string, err error) {
	s.observing.Lock()
	defer s.observing.Unlock()
	if tree, err = s.observe(ctx, k.tree.Snapshot); err == nil {
		err = s.reserveForTurn(ctx, k)
	}
	if err != nil {
		return nil, "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writers.undescribed++
	done, err = s.beginWriting(ctx, k, &s.writers.calls)
	return done, tree, err
}

// beginChecking brackets checks that run in the working tree. What they change is not the user's
// edit, and yet a rewind keeps it. The session must stay owned until done is called.
func (s *Session) beginChecking(ctx context.Context, k *kit) (done func(), err error) {
	s.observing.Lock()
	defer s.observing.Unlock()
	if _, err := s.observe(ctx, k.tree.Snapshot); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.beginWriting(ctx, k, &s.writers.checks)
}

// beginWritingAll makes all changes up to the next observation count as the agent's.
func (s *Session) beginWritingAll() error {
	s.writers.calls.lately, s.writers.written = true, pathSet{".": true}
	return s.markBusy()
}

func (s *Session) markBusy() error {
	last, number, err := s.lastObserved()
	if err != nil || last.Busy && number == s.writers.number {
		return err
	}
	return s.recordFiles(filesEntry{Tree: last.Tree, Survey: last.Survey, Busy: true})
}

// beginWriting opens a bracket just after an observation. The caller holds s.observing and s.mu.
func (s *Session) beginWriting(ctx context.Context, k *kit, kind *brackets) (done func(), err error) {
	if err := s.markBusy(); err != nil {
		return nil, err
	}
	s.useKit(k)
	kind.open++
	kind.lately = true
	release := s.hold()
	return sync.OnceFunc(func() {
		// The next observer waits for this one, but the next model request need not.
		s.observing.Lock()
		s.host.background.Go(func() {
			defer s.observing.Unlock()
			defer release()
			s.mu.Lock()
			kind.open--
			s.mu.Unlock()
			if _, err := s.observe(context.WithoutCancel(ctx), k.tree.Snapshot); err != nil {
				s.log.Warn("cannot record the agent's changes, so a rewind will keep them", zap.Error(err))
				s.mu.Lock()
				defer s.mu.Unlock()
				kind.lately, s.writers.untraced = kind.open > 0, true
			}
		})
	}), nil
}

// settledTree returns the working tree's id once every observation under way has been recorded.
func (s *Session) settledTree(context.Context) string {
	s.observing.Lock()
	defer s.observing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.branch.tree
}
