package tool

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/ignore"
)

// maxListed ends a search that has strayed into something like a whole disk.
const maxListed = 1_000_000

// walk lists the regular files that git would, in parallel. It follows no link.
type walk struct {
	ctx    context.Context
	wanted func(path string) bool
	group  errgroup.Group

	mu     sync.Mutex
	files  []string
	listed int
}

// Files returns the files that a search of a project would read, sorted, relative and with forward slashes.
func Files(ctx context.Context, root string) []string {
	files, _ := listFiles(ctx, root, root, func(string) bool { return true })
	for i, path := range files {
		files[i] = filepath.ToSlash(strings.TrimPrefix(path[len(root):], string(filepath.Separator)))
	}
	return files
}

// listFiles returns the sorted, absolute paths of the wanted files under a folder. A folder that is
// itself ignored is listed all the same, since it was asked for by name.
func listFiles(ctx context.Context, root, folder string, wanted func(path string) bool) (files []string, whole bool) {
	w := &walk{ctx: ctx, wanted: wanted}
	w.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	w.folder(folder, scopeOf(root, folder), false)
	_ = w.group.Wait() // A folder that cannot be read is passed over.
	slices.Sort(w.files)
	return w.files, w.listed <= maxListed
}

// scopeOf returns the rules from above a folder. In a project with no repository, they are those of
// the folders between it and the root.
func scopeOf(root, folder string) ignore.Scope {
	repository := ignore.Around(folder, os.Getenv)
	if repository.Found || folder == root || !shell.Within(folder, root) {
		return repository.Scope()
	}
	parent, name := filepath.Dir(folder), filepath.Base(folder)
	if above := scopeOf(root, parent).With(rulesIn(parent)); !above.Matches(name, true) {
		return above.Enter(name, false)
	}
	return repository.Scope()
}

func rulesIn(folder string) *ignore.Rules {
	data, _, err := load(filepath.Join(folder, ignore.FileName))
	if err != nil {
		return nil
	}
	return ignore.Parse(data)
}

func (w *walk) folder(path string, scope ignore.Scope, below bool) {
	entries, _ := os.ReadDir(path)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name })
	}
	if below && has(".git") {
		if nested := ignore.At(path, os.Getenv); nested.Found {
			scope = nested.Scope()
		}
	}
	if has(ignore.FileName) {
		scope = scope.With(rulesIn(path))
	}
	w.mu.Lock()
	w.listed += len(entries)
	over := w.listed > maxListed
	w.mu.Unlock()
	if over || w.ctx.Err() != nil {
		return
	}

	var files []string
	prefix := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
	for _, entry := range entries {
		name := entry.Name()
		matches := scope.Matches(name, entry.IsDir())
		switch {
		case name == ".git", matches && !scope.Tracked(name, entry.IsDir()):
		case entry.IsDir():
			enter := func() error {
				w.folder(prefix+name, scope.Enter(name, matches), true)
				return nil
			}
			if !w.group.TryGo(enter) {
				_ = enter()
			}
		case entry.Type().IsRegular() && w.wanted(prefix+name):
			files = append(files, prefix+name)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, files...)
}
