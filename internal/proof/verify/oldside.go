package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// CarryEdits returns the tree old with the edits that lead from before to now in some files. Of a
// file that the work has changed too, only the edits to the other lines are carried.
func CarryEdits(w *workspace.Workspace, old, before, now string, paths []string) (string, error) {
	work, err := w.Diff(old, before)
	if err != nil {
		return "", err
	}
	worked := map[string]protocol.ChangeKind{}
	for _, change := range work {
		worked[change.Path] = change.Kind
	}
	var edits []workspace.Edit
	for _, path := range paths {
		if worked[path] == "" {
			edits = append(edits, workspace.Edit{Path: path, From: now})
			continue
		}
		base, _ := w.ReadFile(old, path)
		from, _ := w.ReadFile(before, path)
		switch to, gone := w.ReadFile(now, path); {
		case gone != nil:
			edits = append(edits, workspace.Edit{Path: path})
		case worked[path] == protocol.ChangeModified:
			edits = append(edits, workspace.Edit{Path: path, Content: []byte(testside.Carry(string(base), string(from), string(to)))})
		}
	}
	return w.Mix(old, edits)
}

// mainBranches are tried in turn when no base is given.
var mainBranches = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD"}

// TreeOfBase stores the project's files as they were at the merge base of HEAD and a revision.
func TreeOfBase(ctx context.Context, sh *shell.Shell, w *workspace.Workspace, root, revision string) (commit, tree string, err error) {
	git := gitIn(ctx, sh, root)
	candidates := []string{revision}
	if revision == "" {
		candidates = mainBranches
	}
	for _, candidate := range candidates {
		if commit, err = git("merge-base", "--end-of-options", "HEAD", candidate); err == nil {
			break
		}
	}
	if exit, is := errors.AsType[*exec.ExitError](err); is && exit.ExitCode() == 1 {
		return "", "", fmt.Errorf("HEAD and %s have no commit in common here: a shallow clone needs its history fetched", revision)
	} else if err != nil {
		return "", "", fmt.Errorf("cannot find the commit to compare with: %w", err)
	}
	commit = strings.TrimSpace(commit)
	now, err := w.Scan(ctx)
	if err != nil {
		return "", "", err
	}
	edits, err := editsBackTo(ctx, sh, root, "", commit)
	if err != nil {
		return "", "", err
	}
	tree, err = w.Mix(now, edits)
	return commit, tree, err
}

func gitIn(ctx context.Context, sh *shell.Shell, dir string) func(args ...string) (string, error) {
	return func(args ...string) (string, error) {
		var stdout, stderr bytes.Buffer
		err := sh.Call(ctx, shell.Call{
			Args: append([]string{"git"}, args...), Dir: dir, Env: []string{"GIT_OPTIONAL_LOCKS=0"}, Stdout: &stdout, Stderr: &stderr,
		})
		if err != nil {
			err = fmt.Errorf("git %s: %s (%w)", args[0], plaintext.Line(stderr.String(), 300), err)
		}
		return stdout.String(), err
	}
}

// editsBackTo returns the edits that take a repository's files, and its submodules', back to a commit.
// prefix is the repository's folder in the project, with a final slash, or "".
func editsBackTo(ctx context.Context, sh *shell.Shell, root, prefix, commit string) (edits []workspace.Edit, err error) {
	git := gitIn(ctx, sh, filepath.Join(root, prefix))
	untracked, err := git("ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for path := range strings.SplitSeq(untracked, "\x00") {
		if path != "" && !strings.HasSuffix(path, "/") { // a repository of its own is on both sides
			edits = append(edits, workspace.Edit{Path: prefix + path})
		}
	}
	// Each change is ":MODE MODE ID ID STATUS" and then its path.
	changes, err := git("diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--relative", "--ignore-submodules=none", commit, "--")
	for change := range slices.Chunk(strings.Split(changes, "\x00"), 2) {
		if err != nil || len(change) < 2 {
			break
		}
		fields, edit := strings.Fields(change[0]), workspace.Edit{Path: prefix + change[1]}
		if fields[0] == ":160000" && exists(root, edit.Path+"/.git") {
			inner, err := editsBackTo(ctx, sh, root, edit.Path+"/", fields[2])
			if err != nil {
				return nil, fmt.Errorf("cannot read the submodule %s as it was, so fetch its history: %w", edit.Path, err)
			}
			edits = append(edits, inner...)
			continue
		}
		mode := map[string]fs.FileMode{":100644": 0o644, ":100755": 0o755, ":120000": fs.ModeSymlink}[fields[0]]
		if mode != 0 {
			var content string
			content, err = git("cat-file", "--filters", commit+":./"+change[1])
			edit.Content, edit.Mode = []byte(content), mode
		}
		edits = append(edits, edit)
	}
	return edits, err
}
