package background

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"goalpost/internal/proof/trial"
	"goalpost/internal/storage/git"
	"goalpost/internal/text/lazy"
)

// result is a run's work as it stands, committed or not.
type result struct {
	tree string
	// tip is where the branch stands, or "" if it is gone.
	tip string
	// fresh is true if the files have changed since the run started, or was last applied.
	fresh bool
	// nested are submodules and other repositories that the run has changed, added or removed.
	nested []string
	// ignored are the ignored files and folders of the worktree.
	ignored []string
	// aside is true if the branch has commits that the worktree has left.
	aside bool
}

func (r repository) result(ctx context.Context) (work result, err error) {
	g := r.objects()
	base, err := g.Run(ctx, "rev-parse", r.Base+"^{tree}")
	if err != nil {
		return work, err
	}
	if work.tip, err = g.Resolve(ctx, "refs/heads/"+r.Branch()); err != nil {
		return work, err
	}
	switch {
	case !r.Filled.IsZero() && exists(r.Worktree):
		err = r.readWorktree(ctx, &work)
	case work.tip != "" && work.tip != r.Tip: // the worktree was deleted by hand, and its commits are what is left
		work.tree, err = g.Run(ctx, "rev-parse", work.tip+"^{tree}")
	default:
		work.tree = base
	}
	work.fresh = work.tree != base
	return work, err
}

func (r repository) readWorktree(ctx context.Context, work *result) error {
	files, err := r.addAll(ctx, r.worktree(), r.Base)
	if err != nil {
		return fmt.Errorf("cannot read the run's files in %s: %w", r.Worktree, err)
	}
	work.tree, work.nested = files.Tree, files.Nested
	if work.ignored, err = files.Ignored(ctx); err != nil {
		return err
	}
	changes, err := files.Diff(ctx, "diff-tree", r.Start, files.Tree)
	if err == nil && files.HasSubmodules { // only their own files tell of uncommitted work
		changes, err = files.Diff(ctx, "diff-index", r.Start)
	}
	if err != nil {
		return err
	}
	for _, change := range changes {
		if change.From.IsSubmodule() || change.To.IsSubmodule() {
			work.nested = append(work.nested, change.Path)
		}
	}
	slices.Sort(work.nested)
	if work.tip != "" && work.tip != r.Start {
		_, err = files.Run(ctx, "merge-base", "--is-ancestor", work.tip, "HEAD")
		if work.aside = git.SaysNo(err); work.aside {
			return nil
		}
	}
	return err
}

// leftBehind says what else the checkout will lack, though removing the run does not wait for it.
func (work result) leftBehind(run *Run, ignored ignoredWork) []string {
	if !exists(run.Worktree) {
		return []string{"The run's worktree is gone, and with it whatever was neither committed nor applied."}
	}
	lacking := slices.DeleteFunc(slices.Clone(work.ignored), func(name string) bool {
		return exists(filepath.Join(run.Checkout, name)) || name == trial.OwnFolder ||
			isCache(path.Base(name)) || slices.Contains(ignored.stuck, name)
	})
	if len(lacking) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("What the run installed or built stays in %s: %s", run.Worktree, someOf(lacking))}
}

// isCache reports whether an ignored name is one that tools fill again by themselves, so that nobody misses it.
var isCache = lazy.Match(`^(__pycache__|\.\w*[-_]?cache|\.coverage(\..*)?|\.hypothesis|\.nyc_output|.*\.(pyc|tsbuildinfo))$`)

// beyondReach says what work the result holds that an apply does not bring into the checkout.
func (work result) beyondReach(run *Run) (notes []string) {
	for _, path := range work.nested {
		notes = append(notes, fmt.Sprintf("%s is a git repository of its own, so what the run did to it stays there.",
			filepath.Join(run.Worktree, path)))
	}
	if work.aside {
		notes = append(notes, fmt.Sprintf("The worktree has left the branch %s, so that branch's last commits stay there.", run.Branch()))
	}
	return notes
}
