package ship

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"goalpost/internal/storage/git"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/objects"
)

// convert adds some files of a stored tree to the repository, just as `git add` would in the working tree
// top: through its filters and its rules for line ends and modes, which also depend on the files of head.
func (r *repository) convert(ctx context.Context, c Change, tree, top string, paths []string, head git.Blobs) (git.Blobs, error) {
	dir, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return nil, err
	}
	known := git.Blobs{}
	var written, folders []string
	for _, name := range paths {
		if held, err := writeFile(c.tree, tree, strings.TrimPrefix(name, r.Prefix), filepath.Join(dir, name)); err != nil {
			return nil, err
		} else if held {
			written, folders = append(written, name), append(folders, path.Dir(name))
			if file, committed := head[name]; committed {
				known[name] = file
			}
		}
	}
	if len(written) == 0 {
		return git.Blobs{}, nil
	}
	g := r.git.In(top).InMirror(dir, folders...).With("GIT_DIR="+r.GitDir, "GIT_INDEX_FILE="+dir+".index").
		Setting("core.fsmonitor=false", "core.splitIndex=false").NeedingFilters()
	if err := g.Stage(ctx, known); err != nil {
		return nil, err
	}
	if err := g.Feed(ctx, written, "update-index", "-z", "--add", "--stdin"); err != nil {
		return nil, err
	}
	return staged(ctx, g)
}

// writeFile copies a file out of a stored tree, if that holds it.
func writeFile(w *workspace.Workspace, tree, name, to string) (held bool, err error) {
	mode, err := w.Mode(tree, name)
	if err != nil || mode == 0 || mode == objects.Gitlink {
		return false, err
	}
	data, err := w.ReadFile(tree, name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o700)
	}
	switch {
	case err != nil:
		return false, err
	case mode == objects.Symlink:
		return true, os.Symlink(string(data), to)
	}
	return true, os.WriteFile(to, data, os.FileMode(mode.Perm()))
}

// merge returns ours with the changes that lead from base to theirs. Where both changed the same lines
// it fails, unless the option is --theirs.
func (r *repository) merge(ctx context.Context, base, ours, theirs git.Blob, options ...string) (merged git.Blob, clean bool, err error) {
	switch {
	case ours == base:
		return theirs, true, nil
	case theirs == base, theirs == ours:
		return ours, true, nil
	case !isRegular(base) || !isRegular(ours) || !isRegular(theirs):
		return git.Blob{}, false, nil
	}
	if merged.Mode = theirs.Mode; theirs.Mode == base.Mode {
		merged.Mode = ours.Mode
	}
	var files []string
	for _, version := range []git.Blob{ours, base, theirs} {
		text, err := r.git.Output(ctx, "cat-file", "blob", version.ID)
		if files = append(files, filepath.Join(r.scratch, version.ID)); err == nil {
			err = os.WriteFile(files[len(files)-1], []byte(text), 0o600)
		}
		if err != nil {
			return git.Blob{}, false, err
		}
	}
	text, conflict := r.git.Output(ctx, append(append([]string{"merge-file", "--stdout"}, options...), files...)...)
	if conflict != nil { // or a binary file
		return git.Blob{}, false, ctx.Err()
	}
	merged.ID, err = r.git.Given(text).Run(ctx, "hash-object", "-w", "--no-filters", "--stdin")
	return merged, true, err
}

func isRegular(file git.Blob) bool { return strings.HasPrefix(file.Mode, "100") }
