package workspace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

const (
	cacheHeader = "goalpost stat cache 1\n"
	cachesDir   = "caches"
	// reserveCache follows a root in the name of its reserve's cache.
	reserveCache = "\x00reserve"
	// saveAfter is how many files may be read before the cache is saved without waiting for Close.
	saveAfter = 500
)

// The bits of an entry's flags above its state.
const (
	stateMask   = 3
	flagMatches = 4
	flagFolder  = 8
	flagEmpty   = 16
	flagPartial = 32
)

// cachePath is named for the root, since worktrees may share a store.
func (w *Workspace) cachePath() string { return w.cacheOf(w.root) }

func (t *Trees) cacheOf(root string) string {
	return filepath.Join(t.storeDir, cachesDir, objects.Sum(objects.Blob, []byte(root)).String())
}

// DropCache removes the stat cache of another root that has shared the store.
func (t *Trees) DropCache(root string) error {
	return errors.Join(os.RemoveAll(t.cacheOf(realPath(root))), os.RemoveAll(t.cacheOf(realPath(root)+reserveCache)))
}

// saveCache lets the next process start warm. If it fails, that process reads more files.
func (w *Workspace) saveCache() {
	w.unsaved = 0
	w.writeCache(w.cachePath(), w.top)
}

func (t *Trees) writeCache(path string, top *entry) {
	_ = t.store.Publish(func(file *os.File) (string, error) { return path, encodeCache(file, top) })
}

// loadCache returns the saved cache, or an empty one if that is damaged, of another version, or of
// a tree that may no longer be whole.
func (w *Workspace) loadCache(path string) *entry {
	data, _ := os.ReadFile(path)
	if top := decodeCache(data); top != nil && !w.store.Damaged() && w.holds(top) {
		return top
	}
	return &entry{state: held, sub: new(folder)}
}

// holds reports whether the store has all that a cache names, and marks its tree as seen. A tree
// that was pruned may have been stored again by another root, with other notes.
func (w *Workspace) holds(top *entry) bool {
	return w.hasNotes(top.id, top.sub.notes) && w.touch(top.id) == nil
}

func encodeCache(file io.Writer, top *entry) error {
	sum := crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), 64<<10)
	_, _ = out.WriteString(cacheHeader) // errors are sticky
	encodeEntry(out, top)
	err := out.Flush()
	return errors.Join(err, binary.Write(file, binary.LittleEndian, sum.Sum32()))
}

func encodeEntry(out *bufio.Writer, e *entry) {
	flags := byte(e.state)
	if e.matches {
		flags |= flagMatches
	}
	if e.sub != nil {
		flags |= flagFolder
		if e.sub.empty {
			flags |= flagEmpty
		}
		if e.sub.partial {
			flags |= flagPartial
		}
	}
	le := binary.LittleEndian
	b := append(le.AppendUint16(out.AvailableBuffer(), uint16(len(e.name))), e.name...)
	b = le.AppendUint64(le.AppendUint16(append(b, flags), uint16(e.mode)), uint64(e.stamp))
	b = append(b, e.id[:]...)
	if e.sub == nil {
		_, _ = out.Write(b)
		return
	}
	_, _ = out.Write(le.AppendUint32(le.AppendUint64(append(b, e.sub.notes[:]...), e.sub.rulesKey), uint32(len(e.sub.entries))))
	for i := range e.sub.entries {
		encodeEntry(out, &e.sub.entries[i])
	}
}

func decodeCache(data []byte) *entry {
	end := len(data) - crc32.Size
	if end < len(cacheHeader) || !bytes.HasPrefix(data, []byte(cacheHeader)) ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	return decodeTop(data[len(cacheHeader):end])
}

func decodeTop(data []byte) *entry {
	top, d := new(entry), cacheDecoder{data: data}
	d.names.Grow(len(data) / 4)
	if !d.entry(top, 0) || len(d.data) > 0 || top.sub == nil {
		return nil
	}
	return top
}

type cacheDecoder struct {
	data []byte // what is left
	// names spares each name an allocation of its own.
	names strings.Builder
}

func (d *cacheDecoder) take(n int) (taken []byte) {
	taken, d.data = d.data[:n], d.data[n:]
	return taken
}

func (d *cacheDecoder) entry(e *entry, depth int) (ok bool) {
	const entrySize, folderSize = 2 + 1 + 2 + 8 + 20, 20 + 8 + 4 // without the name
	le := binary.LittleEndian
	if len(d.data) < entrySize || len(d.data) < entrySize+int(le.Uint16(d.data)) {
		return false
	}
	start := d.names.Len()
	d.names.Write(d.take(int(le.Uint16(d.take(2)))))
	e.name = d.names.String()[start:]
	flags := d.take(1)[0]
	e.state, e.matches = state(flags&stateMask), flags&flagMatches != 0
	e.mode, e.stamp, e.id = objects.Mode(le.Uint16(d.take(2))), disk.Stamp(le.Uint64(d.take(8))), objects.ID(d.take(20))
	if flags&flagFolder == 0 {
		return true
	}
	if len(d.data) < folderSize || depth > maxDepth {
		return false
	}
	e.sub = &folder{
		empty: flags&flagEmpty != 0, partial: flags&flagPartial != 0, notes: objects.ID(d.take(20)), rulesKey: le.Uint64(d.take(8)),
	}
	count := int(le.Uint32(d.take(4)))
	if count > len(d.data)/entrySize {
		return false
	}
	e.sub.entries = make([]entry, count)
	for i := range e.sub.entries {
		if !d.entry(&e.sub.entries[i], depth+1) {
			return false
		}
	}
	return true
}
