package ship

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// repository is the user's git repository, for one operation.
type repository struct {
	// git runs at the top of the checkout.
	git program
	// prefix is the project's folder below that, with a final slash, or "".
	prefix string
	// gitDir is the checkout's own, and commonDir what it shares with other worktrees.
	gitDir, commonDir string
	// scratch is inside commonDir, where the settings that the user gives by a repository's place apply.
	scratch string
}

// openRepository returns the repository of a project, which the caller must close.
func openRepository(ctx context.Context, project string, environ []string) (*repository, error) {
	found, err := gitIn(project, environ).with("LC_ALL=C").raw(ctx, "",
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--show-prefix", "--git-dir", "--git-common-dir")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, fmt.Errorf("%s is not in a git repository. Run `git init` there, or take the patch from `goalpost goal diff`", project)
	} else if err != nil {
		return nil, err
	}
	places := strings.Split(found, "\n")
	if len(places) != 5 {
		return nil, errors.New("committing needs git 2.31 or later, and a project whose path has no line break")
	}
	r := &repository{git: gitIn(places[0], environ), prefix: places[1], gitDir: places[2], commonDir: places[3]}
	r.scratch, err = os.MkdirTemp(r.commonDir, "goalpost-commit-")
	return r, err
}

func (r *repository) close() { _ = os.RemoveAll(r.scratch) } // at worst a folder stays that git never reads

// resolve returns the commit that a name stands for, or "".
func (r *repository) resolve(ctx context.Context, name string) string {
	return r.git.ask(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
}

// branch returns the branch that is checked out, or "".
func (r *repository) branch(ctx context.Context) string {
	return strings.TrimPrefix(r.git.ask(ctx, "symbolic-ref", "--quiet", "HEAD"), "refs/heads/")
}

// checkIdle refuses a checkout in which a commit would conclude something else that git has begun.
func (r *repository) checkIdle() error {
	for mark, what := range map[string]string{
		"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "rebase-merge": "rebase", "rebase-apply": "rebase",
	} {
		if exists(filepath.Join(r.gitDir, mark)) {
			return fmt.Errorf("a %s is under way in %s. Finish or abort it first", what, r.git.dir)
		}
	}
	if lock := filepath.Join(r.gitDir, "index.lock"); exists(lock) {
		return fmt.Errorf("another git process is using the index. If none is running, remove %s", lock)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
