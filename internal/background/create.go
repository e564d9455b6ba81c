package background

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/shell"
	"goalpost/internal/store"
)

// Create gives a run its id, its branch and its worktree, and then calls begin to set it going.
// After an error, nothing of the run is left. The caller fills in Project, Objective, Job and Options.
func (rs Runs) Create(ctx context.Context, run *Run, begin func() error) error {
	if err := rs.locate(ctx, run); err != nil {
		return err
	}
	run.ID, run.CreatedAt = store.NewID(), time.Now()
	unlock, err := lock(ctx, rs.startLock(run.ID))
	if err != nil {
		return err
	}
	run.Worktree = filepath.Join(shell.Resolve(string(rs.Home)), "worktrees", run.ID)
	err = errors.Join(rs.Save(run), rs.Home.Runs(run.Project).Add(run.ID))
	if err == nil && shell.Within(run.Worktree, run.Checkout) {
		err = rs.Home.HideFromGit()
	}
	if err == nil {
		err = rs.addWorktree(ctx, run)
	}
	if err == nil {
		err = begin()
	}
	unlock()
	if err != nil {
		return errors.Join(err, rs.Remove(context.WithoutCancel(ctx), run))
	}
	return nil
}

// Check reports why a project can have no background run, if it cannot.
func (rs Runs) Check(ctx context.Context, project string) error {
	return rs.locate(ctx, &Run{Project: project})
}

// locate finds the project's repository, and checks that a run can start from it.
func (rs Runs) locate(ctx context.Context, run *Run) error {
	g := rs.git(run.Project).with("LC_ALL=C")
	if err := checkVersion(ctx, g); err != nil {
		return err
	}
	places, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if _, exited := errors.AsType[*exec.ExitError](err); exited && strings.Contains(err.Error(), "not a git repository") {
		return fmt.Errorf("%s is not a git repository, and a background run works in a git worktree. Run `git init` and commit, or run the goal in the foreground", run.Project)
	} else if err != nil {
		return err
	}
	checkout, repository, _ := strings.Cut(places, "\n")
	run.Checkout, run.Repository = shell.Resolve(checkout), shell.Resolve(repository)
	if user := config.UserHome(config.Getenv(rs.Environ)); user != "" && shell.Within(shell.Resolve(user), run.Checkout) {
		return fmt.Errorf("%s is not a git repository of its own, and the one around it holds your whole home folder. Run `git init` in the project and commit", run.Project)
	}
	if head, err := g.resolve(ctx, "HEAD"); err != nil {
		return err
	} else if head == "" {
		return fmt.Errorf("the git repository at %s has no commit for a background run to branch from. Commit once, or run the goal in the foreground", run.Checkout)
	}
	return nil
}

// checkVersion refuses at the start a git that could not apply the result, which takes merge-tree --write-tree.
func checkVersion(ctx context.Context, g git) error {
	version, err := g.run(ctx, "version")
	var major, minor int
	if n, _ := fmt.Sscanf(version, "git version %d.%d", &major, &minor); n == 2 && major*1000+minor < 2038 {
		return fmt.Errorf("background runs need git 2.38 or later, and this is %s", version)
	}
	return err
}

func (rs Runs) addWorktree(ctx context.Context, run *Run) error {
	start, err := rs.commitCheckout(ctx, run)
	if err != nil {
		return err
	}
	err = rs.changeWorktrees(ctx, run, func(ctx context.Context, g git) error {
		if _, err := g.run(ctx, "update-ref", run.anchor(), start); err != nil {
			return err
		}
		_, err := g.run(ctx, "worktree", "add", "--quiet", "--no-checkout", "-b", run.Branch(), run.Worktree, start)
		return err
	})
	if err != nil {
		return err
	}
	if _, err := rs.git(run.Worktree).run(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return err
	}
	if _, err := os.Stat(run.Root()); err != nil {
		return fmt.Errorf("the git repository at %s ignores every file of %s, so a background run would have none", run.Checkout, run.Project)
	}
	run.Start, run.Base, run.Tip = start, start, start
	return rs.Save(run)
}

// commitCheckout returns a commit of the checkout's present files. Were they uncommitted in the
// worktree, a `git stash` there would become part of the result, and undo the user's work.
func (rs Runs) commitCheckout(ctx context.Context, run *Run) (string, error) {
	scratch, remove, err := rs.scratch(run)
	if err != nil {
		return "", err
	}
	defer remove()
	g := rs.git(run.Checkout)
	ids, err := g.run(ctx, "rev-parse", "HEAD", "HEAD^{tree}")
	if err != nil {
		return "", err
	}
	head, committed, _ := strings.Cut(ids, "\n")
	present, err := g.snapshot(ctx, scratch, head)
	if err != nil || present.tree == committed {
		return head, err
	}
	return g.commit(ctx, present.tree, head, "Uncommitted changes at the start of background run "+run.ID)
}

// changeWorktrees makes a change to the repository's worktrees, one at a time, since git fails on
// finding another's half-written entry. Once begun it is not cancelled, which would leave lock files.
func (rs Runs) changeWorktrees(ctx context.Context, run *Run, change func(context.Context, git) error) error {
	unlock, err := lock(ctx, filepath.Join(rs.Home.ProjectDir(run.Repository), "worktrees.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return change(context.WithoutCancel(ctx), rs.repository(run))
}

// repository returns git for the run's objects and refs, which outlive either working tree.
func (rs Runs) repository(run *Run) git {
	if exists(filepath.Join(run.Checkout, ".git")) {
		return rs.git(run.Checkout) // whose sparse checkout a new worktree inherits
	}
	return rs.git(run.Repository).with("GIT_DIR=" + run.Repository)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
