package ignore

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
)

const (
	statSize       = 40 // the stat data that opens an entry
	modeOffset     = 24
	flagExtended   = 0x4000
	typeGitlink    = 0o16
	maxIndexedPath = 64 << 10
)

// readIndex calls found with each path in a git index (gitformat-index(5), versions 2 to 4), as
// far as it can be read. The path is valid only during the call. If the index is split, the name
// of the file with the other entries is returned.
//
// go-git's decoder keeps every entry in memory, and refuses SHA-256, split and sparse indexes.
func readIndex(file io.Reader, idSize int, found func(path []byte, isSubmodule bool)) (shared string) {
	r := bufio.NewReaderSize(file, maxIndexedPath)
	fixed := make([]byte, statSize+idSize+2)
	if _, err := io.ReadFull(r, fixed[:12]); err != nil || !bytes.HasPrefix(fixed, []byte("DIRC")) {
		return ""
	}
	version, count := binary.BigEndian.Uint32(fixed[4:]), binary.BigEndian.Uint32(fixed[8:])
	var path []byte
	for range count {
		size, err := io.ReadFull(r, fixed)
		if err != nil {
			return ""
		}
		if binary.BigEndian.Uint16(fixed[size-2:])&flagExtended != 0 {
			skipped, _ := r.Discard(2)
			size += skipped
		}
		keep := 0
		if version == 4 {
			keep = len(path) - readOffset(r)
		}
		suffix, err := r.ReadSlice(0)
		if err != nil || keep < 0 || keep+len(suffix) > maxIndexedPath {
			return ""
		}
		path = append(path[:keep], suffix[:len(suffix)-1]...)
		found(path, binary.BigEndian.Uint32(fixed[modeOffset:])>>12 == typeGitlink)
		if version != 4 {
			_, _ = r.Discard(-(size + len(suffix)) & 7) // a short file fails the next read
		}
	}
	for {
		if _, err := io.ReadFull(r, fixed[:8]); err != nil {
			return ""
		}
		if id, err := r.Peek(idSize); err == nil && string(fixed[:4]) == "link" {
			return "sharedindex." + hex.EncodeToString(id)
		}
		_, _ = r.Discard(int(binary.BigEndian.Uint32(fixed[4:])))
	}
}

// readOffset reads git's variable-width number, of at most three bytes.
func readOffset(r io.ByteReader) int {
	n := -1
	for range 3 {
		c, _ := r.ReadByte()
		if n = (n+1)<<7 | int(c&0x7f); c&0x80 == 0 {
			break
		}
	}
	return n
}
