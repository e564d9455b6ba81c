package objects

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

const (
	// maxLoose is how many objects of a batch get a file each before the rest go to a pack.
	maxLoose = 64
	// diskBlock is the room that a loose object takes however small it is.
	diskBlock = 4096
)

// A Batch adds objects to a store. It is safe for concurrent use. Its objects are certain to be
// stored only after Commit.
type Batch struct {
	store *Store
	raw   bool
	// What the store lacked at the start is not worth looking for: loose objects, or any.
	noLoose, noObjects bool
	// writers holds the writers that are not in use.
	writers chan *packWriter
	count   atomic.Int64
	written atomic.Int64

	mu    sync.Mutex
	added map[ID]struct{}
}

// Begin starts a batch, which must end with Commit or Abandon.
func (s *Store) Begin() *Batch { return s.begin(1, false) }

// BeginRaw starts a batch for a whole working tree, which so many goroutines can write at once. Its
// packs are left for Compress, since compressing takes longer than all else together.
func (s *Store) BeginRaw(writers int) *Batch {
	b := s.begin(writers, true)
	folders, err := os.ReadDir(filepath.Join(s.dir, "objects"))
	b.noLoose = err == nil && !slices.ContainsFunc(folders, func(folder fs.DirEntry) bool { return len(folder.Name()) == 2 })
	b.noObjects = b.noLoose && len(s.packs.Load().whole) == 0
	return b
}

func (s *Store) begin(writers int, raw bool) *Batch {
	b := &Batch{store: s, raw: raw, writers: make(chan *packWriter, writers), added: map[ID]struct{}{}}
	for range writers {
		b.writers <- &packWriter{store: s, raw: raw}
	}
	return b
}

// Commit publishes what is left of the batch.
func (b *Batch) Commit() error {
	var finishing errgroup.Group
	for len(b.writers) > 0 {
		if w := <-b.writers; w.file != nil {
			finishing.Go(w.finish)
		}
	}
	return finishing.Wait()
}

// Abandon drops what has not been published.
func (b *Batch) Abandon() {
	for len(b.writers) > 0 {
		(<-b.writers).abandon()
	}
}

// Written returns the size, before compression, of the objects that were new to the store.
func (b *Batch) Written() int64 { return b.written.Load() }

func (b *Batch) stored(id ID) bool {
	p, _ := b.store.findPacked(id)
	return p != nil || !b.noLoose && b.store.hasLoose(id)
}

// claim reports whether the caller is the first in the batch to add an object.
func (b *Batch) claim(id ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, taken := b.added[id]
	b.added[id] = struct{}{}
	return !taken
}

// pack adds the entry that write writes.
func (b *Batch) pack(write func(io.Writer) (ID, error)) error {
	w := <-b.writers
	defer func() { b.writers <- w }()
	return w.add(func() (ID, error) { return write(w) })
}

var entryBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Put adds an object unless the store has it. After an error the batch must be abandoned.
func (b *Batch) Put(kind plumbing.ObjectType, data []byte) (ID, error) {
	id, size := Sum(kind, data), int64(len(data))
	if b.stored(id) || !b.claim(id) {
		return id, nil
	}
	b.written.Add(size)
	if b.count.Add(1) <= maxLoose {
		if kind == Tree {
			_, _ = b.store.remember(id, data) // a small change is about to be compared with the tree before it
		}
		return b.putLoose(kind, size, func(z io.Writer) (ID, error) {
			_, err := z.Write(data)
			return id, err
		})
	}
	writeEntry := func(out io.Writer) (ID, error) {
		_, _ = out.Write(entryHeader(kind, size)) // errors are sticky
		return id, deflate(out, !b.raw, func(z io.Writer) error {
			_, err := z.Write(data)
			return err
		})
	}
	if b.raw {
		return id, b.pack(writeEntry)
	}
	// There is one writer, so the compressing is done before it is taken.
	entry := entryBuffers.Get().(*bytes.Buffer)
	defer entryBuffers.Put(entry)
	entry.Reset()
	_, _ = writeEntry(entry) // writes to a buffer cannot fail
	return id, b.pack(func(out io.Writer) (ID, error) {
		_, err := entry.WriteTo(out)
		return id, err
	})
}

// putLoose gives a file to the object whose content fill writes.
func (b *Batch) putLoose(kind plumbing.ObjectType, size int64, fill func(io.Writer) (ID, error)) (id ID, err error) {
	err = b.store.Publish(func(file *os.File) (string, error) {
		out := bufio.NewWriterSize(file, int(min(size+64, bufferSize)))
		err := deflate(out, size > diskBlock, func(z io.Writer) (err error) {
			_, _ = z.Write(looseHeader(kind, size)) // errors are sticky
			id, err = fill(z)
			return err
		})
		return b.store.loosePath(id), errors.Join(err, out.Flush())
	})
	return id, err
}

// PutLarge adds the first size bytes of r as a blob without holding them in memory. The error
// wraps io.EOF if there are fewer. The id is that of the bytes stored, even if r is changing. After
// an error that is not r's, the batch must be abandoned.
func (b *Batch) PutLarge(r io.ReaderAt, size int64) (id ID, err error) {
	fill := func(z io.Writer) (ID, error) { return SumBlob(io.TeeReader(io.NewSectionReader(r, 0, size), z), size) }
	if !b.noObjects {
		if id, err = fill(io.Discard); err != nil || b.stored(id) {
			return id, err
		}
	}
	b.written.Add(size)
	if !b.raw {
		return b.putLoose(Blob, size, fill)
	}
	err = b.pack(func(out io.Writer) (ID, error) {
		_, _ = out.Write(entryHeader(Blob, size)) // errors are sticky
		err := deflate(out, false, func(z io.Writer) (err error) {
			id, err = fill(z)
			return err
		})
		if err != nil || !b.claim(id) {
			return ID{}, err
		}
		return id, nil
	})
	return id, err
}
