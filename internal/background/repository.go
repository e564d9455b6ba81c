package background

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"goalpost/internal/config"
	"goalpost/internal/guard/network"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/git"
)

// repository calls git for one operation on a run.
//
// The user's filters and merge drivers are needed, but a run's files choose among them and may be the
// very scripts that they run. So git runs in the sandbox, under the user's rules for hosts, where it
// may write to the git folder and never to the checkout.
type repository struct {
	*Run
	// shell is made by the first call of git, which fails if that does.
	shell func() (*shell.Shell, error)
	home  string // resolved
}

// open returns a run's repository, which the caller must close.
func (rs Runs) open(run *Run) repository {
	return repository{run, sync.OnceValues(func() (*shell.Shell, error) { return rs.shell(run) }), shell.Resolve(string(rs.Home))}
}

func (rs Runs) shell(run *Run) (*shell.Shell, error) {
	getenv := config.Getenv(rs.Environ)
	cfg, err := config.Load(run.Project, getenv, run.Options)
	if err != nil {
		cfg = config.Default(string(rs.Home), getenv) // bad settings must not lock up a run's work
	}
	policy, err := permit.New(permit.Options{Permissions: cfg.Permissions})
	if err != nil {
		policy = new(permit.Policy) // likewise: it has no rules
	}
	return shell.New(shell.Options{
		Root: cmp.Or(run.Checkout, run.Project), Home: string(rs.Home), Sandbox: cfg.Permissions.Mode != config.ModeFull,
		Environ: git.Unbound(rs.Environ), SecretVariables: cfg.SecretVariables(), Writable: cfg.Permissions.Writable,
		PassedVariables: cfg.Permissions.Env, Hosts: hostRules{policy},
	})
}

// hostRules is a network.Judge with nobody to ask.
type hostRules struct{ policy *permit.Policy }

func (h hostRules) Decide(host string, registry bool) error {
	if decision := h.policy.DecideHost(host, registry); decision.Effect != permit.Allow {
		return errors.New(decision.Reason)
	}
	return nil
}

func (hostRules) Ask(context.Context, string) error { return network.ErrUndecided }
func (hostRules) Refused(_, _ string)               {} // git's error has it

func (r repository) close() {
	if commands, err := r.shell(); err == nil {
		_ = commands.Close() // at worst a temporary folder stays
	}
}

func (r repository) call(ctx context.Context, call shell.Call) error {
	commands, err := r.shell()
	if err != nil {
		return err
	}
	return commands.Call(ctx, call)
}

// tempDir returns a new folder that git can write to, until the repository is closed.
func (r repository) tempDir() (scratch string, err error) {
	commands, err := r.shell()
	if err == nil {
		scratch, err = commands.TempDir()
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(scratch, "")
}

// in returns git for a folder, with no hooks and under an identity of its own.
func (r repository) in(dir string) git.Git {
	return git.Git{Exec: r.call, Call: shell.Call{Dir: dir, Readable: []string{r.Worktree}, Writable: []string{r.Repository}}}.
		Setting("core.hooksPath="+os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false",
			"core.ignoreStat=false", "submodule.recurse=false", "checkout.workers=0").
		With("GIT_AUTHOR_NAME=Goalpost", "GIT_AUTHOR_EMAIL=goalpost@localhost",
			"GIT_COMMITTER_NAME=Goalpost", "GIT_COMMITTER_EMAIL=goalpost@localhost")
}

func (r repository) checkout() git.Git {
	return r.in(r.Checkout).With("GIT_WORK_TREE=" + r.Checkout).NeedingFilters()
}

// worktree does not follow the worktree's .git file, which the worker can delete or rewrite.
func (r repository) worktree() git.Git {
	return r.in(r.Worktree).With("GIT_DIR="+r.entry(), "GIT_WORK_TREE="+r.Worktree)
}

// objects returns git for the objects and refs, which outlive either working tree.
func (r repository) objects() git.Git { return r.in(r.Repository).With("GIT_DIR=" + r.Repository) }

// addAll reads the checkout or the worktree. It leaves out the home, since the sandbox may show git the
// names there, and hides the .gitignore that covers them.
func (r repository) addAll(ctx context.Context, g git.Git, known string) (*git.Added, error) {
	scratch, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	options := git.AddOptions{Index: filepath.Join(scratch, "index"), Known: known, Exclude: r.home}
	if g.Dir == r.Worktree {
		options.Fresh = r.Filled
	}
	return g.AddAll(ctx, options)
}
