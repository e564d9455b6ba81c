package objects

import (
	"crypto/sha1"
	"hash"
	"io"
	"strconv"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// Sum returns the id of an object.
func Sum(kind plumbing.ObjectType, data []byte) ID {
	h := newHasher(kind, int64(len(data)))
	h.Write(data)
	return ID(h.Sum(nil))
}

// SumBlob returns the id of the next size bytes of r, or io.EOF if there are fewer.
func SumBlob(r io.Reader, size int64) (ID, error) {
	h := newHasher(Blob, size)
	err := copyN(h, r, size)
	return ID(h.Sum(nil)), err
}

// newHasher uses the standard library's SHA-1, which is several times faster than go-git's.
func newHasher(kind plumbing.ObjectType, size int64) hash.Hash {
	h := sha1.New()
	h.Write(looseHeader(kind, size))
	return h
}

func looseHeader(kind plumbing.ObjectType, size int64) []byte {
	header := append(append(make([]byte, 0, 32), kind.String()...), ' ')
	return append(strconv.AppendInt(header, size, 10), 0)
}

// bufferSize makes system calls few, and still fits a processor's cache.
const bufferSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// copyN is io.CopyN with a buffer that is reused.
func copyN(w io.Writer, r io.Reader, size int64) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	copied, err := io.CopyBuffer(w, io.LimitReader(r, size), buffer[:])
	if err == nil && copied < size {
		return io.EOF
	}
	return err
}
