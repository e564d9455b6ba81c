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
)

// plan returns the files to commit on top of parent, so that it has the goal's change and none of the
// user's uncommitted work. top is the working tree that has the goal's files.
func (r *repository) plan(ctx context.Context, work Work, top, parent string, head blobs) (blobs, error) {
	history, err := r.versionsSince(ctx, parent, work.Started)
	if err != nil {
		return nil, err
	}
	// A file that the worker committed and then changed back is no part of the change, yet the commit must undo that.
	changed := map[string]bool{}
	for _, file := range work.Files {
		changed[r.prefix+file.Path] = true
	}
	paths := slices.Collect(maps.Keys(changed))
	for name, past := range history {
		if !changed[name] && strings.HasPrefix(name, r.prefix) && !past.latest.After(work.Ended) {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	before, err := r.convert(ctx, work.tree, work.From, top, paths, head)
	if err != nil {
		return nil, err
	}
	after, err := r.convert(ctx, work.tree, work.To, top, paths, head)
	if err != nil {
		return nil, err
	}

	planned := blobs{}
	var entangled []string
	for _, name := range paths {
		was, is, committed, past := before[name], after[name], head[name], history[name]
		untouched := func() bool { return work.tree.Matches(work.To, strings.TrimPrefix(name, r.prefix)) }
		file, clean := is, true
		switch {
		case committed == is:
		case slices.Contains(past.versions, was) && untouched():
			// The user had nothing uncommitted in it, so what has been committed since was a stage of the work.
		case is == (blob{}) && was != is && untouched():
		case len(past.versions) > 0 && past.versions[len(past.versions)-1] != (blob{}) && untouched():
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

// past is what recent commits have done to a file.
type past struct {
	// versions are what it was before each of them, latest first.
	versions []blob
	latest   time.Time
}

// versionsSince returns the files that the commits up to tip have changed since a time.
func (r *repository) versionsSince(ctx context.Context, tip string, since time.Time) (map[string]past, error) {
	history := map[string]past{}
	if tip == "" {
		return history, nil
	}
	commits, err := r.git.raw(ctx, "", "rev-list", "--first-parent", fmt.Sprint("--max-age=", since.Unix()), tip, "--")
	if err != nil || commits == "" {
		return history, err
	}
	log, err := r.git.raw(ctx, commits, "diff-tree", "--stdin", "--root", "-r", "-z", "--no-abbrev", "--format=%ct")
	var when int64
	for fields := records(log); len(fields) > 0; fields = fields[1:] {
		about := strings.Fields(fields[0]) // a commit's time, or ":MODE MODE ID ID STATUS" and then a path
		if len(about) < 5 {
			_, _ = fmt.Sscan(fields[0], &when)
			continue
		}
		fields = fields[1:]
		file, version := history[fields[0]], blob{about[0][1:], about[2]}
		if version.mode == "000000" {
			version = blob{}
		}
		if file.versions = append(file.versions, version); file.latest.IsZero() {
			file.latest = time.Unix(when, 0)
		}
		history[fields[0]] = file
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
