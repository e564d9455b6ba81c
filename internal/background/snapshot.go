package background

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// snapshot is a working tree's present files as a git tree. It is made in a copy of the index,
// which its git commands go on using.
type snapshot struct {
	git
	tree string
	// nested are the untracked repositories in the working tree. Their files are not in the tree.
	nested []string
}

// snapshot stores every file that is not ignored. A file of the commit known is stored even if it
// has become ignored, so that it is not taken for deleted. The caller removes scratch.
func (g git) snapshot(ctx context.Context, scratch, known string) (*snapshot, error) {
	original, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	index := filepath.Join(dir, "index")
	if err := copyIndex(original, index); err != nil {
		return nil, err
	}
	s := &snapshot{git: g.with("GIT_INDEX_FILE=" + index)}
	if err := s.addTracked(ctx); err != nil {
		return nil, err
	}
	if err := s.addUntracked(ctx, known); err != nil {
		return nil, err
	}
	s.tree, err = s.run(ctx, "write-tree")
	return s, err
}

// copyIndex keeps the index's time, by which git knows the entries whose times prove nothing.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// addTracked also sees the edits that assume-unchanged and skip-worktree hide.
func (s *snapshot) addTracked(ctx context.Context) error {
	entries, err := s.list(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	var hidden []string
	for _, entry := range entries {
		if tag, name := entry[0], entry[2:]; tag == 'h' || (tag == 'S' || tag == 's') && s.hasFile(name) {
			hidden = append(hidden, name)
		}
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err := s.update(ctx, hidden, flag); err != nil {
			return err
		}
	}
	_, err = s.run(ctx, "add", "--update", "--sparse")
	return err
}

func (s *snapshot) addUntracked(ctx context.Context, known string) error {
	untracked, err := s.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	var files []string
	for _, name := range untracked {
		if folder, isRepository := strings.CutSuffix(name, "/"); isRepository {
			s.nested = append(s.nested, folder)
		} else {
			files = append(files, name)
		}
	}
	dropped, err := s.diff(ctx, "diff-index", "--cached", "--diff-filter=D", known)
	if err != nil {
		return err
	}
	for _, file := range dropped {
		if s.hasFile(file.path) {
			files = append(files, file.path)
		}
	}
	return s.update(ctx, files, "--add", "--remove")
}

func (s *snapshot) update(ctx context.Context, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := s.feed(ctx, paths, append(append([]string{"update-index"}, flags...), "-z", "--stdin")...)
	return err
}

// hasFile reports whether a file or link lies at a path, with only folders above it.
func (s *snapshot) hasFile(name string) bool { return s.firstFile(name) == name }

// firstFile returns the path, or the one above it, at which something other than a folder lies, or "".
func (s *snapshot) firstFile(name string) string {
	if parent := path.Dir(name); parent != "." {
		if above := s.firstFile(parent); above != "" {
			return above
		}
	}
	if info, err := os.Lstat(filepath.Join(s.dir, name)); err != nil || info.IsDir() {
		return ""
	}
	return name
}

// scratch returns a folder for copies of indexes.
func (rs Runs) scratch(run *Run) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(rs.dir(run.ID), "scratch")
	return dir, func() { _ = os.RemoveAll(dir) }, err // what stays goes with the run
}
