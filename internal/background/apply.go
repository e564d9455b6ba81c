package background

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/plaintext"
	"goalpost/protocol"
)

// merge is what bringing a result into the checkout would do.
type merge struct {
	checkout *snapshot
	tree     string
	changes  []change
	// conflicts say, by path, what stands in the way.
	conflicts map[string]string
}

// Apply brings a run's work into the checkout as uncommitted changes, merged with whatever has
// changed there. On a conflict it changes nothing. The notes name work that it cannot bring.
// Unsaved says whether the file at an absolute path has unsaved changes in an editor.
func (rs Runs) Apply(ctx context.Context, run *Run, unsaved func(string) bool) (files []protocol.FileChange, notes []string, err error) {
	if run.Start == "" {
		return nil, nil, fmt.Errorf("run %s never started, so there is nothing to apply", run.ID)
	}
	unlock, err := lock(ctx, filepath.Join(rs.Home.ProjectDir(run.Checkout), "apply.lock"))
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	scratch, remove, err := rs.scratch(run)
	if err != nil {
		return nil, nil, err
	}
	defer remove()

	work, err := rs.result(ctx, run, scratch)
	if err != nil {
		return nil, nil, err
	}
	base := run.Base
	if !work.fresh {
		base = run.Start // asking again brings back what the user has discarded since
	}
	m, err := rs.merge(ctx, run, scratch, base, work.tree)
	if err != nil {
		return nil, nil, err
	}
	m.findObstacles(unsaved)
	if len(m.conflicts) > 0 {
		return nil, nil, m.refusal(run, !work.fresh)
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	ctx = context.WithoutCancel(ctx)
	// Before it writes any file, git checks that none of them has changed since the snapshot.
	if _, err := m.checkout.run(ctx, "read-tree", "-m", "-u", "--no-sparse-checkout", m.checkout.tree, m.tree); err != nil {
		return nil, nil, fmt.Errorf("run %s is not applied, or only in part. Mend the cause and apply it again: %w", run.ID, err)
	}
	return m.files(run), work.beyondReach(run), rs.markApplied(ctx, run, work)
}

func (rs Runs) markApplied(ctx context.Context, run *Run, work result) (err error) {
	g := rs.repository(run)
	if run.Base, err = g.commit(ctx, work.tree, run.Base, "Applied from background run "+run.ID); err != nil {
		return err
	}
	if _, err := g.run(ctx, "update-ref", run.anchor(), run.Base); err != nil {
		return err
	}
	run.Tip, run.Applied = work.tip, true
	return rs.Save(run)
}

// merge merges a tree with the checkout's present files, in the object store alone.
func (rs Runs) merge(ctx context.Context, run *Run, scratch, base, tree string) (*merge, error) {
	checkout, err := rs.git(run.Checkout).snapshot(ctx, scratch, base)
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkout %s: %w", run.Checkout, err)
	}
	ours, err := checkout.commit(ctx, checkout.tree, base, "The checkout")
	if err != nil {
		return nil, err
	}
	theirs, err := checkout.commit(ctx, tree, base, "The run")
	if err != nil {
		return nil, err
	}
	fields, err := checkout.list(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	if err != nil && (!saysNo(err) || len(fields) == 0) {
		return nil, err
	}
	m := &merge{checkout: checkout, tree: fields[0], conflicts: map[string]string{}}
	if err == nil {
		m.changes, err = checkout.diff(ctx, "diff-tree", checkout.tree, m.tree)
		return m, err
	}
	// A file that is in a folder's way is reported under the name that git would move it to.
	original := strings.NewReplacer("~"+ours, "", "~"+theirs, "")
	for _, path := range fields[1:] {
		m.conflicts[original.Replace(path)] = "changed both here and in the run"
	}
	if len(m.conflicts) == 0 {
		m.conflicts["."] = "folders were moved in ways that git cannot merge"
	}
	return m, nil
}

// findObstacles adds what git does not know of or would overwrite: ignored files, the files of
// nested repositories, and unsaved edits.
func (m *merge) findObstacles(unsaved func(string) bool) {
	deleted := map[string]bool{}
	for _, change := range m.changes {
		deleted[change.path] = change.status == 'D' && !change.submodule
	}
	block := func(path string) {
		if !deleted[path] {
			m.conflicts[path] = "the run would overwrite this file, which git does not track"
		}
	}
	top := m.checkout.dir
	for _, change := range m.changes {
		place := filepath.Join(top, change.path)
		if unsaved(place) {
			m.conflicts[change.path] = "it has unsaved changes in the editor"
		}
		if change.status != 'A' && !change.submodule || change.submodule && change.status != 'T' {
			continue
		}
		if file := m.checkout.firstFile(change.path); file != "" {
			if change.status == 'A' && !m.renamesCase(file) {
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
	return slices.ContainsFunc(m.changes, func(c change) bool {
		return c.status == 'D' && c.path != path && strings.EqualFold(c.path, path) &&
			sameFile(filepath.Join(m.checkout.dir, c.path), filepath.Join(m.checkout.dir, path))
	})
}

func (m *merge) refusal(run *Run, appliedBefore bool) error {
	const most = 50
	var lines []string
	for path, why := range m.conflicts {
		lines = append(lines, fmt.Sprintf("  %s: %s", plaintext.Line(run.inProject(path), 300), why))
	}
	slices.Sort(lines)
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("  and %d more", len(lines)-most))
	}
	opening := "run %s conflicts with the checkout, so nothing was changed:"
	if appliedBefore {
		opening = "run %s was applied before, and doing so again would conflict with later changes, so nothing was changed:"
	}
	return fmt.Errorf(opening+"\n%s\nUndo one side's change to each, or put your merged version on both sides, and apply again. The run's files are in %s", run.ID, strings.Join(lines, "\n"), run.Worktree)
}

func (m *merge) files(run *Run) (files []protocol.FileChange) {
	kinds := map[byte]protocol.ChangeKind{'A': protocol.ChangeAdded, 'D': protocol.ChangeDeleted, 'M': protocol.ChangeModified, 'T': protocol.ChangeModified}
	for _, change := range m.changes {
		if !change.submodule || change.status == 'T' {
			files = append(files, protocol.FileChange{Path: run.inProject(change.path), Kind: kinds[change.status]})
		}
	}
	return files
}

// inProject turns a path from the top of the checkout into one from the project.
func (r *Run) inProject(path string) string {
	relative, _ := filepath.Rel(r.Project, filepath.Join(r.Checkout, path)) // both are absolute
	return filepath.ToSlash(relative)
}

func sameFile(a, b string) bool {
	first, _ := os.Lstat(a) // a missing file is the same as none
	second, _ := os.Lstat(b)
	return os.SameFile(first, second)
}
