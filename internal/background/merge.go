package background

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/storage/git"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// merge is what bringing a result into the checkout would do.
type merge struct {
	checkout *git.Added
	tempDir  func() (string, error)
	// base is the commit that both sides are compared with, and ours is one of the checkout.
	base, ours string
	// repeats is true if the work has all been applied before, and that was not undone.
	repeats bool

	tree string
	// changes are to files and links only.
	changes []git.Change
	// ignored are the ignored files that come with them, each with the stamp of the one that it replaces.
	ignored map[string]stamp
	// conflicts say, by path, what stands in the way.
	conflicts map[string]string
}

// compare reads the run's work and the checkout, and finds how much of the work has been applied.
func (r repository) compare(ctx context.Context) (work result, m *merge, err error) {
	for _, folder := range []string{r.Checkout, r.Repository} {
		if !exists(folder) {
			return work, nil, fmt.Errorf("%s is gone or has moved. The files of run %s are in %s", folder, r.ID, r.Worktree)
		}
	}
	var checkout *git.Added
	var unread error
	var reading sync.WaitGroup
	reading.Go(func() { checkout, unread = r.addAll(ctx, r.checkout(), r.Base) })
	work, err = r.result(ctx)
	if reading.Wait(); err != nil {
		return work, nil, err
	} else if unread != nil {
		return work, nil, fmt.Errorf("cannot read the checkout %s: %w", r.Checkout, unread)
	}
	m = &merge{checkout: checkout, tempDir: r.tempDir, base: r.Base, repeats: !work.fresh, conflicts: map[string]string{}}
	for m.base != r.Start {
		if undone, err := m.undone(ctx); err != nil || !undone {
			return work, m, err
		}
		if m.base, err = checkout.Run(ctx, "rev-parse", m.base+"^"); err != nil {
			return work, nil, err
		}
		m.repeats = false
	}
	return work, m, nil
}

// record returns a commit of the work that has been applied. Its first parent is the merge's base.
// Its second is the checkout after the apply, whose own parent is the checkout before.
func (m *merge) record(ctx context.Context, run *Run, work result) (string, error) {
	after, err := m.checkout.Commit(ctx, "The checkout with the work", m.tree, m.ours)
	if err != nil {
		return "", err
	}
	return m.checkout.Commit(ctx, "Applied from background run "+run.ID, work.tree, m.base, after)
}

// undone reports whether every file that the apply recorded in base changed is now as it was before.
func (m *merge) undone(ctx context.Context) (bool, error) {
	before, after := m.base+"^2^", m.base+"^2"
	applied, err := m.checkout.Diff(ctx, "diff-tree", before, after)
	if err != nil || len(applied) == 0 {
		return false, err
	}
	differs, err := m.checkout.Differing(ctx, before, m.checkout.Tree)
	return !slices.ContainsFunc(applied, func(c git.Change) bool { return differs[c.Path] }), err
}

// with merges a tree with the checkout's files, in the object store alone.
func (m *merge) with(ctx context.Context, tree string) (err error) {
	if m.ours, err = m.checkout.Commit(ctx, "The checkout", m.checkout.Tree, m.base); err != nil {
		return err
	}
	theirs, err := m.checkout.Commit(ctx, "The run", tree, m.base)
	if err != nil {
		return err
	}
	command := []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", m.ours, theirs}
	fields, err := m.checkout.List(ctx, command...)
	if err != nil && !git.SaysNo(err) { // a merge driver is given its files in the checkout, which is read-only
		var mirror string
		if mirror, err = m.tempDir(); err == nil {
			fields, err = m.checkout.InMirror(mirror, ".").List(ctx, command...)
		}
	}
	if err != nil && (!git.SaysNo(err) || len(fields) == 0) {
		return err
	}
	if m.tree = fields[0]; err == nil {
		m.changes, err = m.checkout.Diff(ctx, "diff-tree", m.checkout.Tree, m.tree)
		m.changes = slices.DeleteFunc(m.changes, func(c git.Change) bool { return !c.From.IsFile() && !c.To.IsFile() })
		return err
	}
	// A file that is in a folder's way is reported under the name that git would move it to.
	original := strings.NewReplacer("~"+m.ours, "", "~"+theirs, "")
	for _, path := range fields[1:] {
		m.conflicts[original.Replace(path)] = "changed both here and in the run"
	}
	if len(m.conflicts) == 0 {
		m.conflicts["."] = "folders were moved in ways that git cannot merge"
	}
	return nil
}

// findObstacles adds what git does not know of: ignored files, the files of nested repositories,
// and unsaved edits.
func (m *merge) findObstacles(unsaved func(string) bool) {
	deleted := map[string]bool{}
	for _, change := range m.changes {
		deleted[change.Path] = !change.To.IsFile()
	}
	block := func(path string) {
		if !deleted[path] {
			m.conflicts[path] = "the run would overwrite this file, which git does not track"
		}
	}
	top := m.checkout.Dir
	for _, name := range m.names() {
		if unsaved(filepath.Join(top, name)) {
			m.conflicts[name] = "it has unsaved changes in the editor"
		}
	}
	for _, change := range m.changes {
		place := filepath.Join(top, change.Path)
		if change.From.IsFile() {
			continue
		}
		if file := git.FirstFile(top, change.Path); file != "" {
			if !m.renamesCase(file) {
				block(file)
			}
			continue
		}
		_ = filepath.WalkDir(place, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && !entry.IsDir() {
				block(filepath.ToSlash(path[len(top)+1:]))
			}
			return nil
		})
	}
}

// renamesCase reports whether a file is only seen because the file system ignores letter case, and
// is deleted under its own name.
func (m *merge) renamesCase(path string) bool {
	stat := func(path string) fs.FileInfo {
		info, _ := os.Lstat(filepath.Join(m.checkout.Dir, path)) // a missing file is the same as none
		return info
	}
	return slices.ContainsFunc(m.changes, func(c git.Change) bool {
		return c.To == git.Blob{} && c.Path != path && strings.EqualFold(c.Path, path) && os.SameFile(stat(c.Path), stat(path))
	})
}

func (m *merge) refusal(run *Run) error {
	conflict := protocol.Conflict{RunID: run.ID, Root: run.Root()}
	text := fmt.Sprintf("run %s conflicts with the checkout, so nothing was changed:", run.ID)
	if m.repeats {
		text = fmt.Sprintf("run %s was applied before, and doing so again would conflict with later changes, so nothing was changed:", run.ID)
	}
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(m.conflicts)) {
		conflict.Files = append(conflict.Files, protocol.ConflictFile{Path: run.inProject(path), Cause: m.conflicts[path]})
		lines = append(lines, plaintext.Line(run.inProject(path), 300)+": "+m.conflicts[path])
	}
	text += "\n  " + strings.Join(describe.First(lines, 50), "\n  ")
	text += "\nUndo one side's change to each, or put your merged version on both sides, and apply again. The run's files are in "
	return &protocol.Error{Code: protocol.CodeFailed, Message: text + run.Worktree, Data: conflict}
}
