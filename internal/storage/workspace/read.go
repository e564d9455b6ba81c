package workspace

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/ignore"
	"goalpost/internal/storage/workspace/objects"
)

const (
	// maxBuffered is the size of the largest file that is read whole; larger ones are streamed.
	maxBuffered = 1 << 20
	// leastMaxRead is what a snapshot may read however small the store is meant to be.
	leastMaxRead = 4 << 30
	// readAttempts is how often a file that shrinks while it is read is tried.
	readAttempts = 3
)

// storeFile stores the content of a file or link.
func (s *scan) storeFile(dir disk.Folder, e *entry, info disk.Info) {
	buffer := <-s.readers
	defer func() { s.readers <- buffer }()
	s.waitForWay()
	if s.ctx.Err() != nil {
		return
	}
	if s.bytesRead.Add(info.Size) > s.maxRead && s.maxRead > 0 {
		s.fail(fmt.Errorf("it has over %d MB of new files, which could fill the disk; "+
			"add rules to .gitignore, or raise [checkpoints] max_size_mb", s.maxRead>>20))
		return
	}
	s.read.Add(1)
	var id objects.ID
	var err error
	if info.Mode.Type() == objects.Symlink {
		var target string
		if target, err = dir.Readlink(e.name); err == nil {
			id = s.put([]byte(target))
		}
	} else {
		for range readAttempts {
			if id, err = s.storeContent(dir, e.name, &info, &buffer); !errors.Is(err, io.EOF) {
				break
			}
		}
	}
	if err != nil {
		s.unreadable(e, info, err)
		return
	}
	e.become(held)
	e.id, e.mode, e.stamp = id, info.Mode, info.Stamp(s.start)
}

var errTooLarge = errors.New("the file is too large")

// storeContent stores a regular file and updates info to what it was when opened.
func (s *scan) storeContent(dir disk.Folder, name string, info *disk.Info, buffer *[]byte) (objects.ID, error) {
	file, opened, err := dir.Open(name)
	if err != nil {
		return objects.ID{}, err
	}
	defer file.Close()
	switch *info = opened; {
	case info.Size > MaxFileSize:
		return objects.ID{}, errTooLarge
	case info.Size > maxBuffered:
		content := &source{ReaderAt: file}
		id, err := s.batch.PutLarge(content, info.Size)
		if err != nil && !content.failed {
			s.fail(err)
		}
		return id, err
	}
	*buffer = slices.Grow((*buffer)[:0], int(info.Size))[:info.Size]
	if _, err := file.ReadAt(*buffer, 0); err != nil {
		return objects.ID{}, err
	}
	return s.put(*buffer), nil
}

// A source tells a file's own failure, which leaves it out, from the store's, which ends the scan.
type source struct {
	io.ReaderAt
	failed bool
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	s.failed = s.failed || err != nil
	return n, err
}

func (s *scan) put(content []byte) objects.ID {
	id, err := s.batch.Put(objects.Blob, content)
	if err != nil {
		s.fail(err)
	}
	return id
}

// readRules brings a folder's own ignore rules up to date. As in git, a link or an unreadable file
// gives none.
func (s *scan) readRules(dir disk.Folder, f *folder) {
	listed := f.find(ignore.FileName) != nil
	if listed {
		if info, err := dir.Stat(ignore.FileName); err == nil && f.rulesStamp.Vouches(info.Stamp(s.start)) {
			return
		}
	}
	f.rules, f.rulesStamp = nil, disk.Unsettled
	if !listed {
		return
	}
	file, info, err := dir.Open(ignore.FileName)
	if err != nil {
		if disk.Exhausted(err) {
			s.fail(err)
		}
		return
	}
	defer file.Close()
	if data, err := io.ReadAll(io.NewSectionReader(file, 0, ignore.MaxFileSize)); err == nil {
		f.rules, f.rulesStamp = ignore.Parse(data), info.Stamp(s.start)
	}
}
