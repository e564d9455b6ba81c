package objects

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Past maxPacks, those under smallPack bytes are merged, since every lookup tries each pack.
const (
	maxPacks  = 24
	smallPack = 4 << 20
)

// A Census knows the size of every object and which are still needed. The store must be owned for
// as long as it is in use.
type Census struct {
	store   *Store
	objects []tally // sorted by id; a map would take twice the memory
	loose   []ID
	// Marked is the size on disk of the objects that are marked.
	Marked int64
}

type tally struct {
	id     ID
	size   uint32
	marked bool
	copied bool // to a new pack; several packs may hold one object
}

// Census lists the store's objects, with none marked.
func (s *Store) Census() (*Census, error) {
	packs, count := s.packs.Load().whole, 0
	for _, p := range packs {
		count += p.count()
	}
	c := &Census{store: s, objects: make([]tally, 0, count+count/16)}
	for _, p := range packs {
		for _, sp := range p.spans() {
			c.objects = append(c.objects, tally{id: sp.id, size: uint32(sp.size)})
		}
	}
	err := filepath.WalkDir(filepath.Join(s.dir, "objects"), func(path string, file fs.DirEntry, err error) error {
		name := filepath.Base(filepath.Dir(path)) + filepath.Base(path)
		if err != nil || !plumbing.IsHash(name) {
			return err
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		id := plumbing.NewHash(name)
		c.loose = append(c.loose, id)
		c.objects = append(c.objects, tally{id: id, size: uint32(info.Size())})
		return nil
	})
	slices.SortFunc(c.objects, func(a, b tally) int { return a.compare(b.id) })
	return c, err
}

func (t tally) compare(id ID) int { return bytes.Compare(t.id[:], id[:]) }

// find returns an object's tally, or nil if it is not stored.
func (c *Census) find(id ID) *tally {
	if i, found := slices.BinarySearchFunc(c.objects, id, tally.compare); found {
		return &c.objects[i]
	}
	return nil
}

// Mark marks trees and all that they hold as needed, unless that takes Marked past limit.
func (c *Census) Mark(ctx context.Context, limit int64, trees ...ID) (fits bool, err error) {
	var added []*tally
	before := c.Marked
	var mark func(id ID, isTree bool) error
	mark = func(id ID, isTree bool) error {
		t := c.find(id)
		if t == nil || t.marked {
			return nil
		}
		t.marked = true
		c.Marked += int64(t.size)
		added = append(added, t)
		if !isTree {
			return nil
		}
		entries, err := c.store.Entries(id)
		for _, e := range entries {
			if err := mark(e.ID, e.Mode.Type() == Folder); err != nil {
				return err
			}
		}
		return errors.Join(err, ctx.Err())
	}
	for _, tree := range trees {
		if err := mark(tree, true); err != nil {
			return false, err
		}
	}
	if c.Marked <= limit {
		return true, nil
	}
	for _, t := range added {
		t.marked = false
	}
	c.Marked = before
	return false, nil
}

// Sweep deletes the unmarked objects, damaged packs and what killed writers left. A pack that is
// mostly needed is left as it is unless thorough is set. A kill at any point loses no marked object.
func (c *Census) Sweep(ctx context.Context, thorough bool) error {
	s := c.store
	packs := s.packs.Load()
	errs := []error{os.RemoveAll(filepath.Join(s.dir, "tmp"))}
	for _, base := range packs.damaged {
		errs = append(errs, os.Remove(base+".idx"))
	}
	for _, id := range c.loose {
		if !c.find(id).marked {
			errs = append(errs, os.Remove(s.loosePath(id)))
		}
	}
	out := &packWriter{store: s}
	defer out.abandon()
	var spent []*pack
	for _, p := range packs.whole {
		spans := p.spans()
		total := sizeOf(spans)
		spans = slices.DeleteFunc(spans, func(sp span) bool { return !c.find(sp.id).marked })
		waste := total - sizeOf(spans)
		if waste > total/4 || thorough && waste > 0 || len(packs.whole) > maxPacks && total < smallPack {
			uncopied := slices.DeleteFunc(spans, func(sp span) bool { return c.find(sp.id).copied })
			for _, sp := range uncopied {
				c.find(sp.id).copied = true
			}
			if err := p.copyTo(ctx, out, uncopied); err != nil {
				return err
			}
			spent = append(spent, p)
		}
	}
	if err := out.finish(); err != nil {
		return err
	}
	for _, p := range spent {
		// A pack is named for its content, so a copy can have the name of an original.
		if !slices.Contains(out.published, p.base) {
			errs = append(errs, os.Remove(p.base+".idx"))
		}
	}
	return errors.Join(append(errs, s.removeUnindexedPacks(), s.findPacks())...)
}

func sizeOf(spans []span) (size int64) {
	for _, sp := range spans {
		size += sp.size
	}
	return size
}

func (s *Store) removeUnindexedPacks() error {
	files, _ := os.ReadDir(s.packDir()) // absent until the first pack
	var errs []error
	for _, file := range files {
		base, isPack := strings.CutSuffix(filepath.Join(s.packDir(), file.Name()), ".pack")
		if _, err := os.Stat(base + ".idx"); isPack && errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, os.Remove(base+".pack"))
		}
	}
	return errors.Join(errs...)
}
