package checkpoints

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// Preview says what a rewind would do.
func (t *Tracker) Preview(ctx context.Context, request Request) (protocol.RewindPreview, error) {
	t.observing.Lock()
	defer t.observing.Unlock()
	return t.preview(ctx, request)
}

// preview is called with t.observing held.
func (t *Tracker) preview(ctx context.Context, request Request) (preview protocol.RewindPreview, err error) {
	to, err := request.destination(t.Log)
	if err != nil {
		return preview, err
	}
	now, err := t.Workspace.Scan(ctx)
	if err != nil {
		return preview, fmt.Errorf("cannot plan the rewind: %w", err)
	}
	present, err := storeAll(ctx, t.Workspace, now)
	if err != nil {
		return preview, err
	}
	planned, err := t.planRewind(ctx, present, to)
	if err == nil {
		_, preview = planned.choose(nil, nil)
	}
	return preview, err
}

// storeAll adds the ignored files to the tree that has just been scanned.
func storeAll(ctx context.Context, tree *workspace.Workspace, now string) (present stored, err error) {
	present.Tree = now
	if present.Reserve, err = tree.Reserve(ctx); err == nil {
		present.Joined, err = tree.Join(now, present.Reserve)
	}
	return present, err
}

// plannedRewind is all that a rewind could do, before the user has chosen.
type plannedRewind struct {
	to   destination
	plan workspace.Plan
	// users are kept unless included, and unsure rewound unless excluded.
	users, unsure pathSet
	// inTree are the files that differ and are not ignored.
	inTree pathSet
	// added are the ignored files that the checkpoint lacks, each with the name that is ignored: its own or a folder's.
	added map[string]string
}

func (t *Tracker) planRewind(ctx context.Context, present stored, to destination) (p plannedRewind, err error) {
	if !t.Workspace.Has(cmp.Or(to.Joined, to.Tree)) {
		return p, ErrPruned
	}
	pruned := to.Reserve != "" && !t.Workspace.Has(to.Reserve)
	if pruned {
		to.Reserve, to.exact = "", false
	}
	if to.Joined == "" {
		if to.Joined, err = t.Workspace.Join(to.Tree, to.Reserve); err != nil {
			return p, err
		}
	}
	if p.plan, err = t.Workspace.Plan(ctx, present.Joined, to.Joined); err != nil {
		return p, fmt.Errorf("cannot plan the rewind: %w", err)
	}
	changes, err := t.Workspace.Diff(to.Tree, present.Tree)
	if err != nil {
		return p, err
	}
	since, err := t.changedSince(ctx, to.since, present.Tree)
	if err != nil {
		return p, err
	}
	p.to, p.inTree, p.unsure = to, set(Paths(changes)), set(since.UnsurePaths)
	users := databases(since.UserPaths)
	isUsers := func(path string) bool {
		return since.Unknown || users.has(workspace.Database(path)) || t.Log.Home.Saves(filepath.Join(t.Root, path)).Time.After(to.time)
	}
	p.sortIgnored(t.Workspace, present, isUsers)
	p.sortKept(isUsers, t.Session.Unsaved())
	for _, path := range since.Lost {
		p.plan.Skip(path, workspace.CauseLeftOutThen)
	}
	if pruned {
		p.plan.Skip("ignored files", workspace.CausePruned)
	}
	return p, nil
}

// sortIgnored finds the ignored files that were added, and keeps quiet about ignored files that
// are left alone with nothing lost.
func (p *plannedRewind) sortIgnored(tree *workspace.Workspace, present stored, isUsers func(string) bool) {
	var skipped []protocol.SkippedFile
	for _, file := range p.plan.Skipped {
		file.Lost = file.Lost && !isUsers(file.Path)
		switch {
		case p.inTree.has(file.Path) || file.Lost:
			skipped = append(skipped, file)
		case file.Cause == workspace.CauseIgnoredThen:
			p.plan.Remove = append(p.plan.Remove, file.Path)
		default:
			if _, err := tree.ReadFile(p.to.Joined, file.Path); err == nil {
				skipped = append(skipped, file)
			}
		}
	}
	slices.Sort(p.plan.Remove)
	p.plan.Skipped, p.added = skipped, map[string]string{}
	for _, path := range p.plan.Remove {
		if !p.inTree.has(path) {
			p.added[path] = tree.IgnoredIn(present.Tree, path)
		}
	}
}

// sortKept takes out the files that may not be touched, and finds the user's.
func (p *plannedRewind) sortKept(isUsers, isUnsaved func(string) bool) {
	outside := func(path string) bool { return p.to.only != nil && !p.to.only.has(path) }
	var kept []string
	p.users = pathSet{}
	for _, path := range plannedPaths(p.plan) {
		_, added := p.added[path]
		switch {
		case outside(path), added && isUsers(path) && workspace.Database(path) == path && p.to.only == nil:
			kept = append(kept, path)
		case isUnsaved(path):
			kept = append(kept, path)
			p.plan.Skip(path, "it has unsaved changes in the editor")
		case isUsers(path):
			p.users.add(path)
		}
	}
	p.plan = p.plan.Without(kept)
	p.plan.Skipped = slices.DeleteFunc(p.plan.Skipped, func(file protocol.SkippedFile) bool { return outside(file.Path) })
}

// choose returns what the rewind does once the user has included some of their own files, and excluded some unsure ones.
func (p plannedRewind) choose(include, exclude []string) (workspace.Plan, protocol.RewindPreview) {
	preview := protocol.RewindPreview{Number: p.to.number, Tree: p.to.Tree, Interrupted: p.to.unfinished != nil}
	included, excluded := databases(include), databases(exclude)
	var kept []string
	returning := pathSet{} // with the folders above them
	for _, file := range plannedPaths(p.plan) {
		_, added := p.added[file]
		switch {
		case added && !p.to.exact:
		case p.users.has(file) && !included.has(workspace.Database(file)), excluded.has(workspace.Database(file)):
			kept, preview.UserFiles = append(kept, file), append(preview.UserFiles, file)
		default:
			for name := file; name != "."; name = path.Dir(name) {
				returning.add(name)
			}
		}
	}
	for file, ignoredName := range p.added {
		// A new ignored file stays, unless the data that it belongs to returns to a state without it.
		if !p.to.exact && !returning.has(workspace.Database(file)) && !returning.has(ignoredName) {
			kept = append(kept, file)
		}
	}
	plan := p.plan.Without(kept)
	preview.Revert, preview.Remove, preview.Restore, preview.Skipped = plan.Revert, plan.Remove, plan.Restore, plan.Skipped
	preview.UnsureFiles = slices.DeleteFunc(plannedPaths(plan), func(file string) bool { return !p.unsure.has(file) || p.users.has(file) })
	preview.Ignored = slices.DeleteFunc(slices.Concat(plannedPaths(plan), preview.UserFiles), p.inTree.has)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s%q%q%q%q", preview.Tree, plan.Revert, plan.Remove, plan.Restore, preview.UserFiles))
	preview.Plan = hex.EncodeToString(sum[:12])
	return plan, preview
}

func plannedPaths(plan workspace.Plan) []string {
	return slices.Sorted(slices.Values(slices.Concat(plan.Revert, plan.Remove, plan.Restore)))
}

// changedSince sums up the observations after a journal entry, and what has changed since the last of them.
func (t *Tracker) changedSince(ctx context.Context, since int, now string) (all filesEntry, err error) {
	all.Tree = now
	if all.Survey, _, err = t.Workspace.Survey(ctx); err != nil {
		return all, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err = t.attribute(&all); err != nil {
		return all, err
	}
	err = t.Log.Use(func(journal *store.Journal) (err error) {
		for number := since + 1; err == nil && number <= journal.Head(); number++ {
			if journal.Kind(number) == kindFiles {
				var entry filesEntry
				err = journal.Read(number, &entry)
				all.UserPaths, all.UnsurePaths = append(all.UserPaths, entry.UserPaths...), append(all.UnsurePaths, entry.UnsurePaths...)
				all.Lost, all.Unknown = append(all.Lost, entry.Lost...), all.Unknown || entry.Unknown
			}
		}
		return err
	})
	return all, err
}
