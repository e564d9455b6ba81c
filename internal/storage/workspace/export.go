package workspace

import (
	"context"
	"strings"
	"sync"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// An Origin says where a name in an export has its content.
type Origin uint8

// The origins. All but the first two are on the disk alone.
const (
	// Stored is in the tree, and is otherwise or not at all on the disk.
	Stored Origin = iota
	// Unchanged is in the tree, and the same on the disk.
	Unchanged
	// Beside is what snapshots do not hold: it is ignored, too large or unreadable.
	Beside
	// Excluded is one of Options.Exclude, or the store.
	Excluded
	// Repository is a .git.
	Repository
)

// Exported is a file, link or folder of a stored tree, or of what lies around that tree on the disk.
type Exported struct {
	Name   string
	Origin Origin
	Mode   objects.Mode
	// ID is zero for what is not in the tree.
	ID objects.ID
	// Stamp changes with the times of an Unchanged name on the disk.
	Stamp disk.Stamp
	// Entries are sorted by name. A folder that is Beside has only those that the tree has in it.
	Entries []Exported
}

// Export describes a stored tree together with all that snapshots now leave out of the working
// tree, empty folders included. Where both have a name, the tree wins. read works until use returns.
func (w *Workspace) Export(ctx context.Context, tree string, use func(top Exported, read func(objects.ID) ([]byte, error)) error) error {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return err
	}
	done = sync.OnceFunc(done)
	defer done()
	if _, err := w.update(ctx, false); err != nil {
		return err
	}
	ids, release, err := w.open(tree)
	if err != nil {
		return err
	}
	defer release()
	top, err := w.exportFolder("", ids[0], w.top)
	done()
	if err != nil {
		return err
	}
	return use(top, w.store.Read)
}

// exportFolder joins a stored folder, which may be zero, with the one on the disk, which may be nil.
func (w *Workspace) exportFolder(path string, tree objects.ID, now *entry) (Exported, error) {
	out := Exported{Name: base(path), Mode: plainFolder, ID: tree}
	var present []entry
	if now != nil && now.sub != nil {
		present, out.Mode = now.sub.entries, objects.Folder|now.mode.Perm()
		if now.id == tree || now.sub.empty && tree.IsZero() {
			return w.exportUnchanged(path, out, now)
		}
	} else if now != nil && now.state == ignored && now.mode.Type() == objects.Folder {
		out.Origin = Beside
	}
	stored, err := w.store.Entries(tree)
	out.Entries = make([]Exported, 0, max(len(stored), len(present)))
	for err == nil && len(stored)+len(present) > 0 {
		var kept objects.Entry
		var here *entry
		if len(present) == 0 || len(stored) > 0 && stored[0].Name <= present[0].name {
			kept, stored = stored[0], stored[1:]
		}
		if len(present) > 0 && (kept.Mode == 0 || kept.Name == present[0].name) {
			here, present = &present[0], present[1:]
		}
		var next Exported
		if next, err = w.exportName(path, kept, here); next.Name != "" {
			out.Entries = append(out.Entries, next)
		}
	}
	return out, err
}

// exportUnchanged completes a folder from the stat cache, which is far quicker than the store.
func (w *Workspace) exportUnchanged(path string, out Exported, now *entry) (Exported, error) {
	out.Origin, out.Stamp, out.Entries = Unchanged, now.stamp, make([]Exported, 0, len(now.sub.entries))
	for i := range now.sub.entries {
		here, kept := &now.sub.entries[i], objects.Entry{}
		if here.sub != nil && !here.sub.empty {
			kept = objects.Entry{Name: here.name, Mode: objects.Folder, ID: here.id}
		} else if here.sub == nil && here.state == held {
			kept = objects.Entry{Name: here.name, Mode: gitMode(here.mode), ID: here.id}
		}
		if next, err := w.exportName(path, kept, here); err != nil {
			return out, err
		} else if next.Name != "" {
			out.Entries = append(out.Entries, next)
		}
	}
	return out, nil
}

// exportName returns the zero Exported for a name that is no part of the export.
func (w *Workspace) exportName(dir string, kept objects.Entry, here *entry) (Exported, error) {
	switch {
	case kept.Mode == objects.Folder:
		return w.exportFolder(join(dir, kept.Name), kept.ID, here)
	case kept.Mode != 0 && kept.Mode != objects.Gitlink:
		out := Exported{Name: kept.Name, Mode: kept.Mode, ID: kept.ID}
		if here != nil && here.state == held && here.sub == nil && gitMode(here.mode) == kept.Mode {
			if out.Mode = here.mode; here.id == kept.ID {
				out.Origin, out.Stamp = Unchanged, here.stamp
			}
		}
		return out, nil
	case here == nil:
	case here.name == gitName:
		return Exported{Name: here.name, Origin: Repository}, nil
	case here.sub != nil:
		out, err := w.exportFolder(join(dir, here.name), objects.ID{}, here)
		if err != nil || len(out.Entries) > 0 || here.sub.empty {
			return out, err
		}
	case here.state == ignored && w.excluded[join(dir, here.name)]:
		return Exported{Name: here.name, Origin: Excluded, Mode: here.mode}, nil
	case here.state == ignored || here.state == leftOut:
		return Exported{Name: here.name, Origin: Beside, Mode: here.mode}, nil
	}
	return Exported{}, nil
}

// IgnoresFolder reports whether the rules of the latest snapshot cover a folder, which need not exist.
func (w *Workspace) IgnoresFolder(path string) bool {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	if w.top == nil {
		return false
	}
	scope, at := w.repos.outer.Scope(), w.top
	for name := range strings.SplitSeq(path, "/") {
		if at != nil && at.sub != nil {
			scope, at = scope.With(at.sub.rules), at.sub.find(name)
		}
		if scope.Matches(name, true) && !scope.Tracked(name, true) {
			return true
		}
		scope = scope.Enter(name, false)
	}
	return false
}
