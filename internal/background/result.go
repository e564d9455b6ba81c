package background

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
)

// result is a run's work as it stands, committed or not.
type result struct {
	tree string
	// tip is where the branch stands, or "" if it is gone.
	tip string
	// fresh is true if the files have changed since the run started, or was last applied.
	fresh bool
	// nested are submodules and other repositories in the worktree that hold work of their own.
	nested []string
	// aside is true if the branch has commits that the worktree has left.
	aside bool
}

// entry returns the folder in which git keeps the worktree's index and HEAD.
func (r *Run) entry() string { return filepath.Join(r.Repository, "worktrees", r.ID) }

func (rs Runs) result(ctx context.Context, run *Run, scratch string) (r result, err error) {
	if !exists(run.Repository) {
		return r, fmt.Errorf("the repository %s is gone or has moved. The files of run %s are in %s", run.Repository, run.ID, run.Worktree)
	}
	g := rs.repository(run)
	base, err := g.run(ctx, "rev-parse", run.Base+"^{tree}")
	if err != nil {
		return r, err
	}
	if r.tip, err = g.resolve(ctx, "refs/heads/"+run.Branch()); err != nil {
		return r, err
	}
	switch {
	case exists(run.Worktree):
		err = rs.readWorktree(ctx, run, scratch, &r)
	case r.tip != "" && r.tip != run.Tip: // the worktree was deleted by hand, and its commits are what is left
		r.tree, err = g.run(ctx, "rev-parse", r.tip+"^{tree}")
	default:
		r.tree = base
	}
	r.fresh = r.tree != base
	return r, err
}

func (rs Runs) readWorktree(ctx context.Context, run *Run, scratch string, r *result) error {
	// The worker can delete or rewrite the worktree's .git file, so that is not what is followed.
	g := rs.git(run.Worktree).with("GIT_DIR="+run.entry(), "GIT_WORK_TREE="+run.Worktree)
	files, err := g.snapshot(ctx, scratch, run.Base)
	if err != nil {
		return fmt.Errorf("cannot read the run's files in %s: %w", run.Worktree, err)
	}
	r.tree, r.nested = files.tree, files.nested
	moved, err := files.diff(ctx, "diff-index", "--diff-filter=d", run.Start)
	if err != nil {
		return err
	}
	for _, change := range moved {
		if change.submodule && exists(filepath.Join(run.Worktree, change.path, ".git")) {
			r.nested = append(r.nested, change.path)
		}
	}
	slices.Sort(r.nested)
	if r.tip != "" && r.tip != run.Start {
		_, err = g.run(ctx, "merge-base", "--is-ancestor", r.tip, "HEAD")
		if r.aside = saysNo(err); r.aside {
			return nil
		}
	}
	return err
}

// beyondReach says what work the result holds that an apply does not bring into the checkout.
func (r result) beyondReach(run *Run) (notes []string) {
	for _, path := range r.nested {
		notes = append(notes, fmt.Sprintf("%s is a git repository of its own, so its changes stay there.", filepath.Join(run.Worktree, path)))
	}
	if r.aside {
		notes = append(notes, fmt.Sprintf("The worktree has left the branch %s, so that branch's last commits stay there.", run.Branch()))
	}
	return notes
}
