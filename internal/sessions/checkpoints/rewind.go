package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// Rewind returns the files, the conversation or both to a checkpoint. No tool may be running.
func (t *Tracker) Rewind(ctx context.Context, request Request) (protocol.RewindPreview, error) {
	t.observing.Lock()
	defer t.observing.Unlock()
	now, err := t.observe(ctx, t.Workspace.Scan)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	present, err := storeAll(ctx, t.Workspace, now)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	to, err := request.destination(t.Log)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	plan := workspace.Plan{Now: present.Joined, Target: cmp.Or(to.Joined, to.Tree)}
	preview := protocol.RewindPreview{Number: to.number, Tree: to.Tree}
	if request.Files {
		planned, err := t.planRewind(ctx, present, to)
		if err != nil {
			return preview, err
		}
		if _, shown := planned.choose(nil, nil); request.Plan != "" && request.Plan != shown.Plan {
			shown.Outdated = true
			return shown, nil
		}
		plan, preview = planned.choose(request.Include, request.Exclude)
	}
	entry, err := t.beginRewind(present, to, plan, request.Conversation)
	if err != nil {
		return preview, err
	}
	if len(plannedPaths(plan)) > 0 {
		if err := t.Workspace.Restore(ctx, plan); err != nil {
			return preview, fmt.Errorf("the rewind is unfinished: %w. Rewind again to finish it, or undo it", err)
		}
	}
	if now, err = t.observe(ctx, t.Workspace.Snapshot); err != nil {
		return preview, err
	}
	if len(plannedPaths(plan)) > 0 {
		t.Session.Worked(now)
	}
	if request.Files && to.number == 1 {
		t.Session.BackAtStart(to.Tree)
	}
	preview.MovedFiles, preview.MovedConversation = request.Files, entry.Conversation
	return preview, t.endRewind(entry, preview, request)
}

// beginRewind makes sure that the present state can be returned to.
func (t *Tracker) beginRewind(
	present stored, to destination, plan workspace.Plan, conversation bool,
) (*rewindEntry, error) {
	if to.unfinished != nil {
		return to.unfinished, nil
	}
	if err := t.Workspace.Keep(present.Joined, present.Reserve, present.Tree); err != nil {
		return nil, fmt.Errorf("cannot keep the present files, so nothing was rewound: %w", err)
	}
	entry := &rewindEntry{
		Number: to.number, Now: plan.Now, Target: plan.Target, Paths: plannedPaths(plan),
		NowTree: present.Tree, NowReserve: present.Reserve, TargetTree: to.Tree, Time: time.Now(),
		Conversation: conversation && !to.stays, From: t.Log.Head(), To: to.head,
	}
	if _, err := t.Log.Append(kindRewind, entry); err != nil {
		return nil, err
	}
	return entry, t.Log.Sync()
}

// endRewind moves the conversation, and lists the state before the rewind as a checkpoint.
func (t *Tracker) endRewind(entry *rewindEntry, preview protocol.RewindPreview, request Request) error {
	point := Checkpoint{
		Tree: cmp.Or(entry.NowTree, entry.Now), Turn: t.Log.Branch().Turns, Before: entry.From,
		Title: "Before the rewind to " + describe.RewindTarget(preview),
	}
	if entry.Number == 0 {
		point.Title = "Before the undo"
	}
	if entry.Conversation {
		err := t.Log.Rewind(entry.From, entry.To)
		if t.Session.Branched(); err != nil {
			return err
		}
	}
	t.mu.Lock()
	t.reserve = entry.NowReserve
	t.mu.Unlock()
	if _, err := t.Add(point); err != nil {
		return err
	}
	if note := brief.Rewound(entry.Paths, entry.Conversation, request.Files); note != "" && !request.Quiet {
		if err := t.Log.Note(note); err != nil {
			return err
		}
	}
	t.Log.Say(protocol.ItemNotice, "%s", describe.Rewound(preview))
	_, err := t.Log.Append(kindRewound, nil)
	return errors.Join(err, t.Log.Sync(), t.Workspace.Keep(t.Tree()))
}

// Undoably takes a checkpoint and lets change alter the files. A rewind then undoes the change to those that it covers.
func (t *Tracker) Undoably(ctx context.Context, title string, change func() error) (covers func(path string) bool, err error) {
	t.observing.Lock()
	defer t.observing.Unlock()
	if err := t.beginUndoable(ctx, title); err != nil {
		return nil, err
	}
	if err := change(); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	var undo protocol.RewindPreview
	if _, err = t.observe(ctx, t.Workspace.Scan); err == nil {
		undo, err = t.preview(ctx, Request{})
	}
	if err != nil { // the change is made all the same
		t.Logger.Warn("cannot record the changes for an undo", zap.Error(err))
	}
	t.Log.Say(protocol.ItemNotice, "%s: done. /rewind undoes it.", title)
	return set(slices.Concat(undo.Revert, undo.Remove, undo.Restore)).has, nil
}

// beginUndoable takes the checkpoint, and makes all changes up to the next observation count as the agent's.
func (t *Tracker) beginUndoable(ctx context.Context, title string) error {
	before, err := t.observe(ctx, t.Workspace.Scan)
	if err == nil {
		err = t.takeReserve(ctx)
	}
	if err == nil {
		_, err = t.Add(Checkpoint{Tree: before, Exact: true, Title: title, Before: t.Log.Head()})
	}
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writers.calls.lately, t.writers.written = true, pathSet{".": true}
	return t.markBusy()
}
