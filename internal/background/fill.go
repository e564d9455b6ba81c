package background

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"goalpost/internal/proof/trial"
	"goalpost/internal/storage/git"
)

// Fill writes the starting files and the checkout's ignored ones into a run's worktree, unless it has
// them, and sets run.Filled. It is for the run's own process, before anything works there. If it is cut short it can be repeated.
//
// The files are written beside the worktree and then moved in. So one that is there already is never
// half written: it may be the user's, and it stays.
func (rs Runs) Fill(ctx context.Context, run *Run) error {
	if !run.Filled.IsZero() {
		return nil
	}
	r := rs.open(run)
	defer r.close()
	ignored, err := r.checkout().Ignored(ctx)
	if err != nil {
		return fmt.Errorf("cannot fill the run's worktree, and resuming tries again: %w", err)
	}
	return rs.fill(ctx, run, run.twin(), ignored)
}

// fill takes the given ignored files from the first tree of source.
func (rs Runs) fill(ctx context.Context, run *Run, source trial.Twin, ignored []string) error {
	staged := *run
	staged.Worktree = run.filling()
	var filled time.Time
	tooLarge, err := rs.cloneIgnored(ctx, run, source, ignored)
	if err == nil {
		filled, err = rs.writeStart(ctx, &staged)
	}
	for _, stage := range []string{staged.Worktree, run.cloneStage()} {
		if err == nil && exists(stage) {
			err = moveMissing(stage, run.Worktree)
		}
		err = errors.Join(err, removeAll(stage))
	}
	if err != nil {
		return fmt.Errorf("cannot fill the run's worktree, and resuming tries again: %w", err)
	}
	run.Filled, run.TooLarge = filled, tooLarge
	return nil
}

func (r *Run) filling() string { return r.Worktree + ".filling" }

// writeStart makes run.Worktree anew with the starting files, and returns the time of their index.
func (rs Runs) writeStart(ctx context.Context, run *Run) (time.Time, error) {
	r := rs.open(run)
	defer r.close()
	index := filepath.Join(run.entry(), "index")
	attempt := func(g git.Git) error {
		if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock"), os.MkdirAll(run.Worktree, 0o700)); err != nil {
			return err
		}
		return r.checkOut(ctx, g, run.Checkout, "read-tree", "--reset", "-u", run.Start)
	}
	if err := removeAll(run.Worktree); err != nil {
		return time.Time{}, err
	}
	if attempt(r.worktree().NeedingFilters()) != nil { // a filter may be one of the files, and those that are written in parallel come last
		if err := attempt(r.worktree().Setting("checkout.workers=1")); err != nil {
			return time.Time{}, err
		}
	}
	info, err := os.Stat(index)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// moveMissing moves whatever the folder from has and the folder to lacks, at any depth.
func moveMissing(from, to string) error {
	entries, err := os.ReadDir(from)
	for i := 0; i < len(entries) && err == nil; i++ {
		source, target := filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name())
		if present, missing := os.Lstat(target); missing != nil {
			err = os.Rename(source, target)
		} else if present.IsDir() && entries[i].IsDir() {
			err = moveMissing(source, target)
		}
	}
	return err
}

// hasFiles reports whether a run's worktree has any file but git's and Goalpost's own.
func (r *Run) hasFiles() (found bool) {
	_ = filepath.WalkDir(r.Worktree, func(path string, entry fs.DirEntry, err error) error {
		if path == filepath.Join(r.Worktree, trial.OwnFolder) {
			return fs.SkipDir
		}
		if found = err == nil && !entry.IsDir() && path != filepath.Join(r.Worktree, ".git"); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// checkOut runs a command that writes a working tree. Then it does the same for each submodule that
// is checked out in the user's tree at source, borrowing its objects so that nothing is fetched.
func (r repository) checkOut(ctx context.Context, g git.Git, source string, command ...string) error {
	g = g.Writing(r.Worktree)
	if _, err := g.Run(ctx, command...); err != nil || !exists(filepath.Join(g.Dir, ".gitmodules")) {
		return err
	}
	entries, err := g.Entries(ctx)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !e.IsSubmodule() || e.Tag != 'H' {
			continue
		}
		from, to := filepath.Join(source, e.Path), filepath.Join(g.Dir, e.Path)
		if !exists(filepath.Join(from, ".git")) {
			continue
		}
		if commit, err := r.in(from).Resolve(ctx, e.ID+"^{commit}"); err != nil {
			return err
		} else if commit == "" {
			continue
		}
		if err := removeAll(to); err != nil {
			return err
		}
		if _, err := r.in(g.Dir).Writing(r.Worktree).Run(ctx, "clone", "--quiet", "--shared", "--no-checkout", from, to); err != nil {
			return err
		}
		if err := r.checkOut(ctx, r.in(to), from, "checkout", "--quiet", "--force", "--detach", e.ID); err != nil {
			return err
		}
	}
	return nil
}
