// Package git runs the git program on the user's repository. Only git knows that repository's filters,
// submodules and format, so whatever is to be committed or merged there is read through it.
package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
)

// Git is a call of git that lacks only its arguments. The methods that return a Git leave their own as it is.
type Git struct {
	shell.Call
	// Exec makes the call, in the sandbox or as the user would.
	Exec func(context.Context, shell.Call) error

	options      []string
	needsFilters bool
}

// Unbound returns an environment that ties git to no one repository, index or working tree.
// In a hook, or under `git rebase --exec`, those variables point at the user's own.
func Unbound(environ []string) []string {
	return platform.Without(environ, "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE")
}

// In returns git for a folder.
func (g Git) In(dir string) Git {
	g.Dir = dir
	return g
}

// With adds variables, each NAME=VALUE.
func (g Git) With(variables ...string) Git {
	g.Env = slices.Concat(g.Env, variables)
	return g
}

// Setting overrides some of git's settings, each KEY=VALUE.
func (g Git) Setting(settings ...string) Git {
	for _, setting := range settings {
		g.options = append(slices.Clip(g.options), "-c", setting)
	}
	return g
}

// Given gives git a standard input.
func (g Git) Given(input string) Git {
	g.Input = input
	return g
}

// Writing lets a sandboxed git write to a further folder, which must exist.
func (g Git) Writing(dir string) Git {
	g.Writable = append(slices.Clip(g.Writable), dir)
	return g
}

// ToTheEnd is for a change of refs, which if it were killed would leave locks in the user's repository.
func (g Git) ToTheEnd() Git {
	g.Unstoppable = true
	return g
}

// NeedingFilters makes it an error if a filter fails, as one that needs a key may.
// Git would only say so and pass the file through, storing a secret or garbling the user's file.
func (g Git) NeedingFilters() Git {
	g.needsFilters = true
	return g.With("LANGUAGE=en")
}

var errFilter = errors.New("a git filter failed. If it needs a credential folder in the sandbox, name that in [permissions] writable")

// Output returns all that a command prints, also if it fails.
func (g Git) Output(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	call := g.Call
	call.Args, call.Stdout, call.Stderr = slices.Concat([]string{"git"}, g.options, args), &stdout, &stderr
	err := g.Exec(ctx, call)
	if err == nil && g.needsFilters && strings.Contains(stderr.String(), " external filter '") {
		err = errFilter
	}
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("this needs the git program, and it is not on PATH")
	} else if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, errFilter) {
		said := plaintext.Clean(stderr.String() + stdout.String()) // a pre-push hook prints to either
		err = fmt.Errorf("git %s failed (%w): %s", args[0], err, plaintext.Clip(strings.TrimSpace(said), 4000))
	}
	return stdout.String(), err
}

// Run returns a command's output without its last line end.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	output, err := g.Output(ctx, args...)
	return strings.TrimSuffix(output, "\n"), err
}

// Ask is Run for a question whose answer is "" if git fails.
func (g Git) Ask(ctx context.Context, args ...string) string {
	if answer, err := g.Run(ctx, args...); err == nil {
		return answer
	}
	return ""
}

// List returns the records of a command that is given -z.
func (g Git) List(ctx context.Context, args ...string) ([]string, error) {
	output, err := g.Output(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// Feed runs a command on records, as -z takes them, if there are any.
func (g Git) Feed(ctx context.Context, records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	_, err := g.Given(strings.Join(records, "\x00")+"\x00").Output(ctx, args...)
	return err
}

// SaysNo reports whether git exited 1, which for a question is an answer and no failure.
func SaysNo(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() == 1
}
