package checkpoints

import (
	"context"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"goalpost/internal/sessions/conversation"
)

// filesEntry records that the working tree, or who may be writing to it, has changed since the entry before it.
type filesEntry struct {
	Tree string `json:"tree"`
	// Survey stands for the ignored files that cannot be made again.
	Survey string `json:"survey,omitempty"`
	// Busy means that a call, a check or a background command may write from here on. If its process is lost, the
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

// LastTree returns the working tree as a session's last owner observed it, or "".
func LastTree(log *conversation.Log) string {
	var entry filesEntry
	if number := log.Latest(kindFiles); number > 0 {
		_ = log.Read(number, &entry) // an unknown tree has no changes to show
	}
	return entry.Tree
}

// lastObserved returns the journal's latest filesEntry and its number.
func (t *Tracker) lastObserved() (entry filesEntry, number int, err error) {
	if number = t.Log.Latest(kindFiles); number == t.writers.number {
		return t.writers.entry, number, nil
	}
	err = t.Log.Read(number, &entry)
	return entry, number, err
}

func (t *Tracker) recordFiles(entry filesEntry) error {
	number, err := t.Log.Append(kindFiles, entry)
	if err == nil {
		t.writers.entry, t.writers.number = filesEntry{Tree: entry.Tree, Survey: entry.Survey, Busy: entry.Busy}, number
	}
	return err
}

// observe records the working tree, and whose work its changes are. The caller holds t.observing.
func (t *Tracker) observe(ctx context.Context, snapshot func(context.Context) (string, error)) (tree string, err error) {
	entry := filesEntry{Busy: t.beginObserving()}
	var unheld []string
	if entry.Tree, err = snapshot(ctx); err == nil {
		entry.Survey, unheld, err = t.Workspace.Survey(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("cannot take a snapshot: %w", err)
	}
	changes, err := t.record(entry, unheld)
	if err != nil {
		return "", err
	}
	err = t.Session.Observed(changes.last.Tree, entry.Tree, by(changes.tree, byUser))
	if len(by(changes.tree, byAgent, byAgentPerhaps)) > 0 {
		t.Session.Worked(entry.Tree)
	}
	return entry.Tree, err
}

func (t *Tracker) record(entry filesEntry, unheld []string) (attribution, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changes, err := t.attribute(&entry)
	if err != nil {
		return changes, err
	}
	last := changes.last
	entry.Lost = t.noteUnheld(changes, unheld)
	if entry.Tree != last.Tree || entry.Survey != last.Survey || entry.Busy != last.Busy || len(entry.Lost) > 0 {
		err = t.recordFiles(entry)
	}
	if err == nil && entry.Survey != last.Survey {
		err = t.Workspace.Keep(entry.Survey) // the next observation may be days away
	}
	t.writers.forget(entry.Busy)
	return changes, err
}

// BeginCall returns the working tree's id. Until done is called, changes count as the agent's
// unless they are known not to be.
func (t *Tracker) BeginCall(ctx context.Context, writer Writer) (done func(), tree string, err error) {
	t.observing.Lock()
	defer t.observing.Unlock()
	if tree, err = t.observe(ctx, t.Workspace.Snapshot); err != nil {
		return nil, "", err
	}
	if t.Log.Latest(kindCheckpoint) < t.Log.Latest(conversation.KindTurn) { // the turn is about to take its checkpoint
		err = t.takeReserve(ctx)
	}
	if err == nil {
		done, err = t.beginWriting(ctx, writer, &t.writers.calls)
	}
	return done, tree, err
}

// BeginChecks brackets checks that run in the working tree. What they change is not the user's
// edit, and yet a rewind keeps it.
func (t *Tracker) BeginChecks(ctx context.Context, writer Writer) (done func(), err error) {
	t.observing.Lock()
	defer t.observing.Unlock()
	if _, err := t.observe(ctx, t.Workspace.Snapshot); err != nil {
		return nil, err
	}
	return t.beginWriting(ctx, writer, &t.writers.checks)
}

// markBusy is called with t.mu held.
func (t *Tracker) markBusy() error {
	last, number, err := t.lastObserved()
	if err != nil || last.Busy && number == t.writers.number {
		return err
	}
	return t.recordFiles(filesEntry{Tree: last.Tree, Survey: last.Survey, Busy: true})
}

// beginWriting opens a bracket just after an observation. The caller holds t.observing.
func (t *Tracker) beginWriting(ctx context.Context, writer Writer, kind *brackets) (done func(), err error) {
	t.mu.Lock()
	if err = t.markBusy(); err == nil {
		t.writers.begin(writer, kind)
	}
	t.mu.Unlock()
	if err != nil {
		return nil, err
	}
	start := t.Session.Later()
	return sync.OnceFunc(func() {
		// The next observer waits for this one, but the next model request need not.
		t.observing.Lock()
		start(func() {
			defer t.observing.Unlock()
			t.mu.Lock()
			kind.open--
			t.mu.Unlock()
			if _, err := t.observe(context.WithoutCancel(ctx), t.Workspace.Snapshot); err != nil {
				t.Logger.Warn("cannot record the agent's changes, so a rewind will keep them", zap.Error(err))
				t.mu.Lock()
				defer t.mu.Unlock()
				kind.lately, t.writers.untraced = kind.open > 0, true
			}
		})
	}), nil
}
