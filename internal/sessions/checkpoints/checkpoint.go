package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Checkpoint is a state of the files and the conversation that a rewind can return to.
type Checkpoint struct {
	Tree string `json:"tree"`
	// Reserve has the ignored files that cannot be made again.
	Reserve string `json:"reserve,omitempty"`
	// Exact means that a rewind also removes the ignored files that were added since.
	Exact bool      `json:"exact,omitzero"`
	Turn  int       `json:"turn"`
	Title string    `json:"title"`
	Time  time.Time `json:"time"`
	// Before is the journal entry that the conversation returns to.
	Before int `json:"before"`

	entry int
}

// Add keeps a tree, with the reserve that was taken for it, and records it on the present branch. It returns the journal entry.
func (t *Tracker) Add(point Checkpoint) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	point.Reserve = t.reserve
	if err := t.Workspace.Keep(point.Reserve, point.Tree); err != nil {
		return 0, fmt.Errorf("cannot keep a checkpoint: %w", err)
	}
	leftOut, err := leftOutOf(t.Workspace, point.Tree, point.Reserve)
	if err != nil {
		return 0, err
	}
	if names := strings.Join(leftOut, ", "); names != t.leftOut {
		if t.leftOut = names; names != "" {
			t.Log.Say(protocol.ItemNotice, "Checkpoints leave out these files, so a rewind cannot bring them back: %s", plaintext.Line(names, 500))
		}
	}
	point.Time = time.Now()
	return t.Log.Append(kindCheckpoint, point)
}

func leftOutOf(tree *workspace.Workspace, id, reserve string) ([]string, error) {
	leftOut, err := tree.LeftOut(id)
	if err != nil || !tree.Has(reserve) {
		return leftOut, err
	}
	ignored, err := tree.LeftOut(reserve)
	return append(leftOut, ignored...), err
}

// Stored returns this branch's checkpoints, oldest first.
func Stored(log *conversation.Log) (points []Checkpoint, err error) {
	err = log.Use(func(journal *store.Journal) error {
		for number := range journal.OnBranch(kindCheckpoint) {
			points = append(points, Checkpoint{entry: number})
			if err := journal.Read(number, &points[len(points)-1]); err != nil {
				return err
			}
		}
		return nil
	})
	slices.Reverse(points)
	return points, err
}

// List returns this branch's checkpoints, latest first.
func (t *Tracker) List(ctx context.Context) ([]protocol.Checkpoint, error) {
	points, err := Stored(t.Log)
	if err != nil || len(points) == 0 {
		return nil, err
	}
	now, err := t.Workspace.Snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot take a snapshot: %w", err)
	}
	list := make([]protocol.Checkpoint, len(points))
	for i, point := range points {
		listed := &list[len(list)-1-i]
		*listed = protocol.Checkpoint{Number: i + 1, Turn: point.Turn, Title: point.Title, Time: point.Time, Tree: point.Tree}
		if listed.Pruned = !t.Workspace.Has(point.Tree); listed.Pruned {
			continue
		}
		changes, err := t.Workspace.Diff(point.Tree, now)
		if err != nil {
			return nil, err
		}
		listed.ChangedFiles = len(changes)
		if listed.LeftOut, err = leftOutOf(t.Workspace, point.Tree, point.Reserve); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Changes returns the files that differ from a checkpoint.
func (t *Tracker) Changes(ctx context.Context, request Request) (protocol.Changes, error) {
	to, err := request.destination(t.Log)
	if err != nil {
		return protocol.Changes{}, err
	}
	changes := protocol.Changes{Root: t.Root, From: to.Tree}
	if !t.Workspace.Has(to.Tree) {
		return changes, ErrPruned
	}
	now, err := t.Workspace.Snapshot(ctx)
	if err != nil {
		return changes, fmt.Errorf("cannot take a snapshot: %w", err)
	}
	changes.Files, err = t.Workspace.Diff(to.Tree, now)
	return changes, err
}

// ReadFile returns a file from a stored tree.
func (t *Tracker) ReadFile(treeID, path string) (protocol.FileContent, error) {
	if !t.Workspace.Has(treeID) {
		return protocol.FileContent{}, ErrPruned
	}
	data, err := t.Workspace.ReadFile(treeID, path)
	if errors.Is(err, fs.ErrNotExist) {
		return protocol.FileContent{}, nil
	}
	return protocol.FileContent{Exists: true, Data: data}, err
}
