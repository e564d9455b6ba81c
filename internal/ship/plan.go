package ship

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goalpost/internal/storage/git"
)

// plan returns the files to commit on top of parent, so that it has the goal's change and none of the
// user's uncommitted work. top is the working tree that has the goal's files.
func (r *repository) plan(ctx context.Context, work Work, top, parent string) (git.Blobs, error) {
	head, err := r.filesOf(ctx, parent)
	if err != nil {
		return nil, err
	}
	history, err := r.versionsSince(ctx, parent, work.Started)
	if err != nil {
		return nil, err
	}
	paths, err := r.candidates(ctx, work, parent, head, history)
	if err != nil {
		return nil, err
	}
	before, err := r.convert(ctx, work.Change, work.From, top, paths, head)
	if err != nil {
		return nil, err
	}
	after, err := r.convert(ctx, work.Change, work.To, top, paths, head)
	if err != nil {
		return nil, err
	}

	planned := git.Blobs{}
	var entangled []string
	for _, name := range paths {
		was, is, committed, past := before[name], after[name], head[name], history[name]
		untouched := func() bool { return work.tree.Matches(work.To, strings.TrimPrefix(name, r.Prefix)) }
		file, clean := is, true
		switch {
		case committed == is:
		case slices.Contains(past, was) && untouched():
			// The user had nothing uncommitted in it, so what has been committed since was a stage of the work.
		case is == (git.Blob{}) && was != is && untouched():
		case len(past) > 0 && past[len(past)-1] != (git.Blob{}) && untouched():
			file, clean, err = r.merge(ctx, was, committed, is, "--theirs")
		default:
			file, clean, err = r.merge(ctx, was, committed, is)
		}
		switch {
		case err != nil:
			return nil, err
		case !clean:
			entangled = append(entangled, name)
		case file != committed:
			planned[name] = file
		}
	}
	if len(entangled) > 0 {
		return nil, fmt.Errorf("nothing was committed: the goal's change cannot be told apart from other changes to the same lines of %s. "+
			"If it builds on work that is not committed, commit that first, or both together with git", someOf(entangled))
	}
	return planned, nil
}

// candidates returns the paths that the commit may have to change, sorted. Beside the work's own there are
// those that the worker committed and then changed back, which the commit must undo. A submodule, or a file
// outside a sparse checkout, only looks like one of those, since no snapshot has it.
func (r *repository) candidates(ctx context.Context, work Work, parent string, head git.Blobs, history versions) ([]string, error) {
	var paths []string
	committed := maps.Clone(history)
	for _, file := range work.Files {
		paths = append(paths, r.Prefix+file.Path)
		delete(committed, r.Prefix+file.Path)
	}
	if len(committed) > 0 {
		later, err := r.versionsSince(ctx, parent, work.Ended.Add(time.Second))
		if err != nil {
			return nil, err
		}
		index, err := r.git.Entries(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range index {
			if entry.SkipsWorktree() {
				delete(committed, entry.Path)
			}
		}
		for name := range committed {
			if strings.HasPrefix(name, r.Prefix) && later[name] == nil && !head[name].IsSubmodule() {
				paths = append(paths, name)
			}
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// versions has, for each file that some commits changed, what it was before each of them, latest first.
type versions map[string][]git.Blob

// versionsSince covers the commits up to tip since a time.
func (r *repository) versionsSince(ctx context.Context, tip string, since time.Time) (versions, error) {
	if tip == "" {
		return nil, nil
	}
	commits, err := r.git.Output(ctx, "rev-list", "--first-parent", fmt.Sprint("--max-age=", since.Unix()), tip, "--")
	if err != nil || commits == "" {
		return nil, err
	}
	changes, err := r.git.Given(commits).Diff(ctx, "diff-tree", "--stdin", "--root", "--no-commit-id")
	history := versions{}
	for _, change := range changes {
		history[change.Path] = append(history[change.Path], change.From)
	}
	return history, err
}

// inOtherRepository reports whether a file of a project lies in a submodule, or another repository within it.
func inOtherRepository(root, file string) bool {
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if exists(filepath.Join(root, folder, ".git")) {
			return true
		}
	}
	return false
}
