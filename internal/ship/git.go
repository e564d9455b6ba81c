package ship

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/plaintext"
)

// program runs git or gh in one folder.
type program struct {
	name, dir string
	environ   []string
}

// gitIn returns git for a folder. In a hook, the environment names a repository and an index that are not the ones meant.
func gitIn(dir string, environ []string) program {
	environ = platform.Without(environ, "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
	return program{"git", dir, environ}.with("GIT_TERMINAL_PROMPT=0") // the terminal may be an interface's, or nobody's
}

func (p program) with(variables ...string) program {
	p.environ = slices.Concat(p.environ, variables)
	return p
}

// raw returns all that the program prints for an input.
func (p program) raw(ctx context.Context, input string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, p.name, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.dir, p.environ, strings.NewReader(input), &stdout, &stderr
	cmd.WaitDelay = time.Second // a hook or a credential helper may leave a process that holds the output open
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("this needs the %s program: %w", p.name, exec.ErrNotFound)
	default:
		said := plaintext.Clip(strings.TrimSpace(plaintext.Clean(stderr.String()+stdout.String())), 4000)
		return stdout.String(), fmt.Errorf("%s %s failed (%w): %s", p.name, args[0], err, said)
	}
}

// run returns the program's output without its last line end.
func (p program) run(ctx context.Context, args ...string) (string, error) {
	output, err := p.raw(ctx, "", args...)
	return strings.TrimSuffix(output, "\n"), err
}

// ask is run for a question to which git fails if there is no answer.
func (p program) ask(ctx context.Context, args ...string) string {
	if answer, err := p.run(ctx, args...); err == nil {
		return answer
	}
	return ""
}

// A blob is one version of a file in git. The zero blob is no file.
type blob struct{ mode, id string }

// blobs are files by their paths from the top of the repository.
type blobs map[string]blob

func records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// filesOf returns the files of a commit, or none for "".
func (p program) filesOf(ctx context.Context, commit string) (blobs, error) {
	files := blobs{}
	if commit == "" {
		return files, nil
	}
	output, err := p.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	for _, record := range records(output) {
		about, path, _ := strings.Cut(record, "\t") // "MODE TYPE ID"
		fields := strings.Fields(about)
		files[path] = blob{fields[0], fields[2]}
	}
	return files, err
}

// staged returns the files of the index.
func (p program) staged(ctx context.Context) (blobs, error) {
	files := blobs{}
	output, err := p.run(ctx, "ls-files", "-z", "--stage")
	for _, record := range records(output) {
		about, path, _ := strings.Cut(record, "\t") // "MODE ID STAGE"
		fields := strings.Fields(about)
		if fields[2] != "0" {
			return nil, fmt.Errorf("%s has a conflict that is not resolved. Resolve it first", path)
		}
		files[path] = blob{fields[0], fields[1]}
	}
	return files, err
}

// stage puts files in the index, and takes out those whose blob is zero.
func (p program) stage(ctx context.Context, files blobs) error {
	var gone, present strings.Builder
	for path, file := range files {
		if file == (blob{}) {
			gone.WriteString(path + "\x00")
		} else {
			fmt.Fprintf(&present, "%s %s\t%s\x00", file.mode, file.id, path)
		}
	}
	var err error
	if gone.Len() > 0 {
		_, err = p.raw(ctx, gone.String(), "update-index", "-z", "--force-remove", "--stdin")
	}
	if present.Len() > 0 && err == nil {
		_, err = p.raw(ctx, present.String(), "update-index", "-z", "--index-info")
	}
	return err
}
