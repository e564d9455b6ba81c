package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

type checkpointEntry struct {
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
}

// addCheckpoint keeps a tree, with the reserve that was taken for it, and records it on the present branch. It returns the journal entry.
func (s *Session) addCheckpoint(point checkpointEntry) (int, error) {
	tree, err := s.workspace()
	if err != nil {
		return 0, err
	}
	point.Reserve = s.files.reserve
	if err := tree.Keep(point.Reserve, point.Tree); err != nil {
		return 0, fmt.Errorf("cannot keep a checkpoint: %w", err)
	}
	leftOut, err := leftOutOf(tree, point.Tree, point.Reserve)
	if err != nil {
		return 0, err
	}
	if names := strings.Join(leftOut, ", "); names != s.files.leftOut {
		if s.files.leftOut = names; names != "" {
			s.say(protocol.ItemNotice, "Checkpoints leave out these files, so a rewind cannot bring them back: %s", plaintext.Line(names, 500))
		}
	}
	point.Time = time.Now()
	err = s.record(kindCheckpoint, point)
	return s.journal.Head(), err
}

func leftOutOf(tree *workspace.Workspace, id, reserve string) ([]string, error) {
	leftOut, err := tree.LeftOut(id)
	if err != nil || !tree.Has(reserve) {
		return leftOut, err
	}
	ignored, err := tree.LeftOut(reserve)
	return append(leftOut, ignored...), err
}

func (s *Session) checkpointAt(entry int) (point checkpointEntry, err error) {
	return point, s.journal.Read(entry, &point)
}

// checkpointEntries returns the journal entries of this branch's checkpoints, oldest first.
func (s *Session) checkpointEntries() []int {
	var entries []int
	for number, kind := range s.journal.Branch(s.journal.Head()) {
		if kind == kindCheckpoint {
			entries = append(entries, number)
		}
	}
	slices.Reverse(entries)
	return entries
}

// Checkpoints returns this branch's checkpoints, latest first.
func (s *Session) Checkpoints(ctx context.Context) ([]protocol.Checkpoint, error) {
	points, err := s.storedCheckpoints()
	if err != nil || len(points) == 0 {
		return nil, err
	}
	tree, err := s.workspace()
	if err != nil {
		return nil, err
	}
	now, err := tree.Snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot take a snapshot: %w", err)
	}
	list := make([]protocol.Checkpoint, len(points))
	for i, point := range points {
		listed := &list[len(list)-1-i]
		*listed = protocol.Checkpoint{Number: i + 1, Turn: point.Turn, Title: point.Title, Time: point.Time, Tree: point.Tree}
		if listed.Pruned = !tree.Has(point.Tree); listed.Pruned {
			continue
		}
		changes, err := tree.Diff(point.Tree, now)
		if err != nil {
			return nil, err
		}
		listed.ChangedFiles = len(changes)
		if listed.LeftOut, err = leftOutOf(tree, point.Tree, point.Reserve); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// storedCheckpoints returns this branch's checkpoints, oldest first.
func (s *Session) storedCheckpoints() (points []checkpointEntry, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	for _, entry := range s.checkpointEntries() {
		point, err := s.checkpointAt(entry)
		if err != nil {
			return nil, err
		}
		points = append(points, point)
	}
	return points, nil
}

// CheckpointChanges returns the files that differ from a checkpoint.
func (s *Session) CheckpointChanges(ctx context.Context, params protocol.CheckpointParams) (protocol.Changes, error) {
	to, err := s.findDestination(rewindRequest{number: params.Number, undo: params.Undo})
	if err != nil {
		return protocol.Changes{}, err
	}
	return s.changesSince(ctx, to.Tree)
}

// ReadFile returns a file from a stored tree.
func (s *Session) ReadFile(treeID, path string) (protocol.FileContent, error) {
	tree, err := s.workspace()
	if err != nil {
		return protocol.FileContent{}, err
	}
	if !tree.Has(treeID) {
		return protocol.FileContent{}, errPruned
	}
	data, err := tree.ReadFile(treeID, path)
	if errors.Is(err, fs.ErrNotExist) {
		return protocol.FileContent{}, nil
	}
	return protocol.FileContent{Exists: true, Data: data}, err
}
