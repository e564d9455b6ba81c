package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
	"goalpost/protocol"
)

// A Plan is how to take the working tree from one snapshot to another. Its lists are sorted.
type Plan struct {
	// Now is the working tree that the plan was made for; restoring it undoes the plan.
	Now, Target string
	// Revert are changed, Remove are deleted and Restore are brought back.
	Revert, Remove, Restore []string
	// Skipped differ, but cannot be rewound without losing what no snapshot holds.
	Skipped []protocol.SkippedFile
}

// Why a file is skipped.
const (
	causeLeftOutNow  = "it is too large or unreadable, so no snapshot holds it"
	CauseLeftOutThen = "it was too large or unreadable, so the checkpoint does not hold it"
	CauseIgnoredThen = "it was ignored when the checkpoint was taken"
	causeIgnoredNow  = "it is ignored now, so no snapshot holds its present content"
	CausePruned      = "their copies were pruned"
	causeInTheWay    = "a file that stays is in its way"
)

// Plan works out how to restore target, given the tree that Scan has just found. It changes no file.
func (w *Workspace) Plan(ctx context.Context, now, target string) (Plan, error) {
	r, err := w.beginRewind(now, target)
	if err != nil {
		return Plan{}, err
	}
	defer r.close()
	plan := Plan{Now: now, Target: target}
	// Removals come first, since they may make room for what is brought back.
	for _, removals := range []bool{true, false} {
		for _, c := range r.changes {
			if removals != (c.to.Mode == 0) {
				continue
			}
			cause, err := r.causeToSkip(c)
			switch {
			case err != nil || ctx.Err() != nil:
				return Plan{}, errors.Join(err, ctx.Err())
			case cause != "":
				plan.Skip(c.path, cause)
			case removals:
				plan.Remove = append(plan.Remove, c.path)
				r.willRemove(c.path)
			case c.from.Mode == 0:
				plan.Restore = append(plan.Restore, c.path)
			default:
				plan.Revert = append(plan.Revert, c.path)
			}
		}
	}
	return plan, nil
}

// Skip lists a file as skipped, unless it is already.
func (p *Plan) Skip(path, cause string) {
	byPath := func(s protocol.SkippedFile, path string) int { return strings.Compare(s.Path, path) }
	i, listed := slices.BinarySearchFunc(p.Skipped, path, byPath)
	lost := cause == CauseLeftOutThen || cause == CausePruned
	if lost && base(path) == gitName {
		cause = "checkpoints do not hold a repository's history"
	}
	if !listed {
		p.Skipped = slices.Insert(p.Skipped, i, protocol.SkippedFile{Path: path, Cause: cause, Lost: lost})
	}
}

// Without returns a plan that leaves the given files as they are. A file that could come back only
// in the place of one of them is skipped.
func (p Plan) Without(paths []string) Plan {
	leave := setOf(paths)
	staying, stayingFolders := map[string]bool{}, map[string]bool{}
	for _, path := range p.Remove {
		if leave[path] {
			staying[path] = true
			for dir := parent(path); dir != ""; dir = parent(dir) {
				stayingFolders[dir] = true
			}
		}
	}
	without := func(list []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(path string) bool { return leave[path] })
	}
	p.Revert, p.Remove, p.Skipped = without(p.Revert), without(p.Remove), slices.Clone(p.Skipped)
	p.Restore = slices.DeleteFunc(without(p.Restore), func(path string) bool {
		blocked := stayingFolders[path]
		for dir := parent(path); dir != ""; dir = parent(dir) {
			blocked = blocked || staying[dir]
		}
		if blocked {
			p.Skip(path, causeInTheWay)
		}
		return blocked
	})
	return p
}

func (r *rewind) causeToSkip(c change) (string, error) {
	_, aboveNow, err1 := r.store.Find(r.now, c.path)
	_, aboveThen, err2 := r.store.Find(r.target, c.path)
	switch err := errors.Join(err1, err2); {
	case err != nil:
		return "", err
	case c.to.Mode == objects.Gitlink, aboveThen.Mode == objects.Gitlink:
		return CauseLeftOutThen, nil
	case c.from.Mode == objects.Gitlink, aboveNow.Mode == objects.Gitlink:
		return causeLeftOutNow, nil
	case c.from.Mode == 0:
		return r.obstacle(c.path), nil
	case c.to.Mode == 0:
		if was, err := r.wasIgnored(c.path); was || err != nil {
			return CauseIgnoredThen, err
		}
	}
	return "", nil
}

// wasIgnored reports whether the target saw path as ignored, or would have by its .gitignore files.
func (r *rewind) wasIgnored(path string) (bool, error) {
	for _, notes := range r.notes {
		note, above, err := r.store.Find(notes, path)
		if err != nil || note.Mode == objects.Gitlink || above.Mode == objects.Gitlink {
			return true, err
		}
	}
	scope, err := r.scopeThen(parent(path))
	return err == nil && scope.Matches(base(path), false), err
}

func (r *rewind) scopeThen(dir string) (scope ignore.Scope, err error) {
	if scope, known := r.scopes[dir]; known {
		return scope, nil
	}
	if _, err := r.files.Lstat(join(dir, gitName)); dir != "" && err != nil {
		if scope, err = r.scopeThen(parent(dir)); err != nil {
			return scope, err
		}
		scope = scope.Enter(base(dir), scope.Matches(base(dir), true))
	}
	file, _, err := r.store.Find(r.target, join(dir, ignore.FileName))
	if file.Mode.Type() == objects.File {
		var data []byte
		data, err = r.store.Read(file.ID)
		scope = scope.With(ignore.Parse(data))
	}
	r.scopes[dir] = scope
	return scope, err
}
