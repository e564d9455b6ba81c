package objects

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// maxObject is far above the size of any real object. It keeps a damaged header from taking all memory.
const maxObject = 1 << 30

// Read returns an object's content, checked against its id. The error never wraps
// fs.ErrNotExist, so that a damaged store is not mistaken for an absent file.
func (s *Store) Read(id ID) (data []byte, err error) {
	if p, offset := s.findPacked(id); p != nil {
		data, err = readObject(id, p.base+".pack", offset, openEntry)
	} else {
		data, err = readObject(id, s.loosePath(id), 0, openLoose)
	}
	if err != nil {
		return nil, fmt.Errorf("the checkpoint store %s is damaged (delete it to start afresh): object %s: %s", s.dir, id, err.Error())
	}
	return data, nil
}

func readObject(id ID, path string, offset int64, open func(io.ReadSeeker) (object, error)) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	o, err := open(io.NewSectionReader(file, offset, maxObject))
	if err != nil {
		return nil, err
	}
	defer o.Close()
	if o.size < 0 || o.size > maxObject {
		return nil, fmt.Errorf("impossible size %d", o.size)
	}
	data := make([]byte, o.size)
	if _, err = io.ReadFull(o, data); err == nil && Sum(o.kind, data) != id {
		err = errors.New("its content does not match its id")
	}
	return data, err
}

// An object is open for reading its content.
type object struct {
	io.ReadCloser
	kind plumbing.ObjectType
	size int64
}

// openEntry opens the pack entry that r begins with.
func openEntry(r io.ReadSeeker) (object, error) {
	scanner := packfile.NewScanner(r)
	header, err := scanner.SeekObjectHeader(0)
	if err != nil {
		return object{}, err
	}
	content, err := scanner.ReadObject()
	return object{content, header.Type, header.Length}, err
}

func openLoose(r io.ReadSeeker) (object, error) {
	content, err := objfile.NewReader(r)
	if err != nil {
		return object{}, err
	}
	kind, size, err := content.Header()
	return object{content, kind, size}, err
}
