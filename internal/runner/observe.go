package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/zap"
)

// filesEntry records that the working tree has changed since the entry before it.
type filesEntry struct {
	Tree string `json:"tree"`
	// UserPaths changed while the agent was not acting.
	UserPaths []string `json:"userPaths,omitempty"`
	// Unknown means that the earlier tree was pruned, so any file may have been changed by the user.
	Unknown bool `json:"unknown,omitzero"`
}

// observe records the working tree. What changed since the last observation is the user's work
// unless the agent has been acting. The caller holds s.observing.
func (s *Session) observe(ctx context.Context, snapshot func(context.Context) (string, error)) (string, error) {
	now, err := snapshot(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot take a snapshot: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.see(now)
	if s.stored.VerifiedTree == "" {
		s.stored.VerifiedTree = now
		s.saveLater()
	}
	if now == s.branch.tree {
		return now, nil
	}
	entry := filesEntry{Tree: now}
	if s.acting == 0 {
		if entry, err = s.userChanges(now); err != nil {
			return "", err
		}
	}
	if err := errors.Join(s.record(kindFiles, entry), s.userEdited(s.branch.tree, now, entry.UserPaths)); err != nil {
		return "", err
	}
	s.branch.tree = now
	return now, nil
}

// userChanges describes the changes since the last observation as the user's, but for those that a
// rewind made before it was cut short.
func (s *Session) userChanges(now string) (filesEntry, error) {
	entry := filesEntry{Tree: now}
	tree, err := s.workspace()
	if err != nil || s.branch.tree == "" {
		return entry, err
	}
	if entry.Unknown = !tree.Has(s.branch.tree); entry.Unknown {
		return entry, nil
	}
	changes, err := tree.Diff(s.branch.tree, now)
	if err != nil {
		return entry, err
	}
	entry.UserPaths = paths(changes)
	rewind, err := s.lastRewind()
	if err != nil || rewind == nil || !rewind.interrupted || !tree.Has(rewind.Target) {
		return entry, err
	}
	undone, err := tree.Diff(rewind.Target, now)
	planned, stillDiffer := set(rewind.Paths), set(paths(undone))
	entry.UserPaths = slices.DeleteFunc(entry.UserPaths, func(path string) bool { return planned.has(path) && !stillDiffer.has(path) })
	return entry, err
}

// pathSet compares paths as JSON carries them, so that a name that is not UTF-8 still matches after
// it has been through the journal or a client.
type pathSet map[string]bool

func set(paths []string) pathSet { return pathSet{}.add(paths) }

func (p pathSet) add(paths []string) pathSet {
	for _, path := range paths {
		p[string([]rune(path))] = true
	}
	return p
}

func (p pathSet) has(path string) bool { return p[string([]rune(path))] }

// beginActing returns the working tree's id. Changes count as the agent's until done is called.
// The session must stay owned until then.
func (s *Session) beginActing(ctx context.Context, k *kit) (done func(), tree string, err error) {
	s.observing.Lock()
	defer s.observing.Unlock()
	if tree, err = s.observe(ctx, k.tree.Snapshot); err != nil {
		return nil, "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acting++
	release := s.hold()
	return sync.OnceFunc(func() {
		// The next observer waits for this one, but the next model request need not.
		s.observing.Lock()
		s.host.background.Go(func() {
			defer s.observing.Unlock()
			defer release()
			if _, err := s.observe(context.WithoutCancel(ctx), k.tree.Snapshot); err != nil {
				s.log.Warn("cannot record the agent's changes, so they will count as the user's", zap.Error(err))
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.acting--
		})
	}), tree, nil
}

// settledTree returns the working tree's id once every observation under way has been recorded.
func (s *Session) settledTree(context.Context) string {
	s.observing.Lock()
	defer s.observing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.branch.tree
}
