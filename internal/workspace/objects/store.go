// Package objects is a git object store made for snapshots: few objects are written loose, many
// go to a pack, and nothing is visible until it is whole.
//
// Several processes may share a store. Reading and adding need Share; only Sweep deletes, and it
// needs Own.
package objects

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/gofrs/flock"
)

// ID is an object's git id.
type ID = plumbing.Hash

// The kinds of object that a store holds.
const (
	Blob = plumbing.BlobObject
	Tree = plumbing.TreeObject
)

// LockRetry is how often a lock held by another process is tried again.
const LockRetry = 5 * time.Millisecond

// Store is the objects folder of a bare git repository.
type Store struct {
	dir string

	packsMu sync.Mutex // held to replace packs
	packs   atomic.Pointer[[]*pack]

	treesMu     sync.Mutex
	trees       map[ID][]Entry
	treeEntries int
}

// New returns the store in the repository dir. It touches nothing.
func New(dir string) *Store {
	s := &Store{dir: dir}
	s.packs.Store(new([]*pack))
	return s
}

// Share keeps every object in place until release is called.
func (s *Store) Share(ctx context.Context) (release func(), err error) {
	return s.lock(ctx, (*flock.Flock).TryRLockContext)
}

// Own shuts out every other user of the store until release is called.
func (s *Store) Own(ctx context.Context) (release func(), err error) {
	return s.lock(ctx, (*flock.Flock).TryLockContext)
}

func (s *Store) lock(ctx context.Context, take func(*flock.Flock, context.Context, time.Duration) (bool, error)) (func(), error) {
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := take(lock, ctx, LockRetry); err != nil {
		return nil, err
	}
	release := func() { _ = lock.Unlock() }
	if err := s.findPacks(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Sum returns the id of an object.
func Sum(kind plumbing.ObjectType, data []byte) ID {
	h := newHasher(kind, int64(len(data)))
	h.Write(data)
	return ID(h.Sum(nil))
}

// SumBlob returns the id of the next size bytes of r, or io.EOF if there are fewer.
func SumBlob(r io.Reader, size int64) (ID, error) {
	h := newHasher(Blob, size)
	_, err := io.CopyN(h, r, size)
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

func (s *Store) loosePath(id ID) string {
	name := id.String()
	return filepath.Join(s.dir, "objects", name[:2], name[2:])
}

func (s *Store) has(id ID) bool {
	if p, _ := s.findPacked(id); p != nil {
		return true
	}
	// A power cut can leave a loose object empty.
	info, err := os.Lstat(s.loosePath(id))
	return err == nil && info.Size() > 0
}

// Read returns an object's content, checked against its id. The error never wraps
// fs.ErrNotExist, so that a damaged store is not mistaken for an absent file.
func (s *Store) Read(id ID) ([]byte, error) {
	kind, data, err := s.readLoose(id)
	if p, offset := s.findPacked(id); err != nil && p != nil {
		kind, data, err = p.read(offset)
	}
	if err == nil && Sum(kind, data) != id {
		err = errors.New("its content does not match its id")
	}
	if err != nil {
		return nil, fmt.Errorf("the checkpoint store %s is damaged (delete it to start afresh): object %s: %s", s.dir, id, err.Error())
	}
	return data, nil
}

func (s *Store) readLoose(id ID) (plumbing.ObjectType, []byte, error) {
	file, err := os.Open(s.loosePath(id))
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	r, err := objfile.NewReader(file)
	if err != nil {
		return 0, nil, err
	}
	defer r.Close()
	kind, size, err := r.Header()
	if err != nil {
		return 0, nil, err
	}
	data, err := readSized(r, size)
	return kind, data, err
}

// readSized reads an object whose header, which may be damaged, claims size.
func readSized(r io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > 1<<30 {
		return nil, fmt.Errorf("impossible size %d", size)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// CreateTemp returns a private file that Sweep removes if its writer is killed.
func (s *Store) CreateTemp() (*os.File, error) {
	dir := filepath.Join(s.dir, "tmp")
	file, err := os.CreateTemp(dir, "")
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(dir, 0o700) == nil {
		return os.CreateTemp(dir, "")
	}
	return file, err
}

// WriteFile replaces a file of the repository in one step. The name has forward slashes.
func (s *Store) WriteFile(name, content string) error {
	return s.Publish(func(w io.Writer) (string, error) {
		_, err := io.Copy(w, strings.NewReader(content))
		return filepath.Join(s.dir, name), err
	})
}

// Publish has write fill a new file, then moves it to the path that write returns.
func (s *Store) Publish(write func(io.Writer) (path string, err error)) error {
	file, err := s.CreateTemp()
	if err != nil {
		return err
	}
	path, err := write(file)
	if err = errors.Join(err, file.Close()); err == nil {
		err = move(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func move(from, to string) error {
	err := os.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(to), 0o700) == nil {
		return os.Rename(from, to)
	}
	return err
}
