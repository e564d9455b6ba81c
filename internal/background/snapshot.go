package background

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// snapshot is a working tree's present files as a git tree. It is made in a copy of the index,
// which its git commands go on using.
type snapshot struct {
	git
	tree string
	// nested are the untracked repositories in the working tree. Their files are not in the tree.
	nested        []string
	hasSubmodules bool
}

// snapshot stores every file that is not ignored. A file of the commit known is stored even if it
// has become ignored, so that it is not taken for deleted. Filled is Run.Filled, or zero.
func (g git) snapshot(ctx context.Context, known string, filled time.Time) (*snapshot, error) {
	original, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	scratch, err := g.tempDir()
	if err != nil {
		return nil, err
	}
	index := filepath.Join(scratch, "index")
	doubtFrom, err := copyIndex(original, index, filled)
	if err != nil {
		return nil, err
	}
	s := &snapshot{git: g.with("GIT_INDEX_FILE=" + index)}
	if err := s.addTracked(ctx, doubtFrom); err != nil {
		return nil, err
	}
	if err := s.addUntracked(ctx, known); err != nil {
		return nil, err
	}
	s.tree, err = s.run(ctx, "write-tree")
	return s, err
}

// copyIndex keeps the index's time. Git counts whole seconds, and reads every file again that is
// from the index's own second, which in a new worktree is most of them. So an index that is still
// as it was filled is dated later, and its true time is returned: files from then on are in doubt.
func copyIndex(from, to string, filled time.Time) (doubtFrom time.Time, err error) {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return doubtFrom, nil
	} else if err != nil {
		return doubtFrom, err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return doubtFrom, err
	} else if !bytes.HasPrefix(data, []byte("DIRC")) { // it may be a link to what the sandbox hides
		return doubtFrom, fmt.Errorf("%s is not a git index", from)
	}
	date := info.ModTime()
	if date.Equal(filled) {
		doubtFrom, date = filled, filled.Add(time.Second)
	}
	return doubtFrom, errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, date, date))
}

// addTracked also sees the edits that assume-unchanged and skip-worktree hide. An entry that is
// put back into the index loses those marks and its times, so git reads its file.
func (s *snapshot) addTracked(ctx context.Context, doubtFrom time.Time) error {
	entries, err := s.entries(ctx)
	if err != nil {
		return err
	}
	var doubted []string
	for _, e := range entries {
		s.hasSubmodules = s.hasSubmodules || e.mode == submodule
		if e.tag == 'h' || (e.tag == 'S' || e.tag == 's') && s.hasFile(e.path) || !doubtFrom.IsZero() && s.writtenSince(e.path, doubtFrom) {
			doubted = append(doubted, fmt.Sprintf("%s %s\t%s", e.mode, e.object, e.path))
		}
	}
	if err := s.update(ctx, doubted, "--index-info"); err != nil {
		return err
	}
	_, err = s.run(ctx, "add", "--update", "--sparse")
	return err
}

func (s *snapshot) writtenSince(name string, moment time.Time) bool {
	return stampOf(filepath.Join(s.Dir, name)).Modified >= moment.UnixNano()
}

func (s *snapshot) addUntracked(ctx context.Context, known string) error {
	command := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	if home, err := filepath.Rel(s.Dir, s.home); err == nil && filepath.IsLocal(home) {
		// The sandbox may show git the names there, and hides the .gitignore that covers them.
		command = append(command, "--", ":(exclude,literal)"+filepath.ToSlash(home))
	}
	untracked, err := s.list(ctx, command...)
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
	return s.update(ctx, files, "--add", "--remove", "--stdin")
}

func (s *snapshot) update(ctx context.Context, records []string, flags ...string) error {
	if len(records) == 0 {
		return nil
	}
	_, err := s.feed(ctx, records, append([]string{"update-index", "-z"}, flags...)...)
	return err
}

// hasFile reports whether a file or link lies at a path, with only folders above it.
func (s *snapshot) hasFile(name string) bool { return firstFile(s.Dir, name) == name }

// firstFile returns the path, or the one above it, at which something other than a folder lies, or "".
func firstFile(top, name string) string {
	if parent := path.Dir(name); parent != "." {
		if above := firstFile(top, parent); above != "" {
			return above
		}
	}
	if !stampOf(filepath.Join(top, name)).Exists() {
		return ""
	}
	return name
}
