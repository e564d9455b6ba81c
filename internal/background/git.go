package background

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"goalpost/internal/plaintext"
)

// withoutRepository returns an environment that ties git to no one repository, index or working
// tree. In a hook, or under `git rebase --exec`, those variables point at the user's own.
func withoutRepository(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		switch name, _, _ := strings.Cut(pair, "="); name {
		case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE":
			return true
		}
		return false
	})
}

// git runs the git program in one folder, with no hooks and under an identity of its own.
type git struct {
	dir string
	env []string
}

func (rs Runs) git(dir string) git {
	return git{dir, withoutRepository(rs.Environ)}.with(
		"GIT_AUTHOR_NAME=Goalpost", "GIT_AUTHOR_EMAIL=goalpost@localhost", "GIT_COMMITTER_NAME=Goalpost", "GIT_COMMITTER_EMAIL=goalpost@localhost")
}

func (g git) with(variables ...string) git { return git{g.dir, slices.Concat(g.env, variables)} }

// run returns a command's output without its last line end.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, nil, args...)
}

// feed is run with paths on standard input, as -z --stdin takes them.
func (g git) feed(ctx context.Context, paths []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false",
		"-c", "core.ignoreStat=false", "-c", "submodule.recurse=false",
	}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = g.dir, g.env, &stderr
	cmd.SysProcAttr = apart() // Ctrl-C must not stop git halfway through the user's files
	if len(paths) > 0 {
		cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	}
	output, err := cmd.Output()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("background runs need the git program, and it is not on PATH")
	default:
		err = fmt.Errorf("git %s: %s (%w)", args[0], plaintext.Clip(strings.TrimSpace(stderr.String()), 2000), err)
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// list returns the fields of a command that is given -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := g.run(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

func (g git) commit(ctx context.Context, tree, parent, message string) (string, error) {
	return g.run(ctx, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree)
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

// change is one path of a diff.
type change struct {
	path string
	// status is A, D, M or T.
	status    byte
	submodule bool
}

// diff runs one of git's diff commands.
func (g git) diff(ctx context.Context, command string, args ...string) ([]change, error) {
	fields, err := g.list(ctx, append([]string{command, "-r", "-z", "--no-renames", "--ignore-submodules=none"}, args...)...)
	var changes []change
	for ; len(fields) >= 2; fields = fields[2:] {
		about := fields[0] // ":100644 100644 OLD NEW M"
		changes = append(changes, change{fields[1], about[len(about)-1], strings.Contains(about[:14], "160000")})
	}
	return changes, err
}
