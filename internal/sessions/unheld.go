package sessions

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// reserveForTurn stores the ignored files for the checkpoint that the turn is about to take, if it has none yet.
func (s *Session) reserveForTurn(ctx context.Context, k *kit) error {
	s.mu.Lock()
	needed := s.journal.Latest(kindCheckpoint) < s.journal.Latest(kindTurn)
	s.mu.Unlock()
	if !needed {
		return nil
	}
	reserve, err := k.tree.Reserve(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.reserve = reserve
	return err
}

// noteUnheld learns which files no checkpoint would hold. It returns those of the user's that the
// agent has just changed, and tells the user.
func (s *Session) noteUnheld(changes attribution, now []string) (lost []string) {
	w, view := &s.writers, &s.files
	if len(now)+len(view.unheld) == 0 {
		return nil
	}
	changed, known := set(changes.by(byAgent, byAgentPerhaps)), view.unheld
	for file := range w.written {
		for dir := path.Dir(file); w.calls.lately && dir != "."; dir = path.Dir(dir) {
			changed[dir] = true // a folder that is left out whole shows no change of its own
		}
	}
	for _, file := range slices.Sorted(maps.Keys(known)) {
		harmed := changed.has(file)
		if isRepository(file) {
			harmed = w.calls.lately && !slices.Contains(now, file)
		}
		if known[file] && harmed {
			lost = append(lost, file)
		}
	}
	if untold := slices.DeleteFunc(slices.Clone(lost), view.toldLost.has); len(untold) > 0 {
		view.toldLost = view.toldLost.add(untold)
		s.say(protocol.ItemNotice, "The worker changed or removed what no checkpoint holds, so a rewind cannot bring it back: %s",
			plaintext.Line(strings.Join(untold, ", "), 500))
	}
	users := set(changes.by(byUser))
	view.unheld = make(map[string]bool, len(now))
	for _, file := range now {
		isUsers, seen := known[file]
		view.unheld[file] = isUsers || !seen && (users.has(file) || !w.calls.lately && !w.checks.lately)
	}
	return lost
}

// unheld names a file or folder of the user's that no checkpoint holds, and that lies at, above or
// beneath an absolute path. It returns "" if there is none. The caller must not hold s.mu.
func (s *Session) unheld(absolute string) string {
	target, inside := s.relative(absolute)
	tree, err := s.workspace()
	if !inside || err != nil || s.Background() { // a run's files are copies
		return ""
	}
	s.observing.Lock()
	defer s.observing.Unlock()
	_, unheld, _ := tree.Survey(s.host.ctx) // if this fails, so does the snapshot before the call
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range unheld {
		isUsers, seen := s.files.unheld[file]
		if (isUsers || !seen) && (set([]string{target}).covers(file) || !isRepository(file) && set([]string{file}).covers(target)) {
			return file
		}
	}
	return ""
}

// isRepository is true of a nested repository's .git, which git may write to: only its removal is a loss.
func isRepository(file string) bool { return path.Base(file) == ".git" }
