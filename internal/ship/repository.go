package ship

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"goalpost/internal/storage/git"
)

// repository is the user's git repository, for one operation.
type repository struct {
	git.Repository
	// git runs at the top of the checkout.
	git git.Git
	// scratch is inside CommonDir, where the settings that the user gives by a repository's place apply.
	scratch string
}

// openRepository returns the repository of a project, which the caller must close.
func openRepository(ctx context.Context, project string, environ []string) (*repository, error) {
	found, err := gitIn(project, environ).Locate(ctx)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, fmt.Errorf("%s is not in a git repository. Run `git init` there, or take the patch from `goalpost goal diff`", project)
	} else if err != nil {
		return nil, err
	}
	r := &repository{Repository: found, git: gitIn(found.Top, environ)}
	r.scratch, err = os.MkdirTemp(r.CommonDir, "goalpost-commit-")
	return r, err
}

func (r *repository) close() { _ = os.RemoveAll(r.scratch) } // at worst a folder stays that git never reads

// resolve returns the commit that a name stands for, or "".
func (r *repository) resolve(ctx context.Context, name string) string {
	return r.git.Ask(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
}

// branch returns the branch that is checked out, or "".
func (r *repository) branch(ctx context.Context) string {
	return strings.TrimPrefix(r.git.Ask(ctx, "symbolic-ref", "--quiet", "HEAD"), "refs/heads/")
}

// checkIdle refuses a checkout in which a commit would conclude something else that git has begun.
func (r *repository) checkIdle() error {
	for mark, what := range map[string]string{
		"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "rebase-merge": "rebase", "rebase-apply": "rebase",
	} {
		if exists(filepath.Join(r.GitDir, mark)) {
			return fmt.Errorf("a %s is under way in %s. Finish or abort it first", what, r.git.Dir)
		}
	}
	if lock := filepath.Join(r.GitDir, "index.lock"); exists(lock) {
		return fmt.Errorf("another git process is using the index. If none is running, remove %s", lock)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
