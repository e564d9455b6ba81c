package verify

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/storage/git"
	"goalpost/internal/storage/workspace"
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
	g := git.Git{Exec: sh.Call}.In(root).With("GIT_OPTIONAL_LOCKS=0")
	candidates := []string{revision}
	if revision == "" {
		candidates = mainBranches
	}
	for _, candidate := range candidates {
		if commit, err = g.Run(ctx, "merge-base", "--end-of-options", "HEAD", candidate); err == nil {
			break
		}
	}
	if git.SaysNo(err) {
		return "", "", fmt.Errorf("HEAD and %s have no commit in common here: a shallow clone needs its history fetched", revision)
	} else if err != nil {
		return "", "", fmt.Errorf("cannot find the commit to compare with: %w", err)
	}
	now, err := w.Scan(ctx)
	if err != nil {
		return "", "", err
	}
	edits, err := editsBackTo(ctx, g, "", commit)
	if err != nil {
		return "", "", err
	}
	tree, err = w.Mix(now, edits)
	return commit, tree, err
}

// editsBackTo returns the edits that take the files of g's repository, and its submodules', back to a commit.
// prefix is the repository's folder in the project, with a final slash, or "".
func editsBackTo(ctx context.Context, g git.Git, prefix, commit string) (edits []workspace.Edit, err error) {
	untracked, _, err := g.Untracked(ctx) // a repository of its own is on both sides
	if err != nil {
		return nil, err
	}
	for _, path := range untracked {
		edits = append(edits, workspace.Edit{Path: prefix + path})
	}
	changes, err := g.Diff(ctx, "diff", "--relative", commit, "--")
	for _, change := range changes {
		edit := workspace.Edit{Path: prefix + change.Path}
		if change.From.IsSubmodule() && exists(g.Dir, change.Path+"/.git") {
			inner, err := editsBackTo(ctx, g.In(filepath.Join(g.Dir, change.Path)), edit.Path+"/", change.From.ID)
			if err != nil {
				return nil, fmt.Errorf("cannot read the submodule %s as it was, so fetch its history: %w", edit.Path, err)
			}
			edits = append(edits, inner...)
			continue
		}
		if change.From.IsFile() {
			content, err := g.Output(ctx, "cat-file", "--filters", commit+":./"+change.Path)
			if err != nil {
				return nil, err
			}
			edit.Content = []byte(content)
			edit.Mode = map[string]fs.FileMode{"100644": 0o644, "100755": 0o755, "120000": fs.ModeSymlink}[change.From.Mode]
		}
		edits = append(edits, edit)
	}
	return edits, err
}
