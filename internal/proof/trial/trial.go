// Package trial runs commands on any stored tree, in the project's present environment, so that
// nothing they write reaches the project and nothing that the user saves reaches them.
//
// A trial's files are a private copy that is kept up to date from the store. Where mounts are
// allowed, commands see that copy at the project's own path. Elsewhere they run in the copy itself,
// and all that names the project is redirected to it.
package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/objects"
)

// modeVariable, set to "copy", makes trials do without mounts.
const modeVariable = "GOALPOST_TRIALS"

// Options says whose trials a Site runs.
type Options struct {
	// Root is the working tree.
	Root string
	// Dir is a private folder for that working tree's trials. Processes may share it, and it may be
	// removed whenever no trial is open.
	Dir   string
	Tree  *workspace.Workspace
	Shell *shell.Shell
}

// A Site runs the trials of one working tree. It is safe for concurrent use.
type Site struct {
	opts Options
	// left has each slot as this Site last left it.
	left [maxSlots]atomic.Pointer[slot]
	// mounts says whether they work, once that has been tried.
	mounts atomic.Pointer[bool]
	// large has the paths of the folders that have been found too large to clone.
	large sync.Map
}

// New returns a Site. It touches nothing.
func New(opts Options) *Site { return &Site{opts: opts} }

// A Trial is one tree, ready for commands. They run one after another and see each other's writes.
type Trial struct {
	// Root is where commands see the project.
	Root string
	// Output is where this process finds what commands wrote, at the same paths as under Root. A
	// command may have left links there that lead anywhere.
	Output string
	// Exact is true if Root is the project's own path.
	Exact bool

	plan  *plan
	close func() error
}

// Open prepares a trial of a stored tree, in which nothing of earlier trials is left. It waits while
// the working tree has maxSlots open.
func (s *Site) Open(ctx context.Context, tree string) (*Trial, error) {
	p, err := s.prepare(ctx, tree)
	if err != nil {
		return nil, fmt.Errorf("cannot set up a trial: %w", err)
	}
	return &Trial{Root: p.view.Dir, Output: p.copied, Exact: p.mounted, plan: p, close: sync.OnceValue(func() error {
		defer s.left[p.slot.number].Store(p.slot)
		return p.slot.leave()
	})}, nil
}

func (s *Site) prepare(ctx context.Context, tree string) (p *plan, err error) {
	slot, err := s.takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	env := variables(s.opts.Shell.Environ())
	forced := env.get(modeVariable) == "copy"
	mounted, err := s.canMount(ctx, slot, forced)
	if err == nil {
		err = s.opts.Tree.Export(ctx, tree, func(top workspace.Exported, read func(objects.ID) ([]byte, error)) error {
			p = newPlan(s, slot, env, mounted, read)
			p.view.NoMounts = forced
			return slot.fill(ctx, p.lay(top), p)
		})
	}
	if err != nil {
		return nil, errors.Join(err, slot.abandon())
	}
	return p, nil
}

// canMount tries once the kinds of mount that trials use.
func (s *Site) canMount(ctx context.Context, slot *slot, forbidden bool) (bool, error) {
	if forbidden || runtime.GOOS != "linux" {
		return false, nil
	}
	if s.mounts.Load() == nil {
		root, work := shell.Resolve(s.opts.Root), slot.work()
		lower, upper := filepath.Join(work, "lower"), filepath.Join(work, "upper")
		if err := errors.Join(os.MkdirAll(filepath.Join(lower, "old"), 0o700), os.MkdirAll(upper, 0o700)); err != nil {
			return false, err
		}
		view := &shell.View{Dir: root, Mounts: []shell.Mount{{From: lower, At: root}, {From: lower, At: root, Upper: upper, Work: work}}}
		result, err := s.opts.Shell.Run(ctx, shell.Command{Script: ": > old/new", View: view, Unsandboxed: true})
		if ctx.Err() != nil || errors.Is(err, shell.ErrClosed) {
			return false, err
		}
		s.mounts.Store(new(err == nil && result.ExitCode == 0))
	}
	return *s.mounts.Load(), nil
}

// Aim returns the command set to run in the trial.
func (t *Trial) Aim(c shell.Command) shell.Command {
	p := t.plan
	env := slices.Concat(p.env, c.Env)
	added := slices.Concat(withoutServers(env), p.variables)
	if !p.mounted {
		added = append(added, p.pythonPath(env, c.Script)...)
		c.Script = p.moves.apply(c.Script)
	}
	// The shell sets the last two itself.
	inherited := slices.DeleteFunc(slices.Clone(p.env), func(pair string) bool {
		return p.moves.apply(pair) == pair || strings.HasPrefix(pair, "PWD=") || strings.HasPrefix(pair, "TMPDIR=")
	})
	c.Env = slices.Concat(inherited, c.Env, added)
	for i, pair := range c.Env {
		c.Env[i] = p.moves.apply(pair)
	}
	c.View = &p.view
	return c
}

// Written lists the files, outside the ignored folders, that commands have added, changed or
// removed, sorted.
func (t *Trial) Written() ([]string, error) {
	found := differences{top: t.Output, ignores: t.plan.site.opts.Tree.IgnoresFolder}
	err := found.compare("", t.plan.project)
	slices.Sort(found.paths)
	return found.paths, err
}

// Close removes what commands wrote, and frees its slot. They must have ended.
func (t *Trial) Close() error { return t.close() }
