package objects

import (
	"bufio"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// A pack is closed at either limit, which bounds the memory that writing it takes and the work
// that a kill wastes.
const (
	maxPackObjects = 20_000
	maxPackBytes   = 256 << 20
)

const packHeader = "PACK\x00\x00\x00\x02\x00\x00\x00\x00" // version 2; the count is filled in last

// A pack is a finished pack file. Its objects are whole, never deltas.
type pack struct {
	base string // the path without .pack or .idx
	// index is nil if the file is damaged, so the objects count as absent and are stored again.
	index func() *idxfile.MemoryIndex
}

func (s *Store) packDir() string { return filepath.Join(s.dir, "objects", "pack") }

// findPacks catches up with the packs that other processes have added or removed.
func (s *Store) findPacks() error {
	s.packsMu.Lock()
	defer s.packsMu.Unlock()
	files, err := os.ReadDir(s.packDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	known := *s.packs.Load()
	var packs []*pack
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".idx")
		if !ok {
			continue
		}
		base := filepath.Join(s.packDir(), name)
		if i := slices.IndexFunc(known, func(p *pack) bool { return p.base == base }); i >= 0 {
			packs = append(packs, known[i])
		} else {
			packs = append(packs, &pack{base, sync.OnceValue(func() *idxfile.MemoryIndex { return readIndex(base) })})
		}
	}
	s.packs.Store(&packs)
	return nil
}

func readIndex(base string) *idxfile.MemoryIndex {
	file, err := os.Open(base + ".idx")
	if err != nil {
		return nil
	}
	defer file.Close()
	index := idxfile.NewMemoryIndex()
	if idxfile.NewDecoder(file).Decode(index) != nil {
		return nil
	}
	return index
}

// findPacked returns the pack that holds id, or nil.
func (s *Store) findPacked(id ID) (*pack, int64) {
	for _, p := range *s.packs.Load() {
		// MemoryIndex.FindOffset would remember every answer, and is not safe for concurrent use.
		index := p.index()
		if index == nil {
			continue
		}
		if found, _ := index.Contains(id); !found {
			continue
		}
		for i := 0; ; i++ {
			if found, offset := entryAt(index, index.FanoutMapping[id[0]], i); found == id {
				return p, offset
			}
		}
	}
	return nil, 0
}

// entryAt reads one entry of an index. Packs are small enough for 32-bit offsets.
func entryAt(index *idxfile.MemoryIndex, bucket, i int) (id ID, offset int64) {
	return ID(index.Names[bucket][i*len(id):]), int64(binary.BigEndian.Uint32(index.Offset32[bucket][i*4:]))
}

func (p *pack) read(offset int64) (plumbing.ObjectType, []byte, error) {
	file, err := os.Open(p.base + ".pack")
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	scanner := packfile.NewScanner(file)
	header, err := scanner.SeekObjectHeader(offset)
	if err != nil {
		return 0, nil, err
	}
	r, err := scanner.ReadObject()
	if err != nil {
		return 0, nil, err
	}
	defer r.Close()
	data, err := readSized(r, header.Length)
	return header.Type, data, err
}

// A packWriter streams objects into packs. go-git's encoder wants all objects before it starts.
type packWriter struct {
	store     *Store
	published []string // the base of each finished pack

	file  *os.File // nil between packs
	out   *bufio.Writer
	size  int64
	index *idxfile.Writer
	ids   map[ID]struct{}
}

// entryHeader returns what precedes an object's compressed content in a pack.
func entryHeader(kind plumbing.ObjectType, size int) []byte {
	first := byte(kind)<<4 | byte(size&15)
	if size < 16 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

// add appends an entry: its header and compressed content.
func (w *packWriter) add(id ID, entry []byte) error {
	if _, ok := w.ids[id]; ok {
		return nil
	}
	if w.file == nil {
		file, err := w.store.CreateTemp()
		if err != nil {
			return err
		}
		w.file, w.out, w.size = file, bufio.NewWriterSize(file, 256<<10), int64(len(packHeader))
		w.index, w.ids = new(idxfile.Writer), map[ID]struct{}{}
		_, _ = w.out.WriteString(packHeader) // errors are sticky
	}
	if _, err := w.out.Write(entry); err != nil {
		return err
	}
	w.ids[id] = struct{}{}
	w.index.Add(id, uint64(w.size), crc32.ChecksumIEEE(entry))
	w.size += int64(len(entry))
	if len(w.ids) >= maxPackObjects || w.size >= maxPackBytes {
		return w.finish()
	}
	return nil
}

// finish publishes the pack under way. The index goes last, and makes it visible.
func (w *packWriter) finish() error {
	if w.file == nil {
		return nil
	}
	defer w.abandon()
	sum, err := w.seal()
	if err != nil {
		return err
	}
	base := filepath.Join(w.store.packDir(), "pack-"+sum.String())
	if err := errors.Join(w.index.OnFooter(sum), move(w.file.Name(), base+".pack")); err != nil {
		return err
	}
	index, err := w.index.Index()
	if err != nil {
		return err
	}
	err = w.store.Publish(func(file io.Writer) (string, error) {
		w.out.Reset(file)
		_, err := idxfile.NewEncoder(w.out).Encode(index)
		return base + ".idx", errors.Join(err, w.out.Flush(), file.(*os.File).Sync())
	})
	w.published = append(w.published, base)
	return errors.Join(err, w.store.findPacks())
}

// seal fills in the count, appends the checksum and closes the file.
func (w *packWriter) seal() (ID, error) {
	if err := w.out.Flush(); err != nil {
		return ID{}, err
	}
	if _, err := w.file.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(len(w.ids))), 8); err != nil {
		return ID{}, err
	}
	h := sha1.New()
	if _, err := io.Copy(h, io.NewSectionReader(w.file, 0, w.size)); err != nil {
		return ID{}, err
	}
	sum := h.Sum(nil)
	_, err := w.file.Write(sum)
	return ID(sum), errors.Join(err, w.file.Sync(), w.file.Close())
}

// abandon drops whatever has not been published.
func (w *packWriter) abandon() {
	if w.file != nil {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
	*w = packWriter{store: w.store, published: w.published}
}
