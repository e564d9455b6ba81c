package background

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/git"
	"goalpost/internal/storage/store"
)

// Create gives a run its id, a branch with the checkout's present files and a worktree that is yet
// to be filled, and then calls begin to set it going. After an error, nothing of the run is left.
// The caller fills in Project, Objective, Job and Options.
func (rs Runs) Create(ctx context.Context, run *Run, begin func() error) error {
	head, err := rs.locate(ctx, run)
	if err != nil {
		return err
	}
	run.ID, run.CreatedAt = store.NewID(), time.Now()
	run.Worktree = rs.worktree(run.ID)
	unlock, err := lock(ctx, rs.startLock(run.ID))
	if err != nil {
		return err
	}
	err = rs.Home.Runs(run.Project).Add(run.ID)
	if err == nil {
		err = rs.Save(run)
	}
	if err == nil && shell.Within(run.Worktree, run.Checkout) {
		err = rs.Home.HideFromGit()
	}
	if err == nil {
		err = rs.addWorktree(ctx, run, head)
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

// locate finds the project's checkout and repository, and returns the commit that a run would branch from.
func (rs Runs) locate(ctx context.Context, run *Run) (head string, err error) {
	r := rs.open(run)
	defer r.close()
	g := git.Git{Exec: r.call}.In(run.Project)
	if err := checkVersion(ctx, g); err != nil {
		return "", err
	}
	found, err := g.Locate(ctx)
	if errors.Is(err, git.ErrNoRepository) {
		return "", fmt.Errorf("%s is not a git repository, and a background run works in a git worktree. "+
			"Run `git init` and commit, or run the goal in the foreground", run.Project)
	} else if err == nil {
		head, err = g.Resolve(ctx, "HEAD")
	}
	if err != nil {
		return "", err
	}
	run.Checkout, run.Repository = shell.Resolve(found.Top), shell.Resolve(found.CommonDir)
	switch user := config.UserHome(config.Getenv(rs.Environ)); {
	case !shell.Within(run.Project, run.Checkout) || !exists(filepath.Join(run.Checkout, ".git")):
		return "", fmt.Errorf("core.worktree in %s points git at %s, which is not the project's checkout",
			filepath.Join(run.Repository, "config"), run.Checkout)
	case user != "" && shell.Within(shell.Resolve(user), run.Checkout):
		return "", fmt.Errorf("%s is not a git repository of its own, and the one around it holds your whole home folder. "+
			"Run `git init` in the project and commit", run.Project)
	case head == "":
		return "", fmt.Errorf("the git repository at %s has no commit for a background run to branch from. "+
			"Commit once, or run the goal in the foreground", run.Checkout)
	}
	return head, nil
}

// checkVersion refuses at the start a git that could not apply the result, which takes merge-tree --write-tree.
func checkVersion(ctx context.Context, g git.Git) error {
	version, err := g.Run(ctx, "version")
	var major, minor int
	if n, _ := fmt.Sscanf(version, "git version %d.%d", &major, &minor); n == 2 && major*1000+minor < 2038 {
		return fmt.Errorf("background runs need git 2.38 or later, and this is %s", version)
	}
	return err
}

func (rs Runs) addWorktree(ctx context.Context, run *Run, head string) error {
	r := rs.open(run)
	defer r.close()
	unlock, err := rs.lockCheckout(ctx, run)
	if err != nil {
		return err
	}
	start, err := r.commitCheckout(ctx, head)
	unlock()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(run.Worktree, 0o700); err != nil {
		return err
	}
	if unlock, err = rs.lockWorktrees(ctx, run); err != nil {
		return err
	}
	g := r.in(run.Checkout).Writing(run.Worktree).ToTheEnd() // a new worktree inherits the checkout's sparseness
	if _, err = g.Run(ctx, "update-ref", run.anchor(), start); err == nil {
		// Unlocked, its entry would be pruned once the home moved or the worker deleted its .git file.
		_, err = g.Run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", "use goalpost runs rm",
			"-b", run.Branch(), run.Worktree, start)
	}
	unlock()
	if err == nil {
		err = os.MkdirAll(run.Root(), 0o777)
	}
	if err != nil {
		return err
	}
	run.Start, run.Base, run.Tip = start, start, start
	return rs.Save(run)
}

// commitCheckout returns a commit of the checkout's present files. Were they uncommitted in the
// worktree, a `git stash` there would become part of the result, and undo the user's work.
func (r repository) commitCheckout(ctx context.Context, head string) (string, error) {
	g := r.checkout()
	present, err := r.addAll(ctx, g, head)
	if err != nil {
		return "", err
	}
	if folder, _ := filepath.Rel(r.Checkout, r.Project); folder != "." {
		if tree, err := g.Resolve(ctx, present.Tree+":"+filepath.ToSlash(folder)); err != nil {
			return "", err
		} else if tree == "" {
			return "", fmt.Errorf("the git repository at %s ignores every file of %s, so a background run would have none", r.Checkout, r.Project)
		}
	}
	if committed, err := g.Run(ctx, "rev-parse", head+"^{tree}"); err != nil || committed == present.Tree {
		return head, err
	}
	return g.Commit(ctx, "Uncommitted changes at the start of background run "+r.ID, present.Tree, head)
}
