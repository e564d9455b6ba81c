package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CheckRemovable returns an error unless all of a run's work is in the checkout, or has been.
func (rs Runs) CheckRemovable(ctx context.Context, run *Run) error {
	if run.Start == "" {
		return nil
	}
	unapplied, err := rs.unapplied(ctx, run)
	switch {
	case err != nil:
		return fmt.Errorf("cannot tell whether run %s has work that was not applied, so it takes --force to remove it: %w", run.ID, err)
	case unapplied != "":
		return fmt.Errorf("run %s has work that was not applied. %s To discard it, use `goalpost runs rm --force %[1]s`", run.ID, unapplied)
	}
	return nil
}

func (rs Runs) unapplied(ctx context.Context, run *Run) (string, error) {
	scratch, remove, err := rs.scratch(run)
	if err != nil {
		return "", err
	}
	defer remove()
	work, err := rs.result(ctx, run, scratch)
	if err != nil {
		return "", err
	}
	if work.fresh { // the user may have merged it by other means
		m, err := rs.merge(ctx, run, scratch, run.Base, work.tree)
		if err != nil {
			return "", err
		}
		if len(m.conflicts)+len(m.files(run)) > 0 {
			return fmt.Sprintf("To keep it, use `goalpost runs apply %s`.", run.ID), nil
		}
	}
	return strings.Join(work.beyondReach(run), " "), nil
}

// Remove deletes a run with its worktree, branch, goal, session and checkpoints. Its record goes
// last, so that a removal that was cut short can be repeated.
func (rs Runs) Remove(ctx context.Context, run *Run) error {
	// A half-deleted worktree must never be read as work that deletes files.
	discarded := run.Worktree + ".removed"
	if err := os.Rename(run.Worktree, discarded); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if exists(run.Repository) {
		if err := rs.changeWorktrees(ctx, run, run.unregister); err != nil {
			return err
		}
	}
	err := errors.Join(removeAll(discarded), rs.Home.RemoveGoal(run.ID), rs.Home.RemoveSession(run.ID), os.RemoveAll(rs.Home.ProjectDir(run.Root())))
	if err != nil {
		return err
	}
	return os.RemoveAll(rs.dir(run.ID))
}

// unregister removes the worktree's entry by hand, since `git worktree prune` would take the user's
// own stale ones too. A branch that the user has checked out since stays.
func (r *Run) unregister(ctx context.Context, g git) error {
	if err := os.RemoveAll(r.entry()); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(r.entry())) // if this was the last
	branch := "refs/heads/" + r.Branch()
	checkedOut, err := g.run(ctx, "for-each-ref", "--format=%(worktreepath)", branch)
	if err == nil && checkedOut == "" {
		_, err = g.run(ctx, "update-ref", "-d", branch)
	}
	if err == nil {
		_, err = g.run(ctx, "update-ref", "-d", r.anchor())
	}
	return err
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second removal reports what still stands in the way
		}
		return nil
	})
	return os.RemoveAll(dir)
}
