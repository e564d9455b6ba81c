package objects

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// putTree stores n distinct blobs and a tree of them, all in packs.
func putTree(t *testing.T, s *Store, label string, n int) ID {
	batch := s.Begin()
	batch.count.Store(maxLoose)
	entries := make([]Entry, n)
	for i := range entries {
		id, err := batch.Put(Blob, fmt.Append(nil, label, i))
		must(t, err)
		entries[i] = Entry{fmt.Sprint(label, i), File | 0o644, id}
	}
	tree, err := batch.Put(Tree, EncodeTree(entries))
	must(t, err)
	must(t, batch.Commit())
	return tree
}

func assertWhole(t *testing.T, s *Store, tree ID, every int) {
	t.Helper()
	entries, err := s.Entries(tree)
	must(t, err)
	for i := 0; i < len(entries); i += every {
		if data, err := s.Read(entries[i].ID); err != nil || string(data) != entries[i].Name {
			t.Fatalf("%s reads %q, %v", entries[i].Name, data, err)
		}
	}
}

func TestALargeBatchSpansPacks(t *testing.T) {
	s := New(t.TempDir())
	assertWhole(t, s, putTree(t, s, "blob", maxPackObjects+10), 97)
	if n := len(*s.packs.Load()); n != 2 {
		t.Errorf("%d packs", n)
	}
}

func TestSweepMergesSmallPacks(t *testing.T) {
	s := New(t.TempDir())
	var trees []ID
	for i := range maxPacks + 1 {
		trees = append(trees, putTree(t, s, fmt.Sprint(i, "-"), 2))
	}
	census, err := s.Census()
	must(t, err)
	_, err = census.Mark(t.Context(), math.MaxInt64, trees[1:]...)
	must(t, err)
	must(t, census.Sweep(t.Context(), false))
	if files, _ := os.ReadDir(s.packDir()); len(files) != 2 || s.has(trees[0]) {
		t.Errorf("left: %v", files)
	}
	for _, tree := range trees[1:] {
		assertWhole(t, s, tree, 1)
	}
}

func TestDamageIsNeverReadAsContent(t *testing.T) {
	s := New(t.TempDir())
	a, err := s.Begin().Put(Blob, []byte("a"))
	must(t, err)
	b, err := s.Begin().Put(Blob, []byte("b"))
	must(t, err)
	must(t, os.Rename(s.loosePath(b), s.loosePath(a)))
	if _, err := s.Read(a); err == nil || !strings.Contains(err.Error(), "does not match") {
		t.Error(err)
	}

	// What a power cut leaves is written again.
	must(t, os.Truncate(s.loosePath(a), 0))
	_, err = s.Begin().Put(Blob, []byte("a"))
	must(t, err)
	_, err = s.Read(a)
	must(t, err)

	putTree(t, s, "packed", 3)
	indexes, _ := filepath.Glob(filepath.Join(s.packDir(), "*.idx"))
	must(t, os.Truncate(indexes[0], 100))
	s = New(s.dir)
	must(t, s.findPacks())
	assertWhole(t, s, putTree(t, s, "packed", 4), 1)
}

func FuzzDecodeTree(f *testing.F) {
	f.Add(EncodeTree([]Entry{{"a", Folder, ID{1}}, {"a.b", File | 0o644, ID{2}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, ok := decodeTree(string(data)); ok {
			if again, ok := decodeTree(string(EncodeTree(slices.Clone(entries)))); !ok || len(again) != len(entries) {
				t.Fatalf("%v became %v", entries, again)
			}
		}
	})
}
