package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/git"
)

// gitIn returns git for a folder, as the user would run it.
func gitIn(dir string, environ []string) git.Git {
	environ = append(git.Unbound(environ), "GIT_TERMINAL_PROMPT=0") // the terminal may be an interface's, or nobody's
	return git.Git{Exec: func(ctx context.Context, call shell.Call) error {
		cmd := exec.CommandContext(ctx, call.Args[0], call.Args[1:]...)
		cmd.Dir, cmd.Env = call.Dir, slices.Concat(environ, call.Env)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(call.Input), call.Stdout, call.Stderr
		cmd.WaitDelay = time.Second // a hook or a credential helper may leave a process that holds the output open
		if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return cmp.Or(ctx.Err(), err)
		}
		return nil
	}}.In(dir)
}

// filesOf returns the files of a commit, or none for "".
func (r *repository) filesOf(ctx context.Context, commit string) (git.Blobs, error) {
	files := git.Blobs{}
	if commit == "" {
		return files, nil
	}
	records, err := r.git.List(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t") // "MODE TYPE ID"
		fields := strings.Fields(about)
		files[path] = git.Blob{Mode: fields[0], ID: fields[2]}
	}
	return files, err
}

// staged returns the files of an index that has no conflict.
func staged(ctx context.Context, g git.Git) (git.Blobs, error) {
	files := git.Blobs{}
	entries, err := g.Entries(ctx)
	for _, entry := range entries {
		if entry.Tag == 'M' {
			return nil, fmt.Errorf("%s has a conflict that is not resolved. Resolve it first", entry.Path)
		}
		files[entry.Path] = entry.Blob
	}
	return files, err
}
