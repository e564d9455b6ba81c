package background

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/trial"
	"goalpost/internal/storage/git"
)

func (r *Run) twin() trial.Twin {
	return trial.Twin{From: r.Checkout, To: r.Worktree, Project: r.Project}
}

// Environment returns the variables for a run's commands, which lead to the worktree wherever the
// user's lead to the checkout. Checks are the run's, as far as they are known.
func (rs Runs) Environment(run *Run, checks string) ([]string, error) {
	if !exists(run.Worktree) {
		return rs.Environ, nil // no command will run
	}
	return run.twin().Environ(git.Unbound(rs.Environ), checks)
}

// cloneIgnored clones ignored files into a run's stage for them, and returns those that are too large.
func (rs Runs) cloneIgnored(ctx context.Context, run *Run, source trial.Twin, ignored []string) (tooLarge []string, err error) {
	home := shell.Resolve(string(rs.Home))
	ignored = slices.DeleteFunc(ignored, func(name string) bool {
		path := filepath.Join(run.Checkout, name)
		return shell.Within(path, home) || shell.Within(home, path) || strings.HasPrefix(name, stagePrefix) || name == trial.OwnFolder
	})
	if err := removeAll(run.cloneStage()); err != nil {
		return nil, err
	}
	if source != run.twin() { // the environments that are kept outside a project are found by the checkout's path
		tooLarge, err = run.twin().CloneIgnored(ctx, nil, run.cloneStage())
	}
	if err != nil {
		return nil, err
	}
	more, err := source.CloneIgnored(ctx, ignored, run.cloneStage())
	return append(tooLarge, more...), err
}

func (r *Run) cloneStage() string { return r.Worktree + ".furnishing" }
