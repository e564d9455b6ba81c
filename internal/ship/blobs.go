package ship

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/objects"
)

// convert adds some files of a stored tree to the repository, just as `git add` would in the working tree
// top: through its filters and its rules for line ends and modes, which also depend on the files of head.
func (r *repository) convert(ctx context.Context, w *workspace.Workspace, tree, top string, paths []string, head blobs) (blobs, error) {
	dir, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return nil, err
	}
	known := blobs{}
	var written []string
	for _, name := range paths {
		if held, err := writeFile(w, tree, strings.TrimPrefix(name, r.prefix), filepath.Join(dir, name)); err != nil {
			return nil, err
		} else if held {
			written = append(written, name)
			if file, committed := head[name]; committed {
				known[name] = file
			}
		}
	}
	if len(written) == 0 {
		return blobs{}, nil
	}
	linkTheRest(top, dir, written)
	g := r.git.with("GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+dir+".index")
	g.dir = dir
	if err := g.stage(ctx, known); err != nil {
		return nil, err
	}
	_, err = g.raw(ctx, strings.Join(written, "\x00")+"\x00",
		"-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "update-index", "-z", "--add", "--stdin")
	if err != nil {
		return nil, err
	}
	return g.staged(ctx)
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

// linkTheRest makes dir look like the working tree top around some files, since a filter may be one of
// the project's scripts. What cannot be linked matters only to such a filter, which then fails.
func linkTheRest(top, dir string, files []string) {
	done := map[string]bool{}
	for _, file := range files {
		for folder := path.Dir(file); !done[folder]; folder = path.Dir(folder) {
			done[folder] = true
			entries, _ := os.ReadDir(filepath.Join(top, folder))
			for _, entry := range entries {
				from, to := filepath.Join(top, folder, entry.Name()), filepath.Join(dir, folder, entry.Name())
				if entry.Name() != ".gitattributes" {
					_ = os.Symlink(from, to)
				} else if text, err := os.ReadFile(from); err == nil && !exists(to) { // git does not follow a link to this file
					_ = os.WriteFile(to, text, 0o600)
				}
			}
		}
	}
}

// merge returns ours with the changes that lead from base to theirs. Where both changed the same lines
// it fails, unless the option is --theirs.
func (r *repository) merge(ctx context.Context, base, ours, theirs blob, options ...string) (merged blob, clean bool, err error) {
	switch {
	case ours == base:
		return theirs, true, nil
	case theirs == base, theirs == ours:
		return ours, true, nil
	case !isRegular(base) || !isRegular(ours) || !isRegular(theirs):
		return blob{}, false, nil
	}
	if merged.mode = theirs.mode; theirs.mode == base.mode {
		merged.mode = ours.mode
	}
	var files []string
	for _, version := range []blob{ours, base, theirs} {
		text, err := r.git.raw(ctx, "", "cat-file", "blob", version.id)
		if files = append(files, filepath.Join(r.scratch, version.id)); err == nil {
			err = os.WriteFile(files[len(files)-1], []byte(text), 0o600)
		}
		if err != nil {
			return blob{}, false, err
		}
	}
	text, conflict := r.git.raw(ctx, "", append(append([]string{"merge-file", "--stdout"}, options...), files...)...)
	if conflict != nil { // or a binary file
		return blob{}, false, ctx.Err()
	}
	id, err := r.git.raw(ctx, text, "hash-object", "-w", "--no-filters", "--stdin")
	merged.id = strings.TrimSpace(id)
	return merged, true, err
}

func isRegular(file blob) bool { return strings.HasPrefix(file.mode, "100") }
