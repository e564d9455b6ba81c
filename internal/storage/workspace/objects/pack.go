package objects

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
)

// The parts of a pack and its index, as gitformat-pack(5) describes them.
const (
	packHeader  = "PACK\x00\x00\x00\x02\x00\x00\x00\x00" // version 2; the count is filled in last
	indexHeader = "\xfftOc\x00\x00\x00\x02"
	idSize      = len(ID{})
	fanoutSize  = 256 * 4
	// indexEntrySize is an id, a checksum and an offset. Packs are small enough for 32-bit offsets.
	indexEntrySize = idSize + 4 + 4
)

// The name of a pack says whether its objects are compressed.
const (
	compressedPrefix = "pack-"
	rawPrefix        = "raw-"
)

// A pack is a finished pack file. Its objects are whole, never deltas.
type pack struct {
	base string // the path without .pack or .idx
	size int64
	// The tables of its index are searched as they are: every command would pay for go-git's decoding.
	fanout, ids, offsets []byte
}

// A packSet is a store's packs at one moment.
type packSet struct {
	whole []*pack
	// damaged has the base of each pack that cannot be used. Its objects count as absent.
	damaged []string
}

func (s *Store) packDir() string { return filepath.Join(s.dir, "objects", "pack") }

// Damaged reports whether the store has lost a pack, as a power cut can cause, and has not been swept since.
func (s *Store) Damaged() bool { return len(s.packs.Load().damaged) > 0 }

// findPacks catches up with the packs that other processes have added or removed.
func (s *Store) findPacks() error {
	s.packsMu.Lock()
	defer s.packsMu.Unlock()
	files, err := os.ReadDir(s.packDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	known, found := s.packs.Load().whole, new(packSet)
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".idx")
		if !ok {
			continue
		}
		base := filepath.Join(s.packDir(), name)
		if i := slices.IndexFunc(known, func(p *pack) bool { return p.base == base }); i >= 0 {
			found.whole = append(found.whole, known[i])
			continue
		}
		switch p, err := openPack(base); {
		case errors.Is(err, errDamagedPack), errors.Is(err, fs.ErrNotExist):
			found.damaged = append(found.damaged, base)
		case err != nil:
			return err
		default:
			found.whole = append(found.whole, p)
		}
	}
	s.packs.Store(found)
	return nil
}

var errDamagedPack = errors.New("the pack is damaged")

// openPack reads an index, and checks that it is whole and that its pack ends as it says.
func openPack(base string) (*pack, error) {
	index, err := os.ReadFile(base + ".idx")
	if err != nil {
		return nil, err
	}
	end := len(index) - idSize
	count := (end - idSize - fanoutSize - len(indexHeader)) / indexEntrySize
	if count < 1 || !bytes.HasPrefix(index, []byte(indexHeader)) || sha1.Sum(index[:end]) != ID(index[end:]) {
		return nil, errDamagedPack
	}
	file, err := os.Open(base + ".pack")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var sum ID
	if info.Size() > int64(idSize) {
		if _, err := file.ReadAt(sum[:], info.Size()-int64(idSize)); err != nil {
			return nil, err
		}
	}
	if sum != ID(index[end-idSize:]) {
		return nil, errDamagedPack
	}
	fanout, tables := index[len(indexHeader):][:fanoutSize], index[len(indexHeader)+fanoutSize:]
	return &pack{base, info.Size(), fanout, tables[:count*idSize], tables[count*(idSize+4):][:count*4]}, nil
}

func (p *pack) raw() bool          { return strings.HasPrefix(filepath.Base(p.base), rawPrefix) }
func (p *pack) count() int         { return len(p.ids) / idSize }
func (p *pack) id(i int) []byte    { return p.ids[i*idSize:][:idSize] }
func (p *pack) offset(i int) int64 { return int64(binary.BigEndian.Uint32(p.offsets[i*4:])) }

// find returns where an object begins, or 0 if the pack lacks it.
func (p *pack) find(id ID) (offset int64) {
	from, to := 0, int(binary.BigEndian.Uint32(p.fanout[int(id[0])*4:]))
	if id[0] > 0 {
		from = int(binary.BigEndian.Uint32(p.fanout[int(id[0]-1)*4:]))
	}
	if i, found := sort.Find(to-from, func(i int) int { return bytes.Compare(id[:], p.id(from+i)) }); found {
		return p.offset(from + i)
	}
	return 0
}

// findPacked returns a pack that holds id, or nil.
func (s *Store) findPacked(id ID) (*pack, int64) {
	for _, p := range s.packs.Load().whole {
		if offset := p.find(id); offset != 0 {
			return p, offset
		}
	}
	return nil, 0
}

// A span is where an object lies in a pack.
type span struct {
	id           ID
	offset, size int64
}

// spans lists a pack's objects in the order of the file.
func (p *pack) spans() []span {
	spans := make([]span, p.count())
	for i := range spans {
		spans[i] = span{id: ID(p.id(i)), offset: p.offset(i)}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	end := p.size - int64(idSize)
	for i, sp := range slices.Backward(spans) {
		spans[i].size, end = end-sp.offset, sp.offset
	}
	return spans
}
