package objects

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"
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
	store   *Store
	count   atomic.Int64
	written atomic.Int64

	mu   sync.Mutex
	pack packWriter
}

// Begin starts a batch, which must end with Commit or Abandon.
func (s *Store) Begin() *Batch { return &Batch{store: s, pack: packWriter{store: s}} }

// Commit publishes what is left of the batch.
func (b *Batch) Commit() error { return b.pack.finish() }

// Abandon drops what has not been published.
func (b *Batch) Abandon() { b.pack.abandon() }

// Written returns the size, before compression, of the objects that were new to the store.
func (b *Batch) Written() int64 { return b.written.Load() }

// A compressor holds large tables, so it is reused.
type compressor struct {
	fast, plain *zlib.Writer
	out         bytes.Buffer
}

var compressors = sync.Pool{New: func() any {
	fast, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the levels are valid
	plain, _ := zlib.NewWriterLevel(nil, zlib.NoCompression)
	return &compressor{fast: fast, plain: plain}
}}

// deflate appends parts to c.out as one zlib stream. Writes to a buffer cannot fail.
func (c *compressor) deflate(shrink bool, parts ...[]byte) []byte {
	z := c.plain
	if shrink {
		z = c.fast
	}
	z.Reset(&c.out)
	for _, part := range parts {
		_, _ = z.Write(part)
	}
	_ = z.Close()
	return c.out.Bytes()
}

// Put adds an object unless the store has it.
func (b *Batch) Put(kind plumbing.ObjectType, data []byte) (ID, error) {
	id := Sum(kind, data)
	b.mu.Lock()
	_, pending := b.pack.ids[id]
	b.mu.Unlock()
	if pending || b.store.has(id) {
		return id, nil
	}
	b.written.Add(int64(len(data)))
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)
	c.out.Reset()
	if b.count.Add(1) <= maxLoose {
		return id, b.store.Publish(func(w io.Writer) (string, error) {
			_, err := w.Write(c.deflate(len(data) > diskBlock, looseHeader(kind, int64(len(data))), data))
			return b.store.loosePath(id), err
		})
	}
	c.out.Write(entryHeader(kind, len(data)))
	entry := c.deflate(true, data)
	b.mu.Lock()
	defer b.mu.Unlock()
	return id, b.pack.add(id, entry)
}

// PutLarge adds the first size bytes of r as a blob without holding them in memory. The error
// wraps io.EOF if there are fewer. The id is that of the bytes stored, even if r is changing.
func (b *Batch) PutLarge(r io.ReaderAt, size int64) (ID, error) {
	id, err := SumBlob(io.NewSectionReader(r, 0, size), size)
	if err != nil || b.store.has(id) {
		return id, err
	}
	b.written.Add(size)
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)
	err = b.store.Publish(func(w io.Writer) (_ string, err error) {
		out := bufio.NewWriterSize(w, 64<<10)
		c.fast.Reset(out)
		_, _ = c.fast.Write(looseHeader(Blob, size)) // errors are sticky
		id, err = SumBlob(io.TeeReader(io.NewSectionReader(r, 0, size), c.fast), size)
		return b.store.loosePath(id), errors.Join(err, c.fast.Close(), out.Flush())
	})
	return id, err
}
