package objects

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Mode is a git file mode: a type and permission bits.
type Mode uint32

// The types of a tree's entries. Git allows only the permissions 644 and 755, and only on a File.
const (
	Folder  Mode = 0o040000
	File    Mode = 0o100000
	Symlink Mode = 0o120000
	// Gitlink is an entry whose id names no object in the store.
	Gitlink Mode = 0o160000
)

// Type returns the mode without its permission bits.
func (m Mode) Type() Mode { return m & 0o170000 }

// Perm returns the permission bits.
func (m Mode) Perm() Mode { return m & 0o777 }

// An Entry is one name in a tree. The zero Entry stands for an absent one.
type Entry struct {
	Name string
	Mode Mode
	ID   ID
}

// maxCachedEntries bounds the decoded trees that a store remembers.
const maxCachedEntries = 16_000

// EncodeTree returns the tree object of entries, which it sorts as git does.
func EncodeTree(entries []Entry) []byte {
	slices.SortFunc(entries, func(a, b Entry) int {
		n := min(len(a.Name), len(b.Name))
		if order := strings.Compare(a.Name[:n], b.Name[:n]); order != 0 {
			return order
		}
		return a.byteAt(n) - b.byteAt(n)
	})
	data := make([]byte, 0, len(entries)*48)
	for _, e := range entries {
		data = append(strconv.AppendUint(data, uint64(e.Mode), 8), ' ')
		data = append(append(append(data, e.Name...), 0), e.ID[:]...)
	}
	return data
}

// byteAt reads a folder's name as if it ended in a slash.
func (e Entry) byteAt(i int) int {
	switch {
	case i < len(e.Name):
		return int(e.Name[i])
	case e.Mode.Type() == Folder:
		return '/'
	}
	return 0
}

// decodeTree returns a tree's entries in the plain order of their names.
func decodeTree(data string) (entries []Entry, ok bool) {
	for data != "" {
		head, rest, _ := strings.Cut(data, "\x00")
		digits, name, _ := strings.Cut(head, " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || name == "" || len(rest) < len(ID{}) {
			return nil, false
		}
		e := Entry{Name: name, Mode: Mode(mode)}
		data = rest[copy(e.ID[:], rest):]
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, true
}

// Entries returns a tree's entries, sorted by name; the caller must not change them. The zero id
// is an empty tree.
func (s *Store) Entries(tree ID) ([]Entry, error) {
	s.treesMu.Lock()
	entries, ok := s.trees[tree]
	s.treesMu.Unlock()
	if ok || tree.IsZero() {
		return entries, nil
	}
	data, err := s.Read(tree)
	if err != nil {
		return nil, err
	}
	return s.remember(tree, data)
}

// remember decodes a tree, and keeps its entries at hand.
func (s *Store) remember(tree ID, data []byte) ([]Entry, error) {
	entries, ok := decodeTree(string(data))
	if !ok {
		return nil, fmt.Errorf("object %s is not a tree", tree)
	}
	s.treesMu.Lock()
	defer s.treesMu.Unlock()
	if s.trees == nil || s.treeEntries > maxCachedEntries {
		s.trees, s.treeEntries = map[ID][]Entry{}, 0
	}
	s.trees[tree] = entries
	s.treeEntries += len(entries) + 1
	return entries, nil
}

// Find follows a slash-separated path from tree. It returns the entry there, or else the zero
// Entry. If something other than a folder is on the way, that is returned as obstacle.
func (s *Store) Find(tree ID, path string) (entry, obstacle Entry, err error) {
	entry = Entry{Mode: Folder, ID: tree}
	for name := range strings.SplitSeq(path, "/") {
		if entry.Mode.Type() != Folder {
			return Entry{}, entry, nil
		}
		entries, err := s.Entries(entry.ID)
		i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
		if !found {
			return Entry{}, Entry{}, err
		}
		entry = entries[i]
	}
	return entry, Entry{}, nil
}
