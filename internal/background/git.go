package background

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/config/platform"
	"goalpost/internal/guard/network"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
)

// repository calls git for one operation on a run.
//
// The user's filters and merge drivers are needed, but a run's files choose among them and may be the
// very scripts that they run. So git runs in the sandbox, under the user's rules for hosts, where it
// may write to the git folder and never to the checkout.
type repository struct {
	*Run
	shell *shell.Shell
	home  string // resolved
}

// open returns a run's repository, which the caller must close.
func (rs Runs) open(run *Run) (repository, error) {
	getenv := config.Getenv(rs.Environ)
	cfg, err := config.Load(run.Project, getenv, run.Options)
	if err != nil {
		cfg = config.Default(string(rs.Home), getenv) // bad settings must not lock up a run's work
	}
	policy, err := permit.New(permit.Options{Permissions: cfg.Permissions})
	if err != nil {
		policy = new(permit.Policy) // likewise: it has no rules
	}
	commands, err := shell.New(shell.Options{
		Root: cmp.Or(run.Checkout, run.Project), Home: string(rs.Home), Sandbox: cfg.Permissions.Mode != config.ModeFull,
		Environ: withoutRepository(rs.Environ), SecretVariables: cfg.SecretVariables(), Writable: cfg.Permissions.Writable,
		PassedVariables: cfg.Permissions.Env, Hosts: hostRules{policy},
	})
	return repository{run, commands, shell.Resolve(string(rs.Home))}, err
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

func (r repository) close() { _ = r.shell.Close() } // at worst a temporary folder stays

// in returns git for a folder, under an identity of its own.
func (r repository) in(dir string) git {
	call := shell.Call{Dir: dir, Readable: []string{r.Worktree}, Writable: []string{r.Repository}}
	return git{shell: r.shell, home: r.home, Call: call}.with("GIT_AUTHOR_NAME=Goalpost", "GIT_AUTHOR_EMAIL=goalpost@localhost",
		"GIT_COMMITTER_NAME=Goalpost", "GIT_COMMITTER_EMAIL=goalpost@localhost")
}

func (r repository) checkout() git {
	return r.in(r.Checkout).with("GIT_WORK_TREE=" + r.Checkout).needingFilters()
}

// worktree does not follow the worktree's .git file, which the worker can delete or rewrite.
func (r repository) worktree() git {
	return r.in(r.Worktree).with("GIT_DIR="+r.entry(), "GIT_WORK_TREE="+r.Worktree)
}

// objects returns git for the objects and refs, which outlive either working tree.
func (r repository) objects() git { return r.in(r.Repository).with("GIT_DIR=" + r.Repository) }

// withoutRepository returns an environment that ties git to no one repository, index or working
// tree. In a hook, or under `git rebase --exec`, those variables point at the user's own.
func withoutRepository(environ []string) []string {
	return platform.Without(environ, "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE")
}

// git runs the git program in one folder, with no hooks.
type git struct {
	shell *shell.Shell
	home  string
	shell.Call
	needsFilters bool
	// workers is how many files are written at once, or 0 for one on each processor.
	workers int
}

func (g git) with(variables ...string) git {
	g.Env = slices.Concat(g.Env, variables)
	return g
}

// writing lets git write to a further folder, which must exist.
func (g git) writing(dir string) git {
	g.Writable = append(slices.Clip(g.Writable), dir)
	return g
}

// unstoppable is for a change of refs, which if it were killed would leave locks in the user's repository.
func (g git) unstoppable() git {
	g.Unstoppable = true
	return g
}

// needingFilters makes it an error if a filter fails, as one that needs a key may in the sandbox.
// Git would only say so and pass the file through, storing a secret or garbling the user's file.
func (g git) needingFilters() git {
	g.needsFilters = true
	return g.with("LANGUAGE=en")
}

var errFilter = errors.New("a git filter failed. If it needs a credential folder, name that in [permissions] writable")

// tempDir returns a new folder that git can write to, until the repository is closed.
func (g git) tempDir() (string, error) {
	scratch, err := g.shell.TempDir()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(scratch, "")
}

// inMirror returns git for a writable folder of links to all that is in its working tree.
func (g git) inMirror() (git, error) {
	entries, err := os.ReadDir(g.Dir)
	if err != nil {
		return g, err
	}
	mirror, err := g.tempDir()
	for i := 0; i < len(entries) && err == nil; i++ {
		from, to := filepath.Join(g.Dir, entries[i].Name()), filepath.Join(mirror, entries[i].Name())
		if entries[i].Name() != attributesFile || !entries[i].Type().IsRegular() {
			err = os.Symlink(from, to)
		} else if text, unread := os.ReadFile(from); unread == nil { // git does not follow a link to this file
			err = os.WriteFile(to, text, 0o600)
		}
	}
	g.Dir = mirror
	return g.with("GIT_WORK_TREE=" + mirror), err
}

const attributesFile = ".gitattributes"

// run returns a command's output without its last line end.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, nil, args...)
}

// feed is run with records on standard input, as -z takes them.
func (g git) feed(ctx context.Context, records []string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	call := g.Call
	call.Stdout, call.Stderr = &stdout, &stderr
	call.Args = append([]string{
		"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false",
		"-c", "core.ignoreStat=false", "-c", "submodule.recurse=false", "-c", fmt.Sprint("checkout.workers=", g.workers),
	}, args...)
	if len(records) > 0 {
		call.Input = strings.Join(records, "\x00") + "\x00"
	}
	err := g.shell.Call(ctx, call)
	if err == nil && g.needsFilters && strings.Contains(stderr.String(), " external filter '") {
		err = errFilter
	}
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("background runs need the git program, and it is not on PATH")
	} else if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, errFilter) {
		err = fmt.Errorf("git %s: %s (%w)", args[0], plaintext.Clip(strings.TrimSpace(stderr.String()), 2000), err)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// list returns the records of a command that is given -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := g.run(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

func (g git) commit(ctx context.Context, message, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.run(ctx, args...)
}

// resolve returns the object that a name stands for, or "" if there is none.
func (g git) resolve(ctx context.Context, name string) (string, error) {
	id, err := g.run(ctx, "rev-parse", "--quiet", "--verify", name)
	if saysNo(err) {
		return "", nil
	}
	return id, err
}

// saysNo reports whether git exited 1, which for a question is an answer and no failure.
func saysNo(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() == 1
}

// mode is the kind of a tree's entry.
type mode string

const (
	absent    mode = "000000"
	submodule mode = "160000"
)

// isFile is true of links too.
func (m mode) isFile() bool { return m != absent && m != submodule }

// change is one path of a diff.
type change struct {
	path     string
	from, to mode
}

// diff runs one of git's diff commands.
func (g git) diff(ctx context.Context, command string, args ...string) ([]change, error) {
	fields, err := g.list(ctx, append([]string{command, "-r", "-z", "--no-renames", "--ignore-submodules=none"}, args...)...)
	var changes []change
	for ; err == nil && len(fields) >= 2; fields = fields[2:] {
		about := fields[0] // ":100644 100644 OLD NEW M"
		changes = append(changes, change{fields[1], mode(about[1:7]), mode(about[8:14])})
	}
	return changes, err
}

// differing returns the paths at which two trees differ.
func (g git) differing(ctx context.Context, from, to string) (map[string]bool, error) {
	changes, err := g.diff(ctx, "diff-tree", from, to, "--")
	paths := map[string]bool{}
	for _, change := range changes {
		paths[change.path] = true
	}
	return paths, err
}

// entry is one file of an index.
type entry struct {
	// tag is h if the file is assumed unchanged, and S or s if it is marked skip-worktree.
	tag          byte
	mode         mode
	object, path string
}

func (g git) entries(ctx context.Context) ([]entry, error) {
	records, err := g.list(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(records))
	for i, record := range records {
		about, path, _ := strings.Cut(record, "\t") // "H 100644 OBJECT 0"
		entries[i] = entry{about[0], mode(about[2:8]), about[9 : len(about)-2], path}
	}
	return entries, nil
}
