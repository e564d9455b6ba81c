package objects

import (
	"bufio"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// A pack is closed at either limit, which bounds the memory that writing it takes and the work
// that a kill wastes.
const (
	maxPackObjects = 20_000
	maxPackBytes   = 64 << 20
)

// A packWriter streams objects into packs. go-git's encoder wants all objects before it starts.
type packWriter struct {
	store *Store
	// raw packs are not synced, since nothing is deleted on the strength of them.
	raw       bool
	published []string // the base of each finished pack

	file    *os.File // nil between packs
	out     *bufio.Writer
	size    int64
	crc     uint32 // of the entry under way
	entries []idxfile.Entry
}

// entryHeader returns what precedes an object's zlib stream in a pack.
func entryHeader(kind plumbing.ObjectType, size int64) []byte {
	first := byte(kind)<<4 | byte(size&15)
	if size < 16 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

// add has write give the writer one entry, and return its id. If write fails or returns the zero
// id, the entry is taken back.
func (w *packWriter) add(write func() (ID, error)) error {
	if w.file == nil {
		file, err := w.store.CreateTemp()
		if err != nil {
			return err
		}
		w.file, w.out, w.size = file, bufio.NewWriterSize(file, 2*bufferSize), int64(len(packHeader))
		_, _ = w.out.WriteString(packHeader) // errors are sticky
	}
	start := w.size
	w.crc = 0
	id, err := write()
	if err != nil || id.IsZero() {
		return errors.Join(err, w.cutTo(start))
	}
	w.entries = append(w.entries, idxfile.Entry{Hash: id, CRC32: w.crc, Offset: uint64(start)})
	if len(w.entries) >= maxPackObjects || w.size >= maxPackBytes {
		return w.finish()
	}
	return nil
}

// Write is for the function that is given to add.
func (w *packWriter) Write(data []byte) (int, error) {
	w.crc = crc32.Update(w.crc, crc32.IEEETable, data)
	w.size += int64(len(data))
	return w.out.Write(data)
}

func (w *packWriter) cutTo(size int64) error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	w.size, w.crc = size, 0
	_, err := w.file.Seek(size, io.SeekStart)
	return errors.Join(err, w.file.Truncate(size))
}

// finish publishes the pack under way. The index goes last, and makes it visible.
func (w *packWriter) finish() error {
	defer w.abandon()
	if len(w.entries) == 0 {
		return nil
	}
	sum, err := w.seal()
	if err != nil {
		return err
	}
	prefix := compressedPrefix
	if w.raw {
		prefix = rawPrefix
	}
	base := filepath.Join(w.store.packDir(), prefix+sum.String())
	if err := move(w.file.Name(), base+".pack"); err != nil {
		return err
	}
	err = w.store.Publish(func(file *os.File) (string, error) {
		return base + ".idx", errors.Join(w.writeIndex(file, sum), w.sync(file))
	})
	w.published = append(w.published, base)
	return errors.Join(err, w.store.findPacks())
}

func (w *packWriter) sync(file *os.File) error {
	if w.raw {
		return nil
	}
	return file.Sync()
}

// seal fills in the count, appends the checksum and closes the file.
func (w *packWriter) seal() (ID, error) {
	if err := w.out.Flush(); err != nil {
		return ID{}, err
	}
	if _, err := w.file.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(len(w.entries))), 8); err != nil {
		return ID{}, err
	}
	h := sha1.New()
	if err := copyN(h, io.NewSectionReader(w.file, 0, w.size), w.size); err != nil {
		return ID{}, err
	}
	sum := h.Sum(nil)
	_, err := w.file.Write(sum)
	return ID(sum), errors.Join(err, w.sync(w.file), w.file.Close())
}

func (w *packWriter) writeIndex(file io.Writer, packSum ID) error {
	var builder idxfile.Writer
	for _, entry := range w.entries {
		builder.Add(entry.Hash, entry.Offset, entry.CRC32)
	}
	if err := builder.OnFooter(packSum); err != nil {
		return err
	}
	index, err := builder.Index()
	if err != nil {
		return err
	}
	w.out.Reset(file)
	_, err = idxfile.NewEncoder(w.out).Encode(index)
	return errors.Join(err, w.out.Flush())
}

// abandon drops whatever has not been published.
func (w *packWriter) abandon() {
	if w.file != nil {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
	w.file, w.entries = nil, w.entries[:0]
}
