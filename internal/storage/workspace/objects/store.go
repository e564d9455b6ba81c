// Package objects is a git object store made for snapshots: few objects are written loose, many
// go to a pack, and nothing is visible until it is whole.
//
// Several processes may share a store. Reading and adding need Share, and deleting needs Own.
package objects

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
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

// maxSyncs is how many files are synced at once, which lets the disk take them together.
const maxSyncs = 16

// Store is the objects folder of a bare git repository.
type Store struct {
	dir string

	packsMu sync.Mutex // held to replace packs
	packs   atomic.Pointer[packSet]

	treesMu     sync.Mutex
	trees       map[ID][]Entry
	treeEntries int
}

// New returns the store in the repository dir. It touches nothing.
func New(dir string) *Store {
	s := &Store{dir: dir}
	s.packs.Store(new(packSet))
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

func (s *Store) loosePath(id ID) string {
	name := id.String()
	return filepath.Join(s.dir, "objects", name[:2], name[2:])
}

func (s *Store) hasLoose(id ID) bool {
	// A power cut can leave a loose object empty.
	info, err := os.Lstat(s.loosePath(id))
	return err == nil && info.Size() > 0
}

// Sync makes objects survive a power cut. Until then, new ones are up to the file system.
func (s *Store) Sync(ids []ID) error {
	paths := map[string]bool{}
	for _, id := range ids {
		if p, _ := s.findPacked(id); p == nil {
			paths[s.loosePath(id)] = true
		} else {
			paths[p.base+".pack"], paths[p.base+".idx"] = true, true
		}
	}
	var syncs errgroup.Group
	syncs.SetLimit(maxSyncs)
	for path := range paths {
		syncs.Go(func() error {
			file, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows syncs no file that is only read
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
	}
	return syncs.Wait()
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
	return s.Publish(func(file *os.File) (string, error) {
		_, err := file.WriteString(content)
		return filepath.Join(s.dir, name), err
	})
}

// Publish has write fill a new file, then moves it to the path that write returns.
func (s *Store) Publish(write func(*os.File) (path string, err error)) error {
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
