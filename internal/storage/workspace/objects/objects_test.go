package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
)

// putTree stores n distinct blobs and a tree of them, all in packs.
func putTree(t *testing.T, batch *Batch, label string, n int) ID {
	batch.count.Store(maxLoose)
	entries := make([]Entry, n)
	for i := range entries {
		id, err := batch.Put(Blob, fmt.Append(nil, label, i))
		expect.OK(t, err)
		entries[i] = Entry{fmt.Sprint(label, i), File | 0o644, id}
	}
	tree, err := batch.Put(Tree, EncodeTree(entries))
	expect.OK(t, err)
	expect.OK(t, batch.Commit())
	return tree
}

func assertWhole(t *testing.T, s *Store, tree ID, every int) {
	t.Helper()
	entries, err := s.Entries(tree)
	expect.OK(t, err)
	for i := 0; i < len(entries); i += every {
		if data, err := s.Read(entries[i].ID); err != nil || string(data) != entries[i].Name {
			t.Fatalf("%s reads %q, %v", entries[i].Name, data, err)
		}
	}
}

func TestALargeBatchSpansPacks(t *testing.T) {
	s := New(t.TempDir())
	assertWhole(t, s, putTree(t, s.Begin(), "blob", maxPackObjects+10), 97)
	if n := len(s.packs.Load().whole); n != 2 {
		t.Errorf("%d packs", n)
	}
}

func TestSweepMergesSmallPacks(t *testing.T) {
	s := New(t.TempDir())
	var trees []ID
	for i := range maxPacks + 1 {
		trees = append(trees, putTree(t, s.Begin(), fmt.Sprint(i, "-"), 2))
	}
	census, err := s.Census()
	expect.OK(t, err)
	_, err = census.Mark(t.Context(), math.MaxInt64, trees[1:]...)
	expect.OK(t, err)
	expect.OK(t, census.Sweep(t.Context(), false))
	if files, _ := os.ReadDir(s.packDir()); len(files) != 2 || s.Begin().stored(trees[0]) {
		t.Errorf("left: %v", files)
	}
	for _, tree := range trees[1:] {
		assertWhole(t, s, tree, 1)
	}
}

func TestDamageIsNeverReadAsContent(t *testing.T) {
	s := New(t.TempDir())
	a, err := s.Begin().Put(Blob, []byte("a"))
	expect.OK(t, err)
	b, err := s.Begin().Put(Blob, []byte("b"))
	expect.OK(t, err)
	expect.OK(t, os.Rename(s.loosePath(b), s.loosePath(a)))
	if _, err := s.Read(a); err == nil || !strings.Contains(err.Error(), "does not match") {
		t.Error(err)
	}

	// What a power cut leaves is written again.
	expect.OK(t, os.Truncate(s.loosePath(a), 0))
	_, err = s.Begin().Put(Blob, []byte("a"))
	expect.OK(t, err)
	_, err = s.Read(a)
	expect.OK(t, err)

	putTree(t, s.Begin(), "packed", 3)
	indexes, _ := filepath.Glob(filepath.Join(s.packDir(), "*.idx"))
	expect.OK(t, os.Truncate(indexes[0], 100))
	s = New(s.dir)
	expect.OK(t, s.findPacks())
	assertWhole(t, s, putTree(t, s.Begin(), "packed", 4), 1)
}

func (s *Store) packNames() (prefixes []string) {
	for _, p := range s.packs.Load().whole {
		prefix, _, _ := strings.Cut(filepath.Base(p.base), "-")
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

func TestRawPacksAreCompressedWhenOldEnough(t *testing.T) {
	s := New(t.TempDir())
	label := strings.Repeat("text ", 400)
	tree := putTree(t, s.BeginRaw(2), label, 20)
	expect.OK(t, s.Compress(t.Context(), time.Now().Add(-time.Hour)))
	expect.Equal(t, s.packNames(), []string{"raw", "raw"})

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expect.Error(t, s.Compress(cancelled, time.Now().Add(time.Hour)), "canceled")
	assertWhole(t, s, tree, 1)

	expect.OK(t, s.Compress(t.Context(), time.Now().Add(time.Hour)))
	expect.Equal(t, s.packNames(), []string{"pack", "pack"})
	assertWhole(t, s, tree, 1)
	if size := s.packs.Load().whole[0].size; size > int64(2*len(label)) {
		t.Errorf("a pack of ten objects has %d bytes", size)
	}
}

func TestARawPackStaysIfASweepHasThinnedItsCopy(t *testing.T) {
	s := New(t.TempDir())
	tree := putTree(t, s.BeginRaw(1), "blob", 5)
	raw := s.packs.Load().whole[0]
	part := &packWriter{store: s}
	expect.OK(t, errors.Join(raw.copyTo(t.Context(), part, raw.spans()[1:]), part.finish(), s.removeCopiedPacks(t.Context())))
	assertWhole(t, s, tree, 1)
	expect.OK(t, s.Compress(t.Context(), time.Now().Add(time.Hour)))
	expect.Equal(t, s.packNames(), []string{"pack", "pack"})
	assertWhole(t, s, tree, 1)
}

func TestADamagedObjectDoesNotHoldUpCompressing(t *testing.T) {
	s := New(t.TempDir())
	tree := putTree(t, s.BeginRaw(1), "blob", 5)
	raw := s.packs.Load().whole[0]
	file, err := os.OpenFile(raw.base+".pack", os.O_WRONLY, 0)
	expect.OK(t, err)
	last := raw.spans()[4]
	_, err = file.WriteAt(make([]byte, last.size), last.offset)
	expect.OK(t, errors.Join(err, file.Close(), s.Compress(t.Context(), time.Now().Add(time.Hour))))
	expect.Equal(t, s.packNames(), []string{"pack"})
	_, err = s.Read(last.id)
	expect.Error(t, err, "damaged")
	assertWhole(t, s, tree, 3)
}

func TestALargeBlobThatShrinksOrRepeatsIsTakenBack(t *testing.T) {
	s := New(t.TempDir())
	expect.OK(t, os.Mkdir(filepath.Join(s.dir, "objects"), 0o700))
	batch, content := s.BeginRaw(1), bytes.Repeat([]byte("large"), bufferSize)
	size := int64(len(content))
	if _, err := batch.PutLarge(bytes.NewReader(content), size+1); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	for _, size := range []int64{size, size, size / 2} {
		_, err := batch.PutLarge(bytes.NewReader(content), size)
		expect.OK(t, err)
	}
	expect.OK(t, batch.Commit())
	if p := s.packs.Load().whole[0]; p.count() != 2 || p.size > 2*size {
		t.Errorf("%d objects in %d bytes", p.count(), p.size)
	}
	for _, want := range [][]byte{content, content[:size/2]} {
		if got, err := s.Read(Sum(Blob, want)); !bytes.Equal(got, want) {
			t.Errorf("read %d of %d bytes: %v", len(got), len(want), err)
		}
	}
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
