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

	"goalpost/internal/workspace/disk"
	"goalpost/internal/workspace/objects"
)

const (
	cacheHeader = "goalpost stat cache 1\n"
	cachesDir   = "caches"
	// saveAfter is how many files may be read before the cache is saved without waiting for Close.
	saveAfter = 500
)

// The bits of an entry's flags above its state.
const (
	stateMask   = 3
	flagMatches = 4
	flagFolder  = 8
	flagEmpty   = 16
)

// cachePath is named for the root, since worktrees may share a store.
func (w *Workspace) cachePath() string {
	return filepath.Join(w.storeDir, cachesDir, objects.Sum(objects.Blob, []byte(w.root)).String())
}

// saveCache lets the next process start warm. If it fails, that process reads more files.
func (w *Workspace) saveCache() {
	w.unsaved = 0
	_ = w.store.Publish(func(file io.Writer) (string, error) {
		return w.cachePath(), encodeCache(file, w.top)
	})
}

// loadCache returns the saved cache, or an empty one if that is damaged, of another version, or of
// a tree that is no longer stored.
func (w *Workspace) loadCache() *entry {
	data, _ := os.ReadFile(w.cachePath())
	if top := decodeCache(data); top != nil && w.hasNotes(top.id, top.sub.notes) && w.touch(top.id) == nil {
		return top
	}
	return &entry{state: held, sub: new(folder)}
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
	if end < len(cacheHeader) || !bytes.HasPrefix(data, []byte(cacheHeader)) || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	top := new(entry)
	if rest, ok := decodeEntry(data[len(cacheHeader):end], top, 0); !ok || len(rest) > 0 || top.sub == nil {
		return nil
	}
	return top
}

func decodeEntry(data []byte, e *entry, depth int) (rest []byte, ok bool) {
	const entrySize, folderSize = 2 + 1 + 2 + 8 + 20, 20 + 8 + 4 // without the name
	le := binary.LittleEndian
	if len(data) < entrySize || len(data) < entrySize+int(le.Uint16(data)) {
		return nil, false
	}
	take := func(n int) (taken []byte) {
		taken, data = data[:n], data[n:]
		return taken
	}
	e.name = string(take(int(le.Uint16(take(2)))))
	flags := take(1)[0]
	e.state, e.matches = state(flags&stateMask), flags&flagMatches != 0
	e.mode, e.stamp, e.id = objects.Mode(le.Uint16(take(2))), disk.Stamp(le.Uint64(take(8))), objects.ID(take(20))
	if flags&flagFolder == 0 {
		return data, true
	}
	if len(data) < folderSize || depth > maxDepth {
		return nil, false
	}
	e.sub = &folder{empty: flags&flagEmpty != 0, notes: objects.ID(take(20)), rulesKey: le.Uint64(take(8))}
	count := int(le.Uint32(take(4)))
	if count > len(data)/entrySize {
		return nil, false
	}
	e.sub.entries = make([]entry, count)
	for i := range e.sub.entries {
		if data, ok = decodeEntry(data, &e.sub.entries[i], depth+1); !ok {
			return nil, false
		}
	}
	return data, true
}
