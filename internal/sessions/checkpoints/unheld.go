package checkpoints

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// unheldFiles are the files that no checkpoint would hold.
type unheldFiles struct {
	// users is true for the user's, and false for those that a call or a check made.
	users map[string]bool
	// toldLost are those whose loss the user has been told of.
	toldLost pathSet
}

// takeReserve stores the ignored files for the next checkpoint.
func (t *Tracker) takeReserve(ctx context.Context) error {
	reserve, err := t.Workspace.Reserve(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reserve = reserve
	return err
}

// noteUnheld learns which files no checkpoint would hold. It returns those of the user's that the
// agent has just changed, and tells the user.
func (t *Tracker) noteUnheld(changes attribution, now []string) (lost []string) {
	w, view := &t.writers, &t.unheld
	if len(now)+len(view.users) == 0 {
		return nil
	}
	changed, known := set(changes.by(byAgent, byAgentPerhaps)), view.users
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
		view.toldLost = view.toldLost.add(untold...)
		t.Log.Say(protocol.ItemNotice, "The worker changed or removed what no checkpoint holds, so a rewind cannot bring it back: %s",
			plaintext.Line(strings.Join(untold, ", "), 500))
	}
	users := set(changes.by(byUser))
	view.users = make(map[string]bool, len(now))
	for _, file := range now {
		isUsers, seen := known[file]
		view.users[file] = isUsers || !seen && (users.has(file) || !w.calls.lately && !w.checks.lately)
	}
	return lost
}

// Unheld names a file or folder of the user's that no checkpoint holds, and that lies at, above or
// beneath an absolute path. It returns "" if there is none.
func (t *Tracker) Unheld(ctx context.Context, absolute string) string {
	target, inside := relative(t.Root, absolute)
	if !inside || t.Background { // a run's files are copies
		return ""
	}
	t.observing.Lock()
	defer t.observing.Unlock()
	_, unheld, _ := t.Workspace.Survey(ctx) // if this fails, so does the snapshot before the call
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, file := range unheld {
		isUsers, seen := t.unheld.users[file]
		if (isUsers || !seen) && (pathSet{}.add(target).covers(file) || !isRepository(file) && pathSet{}.add(file).covers(target)) {
			return file
		}
	}
	return ""
}

// isRepository is true of a nested repository's .git, which git may write to: only its removal is a loss.
func isRepository(file string) bool { return path.Base(file) == ".git" }
