package trial

import (
	"slices"
	"strings"
	"time"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// A node is a file, link or folder that the copy is to hold, and afterwards the record of it.
type node struct {
	Name string
	Mode objects.Mode
	// The content is the stored ID, or else a clone of the original if Cloned, or else Text.
	ID     objects.ID
	Cloned bool
	Text   string
	// Source is the original's stamp. While it vouches, the copy's time and a clone's content are right.
	Source disk.Stamp
	// Version is that of the name in the copy, as it was written.
	Version uint64
	// Entries are sorted by name.
	Entries []*node

	// original is the counterpart on the disk. If it is empty, that is in the folder's original.
	original string
	// time, unless it is zero, is used instead of the original's.
	time time.Time
	// ignored marks a folder in which writes are of no interest.
	ignored bool
}

// timeless is the Source of what has no original.
const timeless disk.Stamp = 1

func folder(name string, entries ...*node) *node {
	n := &node{Name: name, Mode: objects.Folder | 0o755}
	for _, entry := range entries {
		n.put(entry)
	}
	return n
}

func textFile(name, text string) *node {
	return &node{Name: name, Mode: objects.File | 0o644, Text: text, Source: timeless}
}

func link(name, target string) *node {
	return &node{Name: name, Mode: objects.Symlink, Text: target, Source: timeless}
}

func (n *node) isFolder() bool { return n.Mode.Type() == objects.Folder }

func (n *node) search(name string) (int, bool) {
	return slices.BinarySearchFunc(n.Entries, name, func(e *node, name string) int { return strings.Compare(e.Name, name) })
}

func (n *node) find(name string) *node {
	if i, found := n.search(name); found {
		return n.Entries[i]
	}
	return nil
}

// findNear is find for a name that is likely to be that of entry i.
func (n *node) findNear(i int, name string) *node {
	if i < len(n.Entries) && n.Entries[i].Name == name {
		return n.Entries[i]
	}
	return n.find(name)
}

// put adds or replaces an entry, unless it is nil.
func (n *node) put(entry *node) {
	if entry == nil {
		return
	}
	if i, found := n.search(entry.Name); found {
		n.Entries[i] = entry
	} else {
		n.Entries = slices.Insert(n.Entries, i, entry)
	}
}

// serves reports whether what was written for n has the content that is wanted.
func (n *node) serves(wanted *node) bool {
	if n.isFolder() {
		return wanted.isFolder()
	}
	return n.Mode == wanted.Mode && n.ID == wanted.ID && n.Text == wanted.Text && n.Cloned == wanted.Cloned &&
		(!n.Cloned || n.Source.Vouches(wanted.Source))
}
