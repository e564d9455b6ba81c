package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// CheckRemovable returns an error unless all of a run's work is in the checkout, or was applied and
// has been built on since.
func (rs Runs) CheckRemovable(ctx context.Context, run *Run) error {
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
	switch {
	case exists(run.discarded()), !exists(run.Worktree) && errors.Is(run.Damage, errNoRecord):
		return "", nil // its removal or its start was cut short
	case run.Damage != nil:
		return "", fmt.Errorf("%w. Its files are in %s", run.Damage, run.Worktree)
	case run.Filled.IsZero() && run.hasFiles():
		return fmt.Sprintf("It never began, but there are files in %s.", run.Worktree), nil
	case run.Filled.IsZero():
		return "", nil
	}
	unlock, err := rs.lockCheckout(ctx, run)
	if err != nil {
		return "", err
	}
	defer unlock()
	r := rs.open(run)
	defer r.close()
	work, m, err := r.compare(ctx)
	if err == nil && !m.repeats { // the user may have merged it by other means
		err = m.with(ctx, work.tree)
	}
	if err != nil {
		return "", err
	}
	l, err := rs.loadLedger(run)
	if err != nil {
		return "", err
	}
	ignored, keep := rs.weighIgnored(run, l, work, m), fmt.Sprintf("To keep it, use `goalpost runs apply %s`.", run.ID)
	undone := l.undone(run)
	if !work.fresh && r.onAnotherBranch(ctx, undone) {
		undone, m.conflicts, m.changes = nil, nil, nil
	}
	if len(m.conflicts)+len(m.changes)+len(ignored.bring) > 0 {
		return keep, nil
	} else if len(undone) > 0 {
		return fmt.Sprintf("Its changes to these files were undone: %s. %s", someOf(undone), keep), nil
	}
	notes := work.beyondReach(run)
	if len(ignored.stuck) > 0 {
		notes = append(notes, ignored.stuckNote(run))
	}
	return strings.Join(notes, " "), nil
}

// discarded is where a worktree goes to be deleted, since half of one would read as work that deletes files.
func (r *Run) discarded() string { return r.Worktree + ".removed" }

// Remove deletes a run with its worktree, branch, goal and session. Its record goes last, so that a
// removal that was cut short can be repeated.
func (rs Runs) Remove(ctx context.Context, run *Run) error {
	if run.Damage != nil {
		_, _ = rs.locate(ctx, run) // with no repository there is no branch to delete
	}
	if run.Checkout != "" {
		unlock, err := rs.lockCheckout(ctx, run)
		if err != nil {
			return err
		}
		unlock()
	}
	if err := os.Rename(run.Worktree, run.discarded()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if exists(run.Repository) {
		if err := rs.unregister(ctx, run); err != nil {
			return err
		}
	}
	err := errors.Join(rs.Home.RemoveGoal(run.ID), rs.Home.RemoveSession(run.ID), os.RemoveAll(rs.Home.ProjectDir(run.Root())),
		removeAll(run.discarded()), removeAll(run.filling()), removeAll(run.cloneStage()))
	if err != nil {
		return err
	}
	return os.RemoveAll(rs.dir(run.ID))
}

// unregister removes the worktree's entry by hand, since `git worktree prune` would take the user's
// own stale ones too. A branch that the user has checked out since stays.
func (rs Runs) unregister(ctx context.Context, run *Run) error {
	unlock, err := rs.lockWorktrees(ctx, run)
	if err != nil {
		return err
	}
	defer unlock()
	r := rs.open(run)
	defer r.close()
	if err := os.RemoveAll(run.entry()); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(run.entry())) // if this was the last
	g, branch := r.objects().ToTheEnd(), "refs/heads/"+run.Branch()
	checkedOut, err := g.Run(ctx, "for-each-ref", "--format=%(worktreepath)", branch)
	if err == nil && checkedOut == "" {
		_, err = g.Run(ctx, "update-ref", "-d", branch)
	}
	if err == nil {
		_, err = g.Run(ctx, "update-ref", "-d", run.anchor())
	}
	return err
}

// removeAll also removes read-only folders, such as those of Go's module cache. Removing waits on
// the disk, so several folders go at once.
func removeAll(dir string) error {
	var removing sync.WaitGroup
	slots := make(chan struct{}, 8)
	var empty func(dir string)
	empty = func(dir string) {
		_ = os.Chmod(dir, 0o700) // the last removal reports what still stands in the way
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if !entry.IsDir() {
				_ = os.Remove(path)
				continue
			}
			select {
			case slots <- struct{}{}:
				removing.Go(func() { empty(path); <-slots })
			default:
				empty(path)
			}
		}
		_ = os.Remove(dir)
	}
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		empty(dir)
	}
	removing.Wait()
	return os.RemoveAll(dir)
}
