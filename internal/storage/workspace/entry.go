package workspace

import (
	"encoding/binary"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
)

const gitName = ".git"

// The modes that git's trees imply. Any other goes in the notes.
const (
	plainFile   = objects.File | 0o644
	programFile = objects.File | 0o755
	plainFolder = objects.Folder | 0o755
)

// A state says what a snapshot has of a name.
type state uint8

const (
	absent  state = iota // nothing: it is gone, or is a .git
	held                 // its content
	leftOut              // that it exists, and a sum of its metadata
	ignored              // only a note that it exists; also sockets, pipes and excluded paths
)

// An entry is what the stat cache knows of one name. There is one for every file, so it is small.
type entry struct {
	name    string
	sub     *folder // if it is a held folder
	stamp   disk.Stamp
	id      objects.ID
	mode    objects.Mode
	state   state
	matches bool // the ignore rules cover it; it may still be tracked
}

type folder struct {
	entries []entry // sorted by name
	// notes is the id of the folder's notes, or zero if there is nothing to note.
	notes objects.ID
	// empty is true if the folder has no file at any depth, so that its parent's tree omits it.
	empty bool
	// partial is true if something in the folder, at any depth, is left out.
	partial bool
	// rulesKey identifies the rules under which the entries' matches were decided.
	rulesKey   uint64
	rules      *ignore.Rules
	rulesStamp disk.Stamp
}

// A summary is all that an entry adds to its folder's tree and notes.
type summary struct {
	id, notes objects.ID
	mode      objects.Mode
	state     state
}

func (e *entry) summary() summary {
	s := summary{id: e.id, mode: e.mode, state: e.state}
	if e.sub != nil {
		s.notes = e.sub.notes
	}
	return s
}

func (e *entry) become(s state) {
	e.state, e.sub, e.stamp, e.id = s, nil, disk.Unsettled, objects.ID{}
}

func (e *entry) leaveOut(info disk.Info) {
	e.become(leftOut)
	e.id = objects.Sum(objects.Blob, binary.BigEndian.AppendUint64([]byte("left out"), info.Version))
}

func (f *folder) search(name string) (i int, found bool) {
	return slices.BinarySearchFunc(f.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

func (f *folder) find(name string) *entry {
	if i, found := f.search(name); found {
		return &f.entries[i]
	}
	return nil
}

// gitMode returns the mode that a git tree gives a file or link.
func gitMode(mode objects.Mode) objects.Mode {
	switch {
	case mode.Type() == objects.Symlink:
		return objects.Symlink
	case mode&0o100 != 0:
		return programFile
	}
	return plainFile
}

// storeFolder stores the tree and the notes of the folder e, whose entries are up to date.
func (e *entry) storeFolder(batch *objects.Batch) (err error) {
	f := e.sub
	tree := make([]objects.Entry, 0, len(f.entries))
	var notes []objects.Entry
	f.partial = false
	for _, child := range f.entries {
		f.partial = f.partial || child.state == leftOut || child.sub != nil && child.sub.partial
		switch {
		case child.state == absent:
		case child.state == ignored:
			notes = append(notes, objects.Entry{Name: child.name, Mode: objects.Gitlink})
		case child.state == leftOut:
			tree = append(tree, objects.Entry{Name: child.name, Mode: objects.Gitlink, ID: child.id})
		case child.sub != nil:
			if !child.sub.empty {
				tree = append(tree, objects.Entry{Name: child.name, Mode: objects.Folder, ID: child.id})
			}
			if child.sub.empty || child.mode != plainFolder || !child.sub.notes.IsZero() {
				notes = append(notes, objects.Entry{Name: child.name, Mode: child.mode, ID: child.sub.notes})
			}
		default:
			mode := gitMode(child.mode)
			tree = append(tree, objects.Entry{Name: child.name, Mode: mode, ID: child.id})
			if mode != objects.Symlink && mode != child.mode {
				notes = append(notes, objects.Entry{Name: child.name, Mode: child.mode})
			}
		}
	}
	f.empty, f.notes = len(tree) == 0, objects.ID{}
	if len(notes) > 0 {
		// Notes have a tree's format, but modes that git would refuse in one.
		if f.notes, err = batch.Put(objects.Blob, objects.EncodeTree(notes)); err != nil {
			return err
		}
	}
	e.id, err = batch.Put(objects.Tree, objects.EncodeTree(tree))
	return err
}

// storeLeftOut stores the paths of all that is left out, as the names of a blob in a tree's format.
// If there is nothing, the id is zero.
func storeLeftOut(batch *objects.Batch, leftOut []objects.Entry) (objects.ID, error) {
	if len(leftOut) == 0 {
		return objects.ID{}, nil
	}
	return batch.Put(objects.Blob, objects.EncodeTree(leftOut))
}

func (f *folder) leftOut() []objects.Entry {
	if !f.partial {
		return nil
	}
	return f.appendLeftOut(nil, "")
}

func (f *folder) appendLeftOut(list []objects.Entry, dir string) []objects.Entry {
	for _, e := range f.entries {
		if e.state == leftOut {
			list = append(list, objects.Entry{Name: join(dir, e.name), Mode: objects.Gitlink})
		} else if e.sub != nil && e.sub.partial {
			list = e.sub.appendLeftOut(list, join(dir, e.name))
		}
	}
	return list
}
