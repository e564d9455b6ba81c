package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Added is what `git add --all` would make of a working tree. Its git goes on using that index.
type Added struct {
	Git
	Tree string
	// Nested are the untracked repositories in the working tree. Their files are not in the tree.
	Nested        []string
	HasSubmodules bool
}

// AddOptions are the settings of AddAll.
type AddOptions struct {
	// Index is where to make the index. The user's own is not written.
	Index string
	// Known is a commit whose files are added even if they have become ignored, so that they are not taken for deleted.
	Known string
	// Exclude is a folder to leave out.
	Exclude string
	// Fresh is the date of an index, if there was one, that was written with all of its files and before any edit.
	Fresh time.Time
}

// AddAll is `git add --all` in an index of its own. It also sees the edits that assume-unchanged and skip-worktree hide.
func (g Git) AddAll(ctx context.Context, options AddOptions) (*Added, error) {
	original, err := g.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	g, date, err := g.OnCopyOfIndex(original, options.Index)
	// Git counts whole seconds, and reads every file again that is from the index's own second, which in
	// a new worktree is most of them. So a fresh index is dated later, and we look for the later files.
	isFresh := !date.IsZero() && date.Equal(options.Fresh)
	if err == nil && isFresh {
		err = os.Chtimes(options.Index, time.Time{}, date.Add(time.Second))
	}
	if err != nil {
		return nil, err
	}
	a := &Added{Git: g}
	err = a.addTracked(ctx, func(name string) bool {
		if !isFresh {
			return false
		}
		info, err := os.Lstat(filepath.Join(g.Dir, name))
		return err == nil && !info.IsDir() && !info.ModTime().Before(date)
	})
	if err == nil {
		err = a.addUntracked(ctx, options)
	}
	if err == nil {
		a.Tree, err = a.Run(ctx, "write-tree")
	}
	return a, err
}

func (a *Added) addTracked(ctx context.Context, inDoubt func(name string) bool) error {
	entries, err := a.Entries(ctx)
	if err != nil {
		return err
	}
	toRead := Blobs{}
	for _, e := range entries {
		a.HasSubmodules = a.HasSubmodules || e.IsSubmodule()
		if e.Tag == 'h' || e.SkipsWorktree() && HasFile(a.Dir, e.Path) || inDoubt(e.Path) {
			toRead[e.Path] = e.Blob
		}
	}
	if err := a.Stage(ctx, toRead); err != nil {
		return err
	}
	_, err = a.Run(ctx, "add", "--update", "--sparse")
	return err
}

func (a *Added) addUntracked(ctx context.Context, options AddOptions) (err error) {
	var pathspecs, files []string
	if folder, err := filepath.Rel(a.Dir, options.Exclude); err == nil && filepath.IsLocal(folder) {
		pathspecs = []string{":(exclude,literal)" + filepath.ToSlash(folder)}
	}
	if files, a.Nested, err = a.Untracked(ctx, pathspecs...); err != nil {
		return err
	}
	dropped, err := a.Diff(ctx, "diff-index", "--cached", "--diff-filter=D", options.Known)
	if err != nil {
		return err
	}
	for _, file := range dropped {
		if HasFile(a.Dir, file.Path) {
			files = append(files, file.Path)
		}
	}
	return a.Feed(ctx, files, "update-index", "-z", "--add", "--remove", "--stdin")
}

// Untracked lists what is neither tracked nor ignored: files, and the folders of other repositories.
func (g Git) Untracked(ctx context.Context, pathspecs ...string) (files, repositories []string, err error) {
	names, err := g.List(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, pathspecs...)...)
	for _, name := range names {
		if folder, isRepository := strings.CutSuffix(name, "/"); isRepository {
			repositories = append(repositories, folder)
		} else {
			files = append(files, name)
		}
	}
	return files, repositories, err
}

// Ignored lists the ignored files and folders, and nothing within those folders.
func (g Git) Ignored(ctx context.Context) (names []string, err error) {
	listed, err := g.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	slices.Sort(listed)
	folder := "/"
	for _, name := range listed {
		if !strings.HasPrefix(name, folder) {
			if names = append(names, strings.TrimSuffix(name, "/")); strings.HasSuffix(name, "/") {
				folder = name
			}
		}
	}
	return names, err
}

// HasFile reports whether a file or link lies at a path of a working tree, with only folders above it.
func HasFile(top, name string) bool { return FirstFile(top, name) == name }

// FirstFile returns the path, or the one above it, at which something other than a folder lies, or "".
func FirstFile(top, name string) string {
	if parent := path.Dir(name); parent != "." {
		if above := FirstFile(top, parent); above != "" {
			return above
		}
	}
	if info, err := os.Lstat(filepath.Join(top, name)); err != nil || info.IsDir() {
		return ""
	}
	return name
}

// AttributesFile chooses the filters and merge drivers of a folder's files.
const AttributesFile = ".gitattributes"

// InMirror returns git for the working tree dir, made to look like its own in some folders and those above
// them, since a filter or merge driver may be one of the project's scripts. What dir has already stays.
// What cannot be linked matters only to such a script, which then fails.
func (g Git) InMirror(dir string, folders ...string) Git {
	done := map[string]bool{}
	for _, folder := range folders {
		for ; !done[folder]; folder = path.Dir(folder) {
			done[folder] = true
			entries, _ := os.ReadDir(filepath.Join(g.Dir, folder))
			for _, entry := range entries {
				from, to := filepath.Join(g.Dir, folder, entry.Name()), filepath.Join(dir, folder, entry.Name())
				if entry.Name() != AttributesFile || !entry.Type().IsRegular() || HasFile(dir, path.Join(folder, AttributesFile)) {
					_ = os.Symlink(from, to)
				} else if text, err := os.ReadFile(from); err == nil { // git does not follow a link to this file
					_ = os.WriteFile(to, text, 0o600)
				}
			}
		}
	}
	return g.In(dir).With("GIT_WORK_TREE=" + dir)
}
