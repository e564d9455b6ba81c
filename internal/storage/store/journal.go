package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"unique"
)

// Journal is a session's history: an append-only file of JSON lines that form a tree.
//
// The first line is {"version":2}. Each further line is an entry,
//
//	{"n":7,"parent":6,"kind":"item","data":…,"crc":"1a2b3c4d"}
//
// numbered from 1 in file order, with the CRC-32 of all that precedes ,"crc". The last entry is the
// head, and the path from it to the root is the present branch. A last line with no line end is a
// torn write and is dropped; any other damage is an error.
//
// Only positions are kept in memory. A Journal is not safe for concurrent use.
type Journal struct {
	path    string
	file    *os.File
	writing bool
	version int
	// end is the offset after the last whole line.
	end     int64
	entries []entry
}

type entry struct {
	kind   unique.Handle[string]
	offset int64 // of the data
	length int32
	parent int32
}

// journalVersion is 2. Version 1 has no inbox, and becomes 2 when it is next written to.
const journalVersion = 2

const crcSuffixLength = len(`,"crc":"00000000"}` + "\n")

// OpenJournal returns the journal at path. Nothing is read before Refresh.
func OpenJournal(path string) *Journal { return &Journal{path: path} }

// Refresh reads what has been appended since the last call, by any process.
func (j *Journal) Refresh() error {
	err := j.readOn()
	if err != nil {
		_ = j.Close() // so that the next call finds the file that the user has mended
	}
	return err
}

func (j *Journal) readOn() error {
	if j.file == nil {
		file, err := os.Open(j.path)
		if errors.Is(err, fs.ErrNotExist) && j.end == 0 {
			return nil
		}
		if err != nil {
			return err
		}
		j.file = file
	}
	info, err := j.file.Stat()
	if err != nil || info.Size() == j.end {
		return err
	}
	if info.Size() < j.end {
		return unreadable("%s has become shorter since it was read: open the session again", j.path)
	}
	unread := info.Size() - j.end
	lines := bufio.NewScanner(io.NewSectionReader(j.file, j.end, unread))
	lines.Buffer(make([]byte, min(unread+1, 256<<10)), int(unread)+1)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if length := bytes.IndexByte(data, '\n') + 1; length > 0 {
			return length, data[:length], nil
		}
		return 0, nil, nil
	})
	for lines.Scan() {
		if err := j.index(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

// index takes in the whole line that begins at j.end.
func (j *Journal) index(line []byte) error {
	if j.end == 0 {
		var header Versioned
		_ = json.Unmarshal(line, &header) // a damaged header has no version
		if err := checkVersion(j.path, header.Version, journalVersion); err != nil {
			return err
		}
		j.end, j.version = int64(len(line)), header.Version
		return nil
	}
	number := len(j.entries) + 1
	body := line[:max(len(line)-crcSuffixLength, 0)]
	rest, numbered := bytes.CutPrefix(body, []byte(`{"n":`+strconv.Itoa(number)+`,"parent":`))
	parentText, rest, _ := bytes.Cut(rest, []byte(`,"kind":"`))
	kind, data, whole := bytes.Cut(rest, []byte(`","data":`))
	parent, err := strconv.Atoi(string(parentText))
	if !numbered || !whole || err != nil || parent < 0 || parent >= number || !bytes.Equal(line[len(body):], crcSuffix(body)) {
		return unreadable("%s is damaged at line %d. Nothing was changed: "+
			"to go on from before the damage, keep a copy and delete that line and all after it", j.path, number+1)
	}
	j.entries = append(j.entries, entry{
		kind: unique.Make(string(kind)), offset: j.end + int64(len(body)-len(data)), length: int32(len(data)), parent: int32(parent),
	})
	j.end += int64(len(line))
	return nil
}

func crcSuffix(body []byte) []byte {
	return fmt.Appendf(nil, `,"crc":"%08x"}`+"\n", crc32.ChecksumIEEE(body))
}

// Head returns the number of the last entry, or 0 if there is none.
func (j *Journal) Head() int { return len(j.entries) }

// Append adds an entry after the head. The caller holds the session's lock and has refreshed.
func (j *Journal) Append(kind string, value any) error { return j.AppendAt(j.Head(), kind, value) }

// AppendAt adds an entry under any parent (0 for the root), which makes its branch the present one.
func (j *Journal) AppendAt(parent int, kind string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := j.beginWriting(); err != nil {
		return err
	}
	line := fmt.Appendf(make([]byte, 0, len(data)+100), `{"n":%d,"parent":%d,"kind":"%s","data":%s`, j.Head()+1, parent, kind, data)
	return j.write(append(line, crcSuffix(line)...))
}

// beginWriting opens the file for writing and drops a torn last line.
func (j *Journal) beginWriting() error {
	if j.writing {
		return nil
	}
	file, err := create(j.path, os.O_RDWR)
	if err != nil {
		return err
	}
	_ = j.Close()
	j.file = file
	header := fmt.Appendf(nil, `{"version":%d}`+"\n", journalVersion)
	if err = j.dropTornLine(); err == nil && j.end == 0 {
		err = j.write(header)
	} else if err == nil && j.version < journalVersion {
		_, err = file.WriteAt(header, 0) // it is as long as the old one
	}
	j.writing = err == nil
	return err
}

// dropTornLine refuses to drop a whole line, such as one that is damaged or has not been read yet.
func (j *Journal) dropTornLine() error {
	info, err := j.file.Stat()
	if err != nil || info.Size() == j.end {
		return err
	}
	_, err = bufio.NewReader(io.NewSectionReader(j.file, j.end, info.Size()-j.end)).ReadBytes('\n')
	switch {
	case err == nil, info.Size() < j.end:
		return unreadable("%s has changed since it was read: open the session again", j.path)
	case errors.Is(err, io.EOF):
		return j.file.Truncate(j.end)
	}
	return err
}

func (j *Journal) write(line []byte) error {
	if _, err := j.file.WriteAt(line, j.end); err != nil {
		j.writing = false // the next append truncates what this one left
		return err
	}
	return j.index(line)
}

// Sync makes the appended entries survive a power cut.
func (j *Journal) Sync() error {
	if !j.writing {
		return nil
	}
	return j.file.Sync()
}

// EndWriting must be called before the session's lock is released: the next owner may leave a torn line.
func (j *Journal) EndWriting() { j.writing = false }

// Close frees the file. Refresh opens it again.
func (j *Journal) Close() error {
	file := j.file
	j.file, j.writing = nil, false
	if file == nil {
		return nil
	}
	return file.Close()
}

// Kind returns the kind of an entry.
func (j *Journal) Kind(number int) string { return j.entries[number-1].kind.Value() }

// Parent returns the number of an entry's parent.
func (j *Journal) Parent(number int) int { return int(j.entries[number-1].parent) }

// Raw returns the data of an entry.
func (j *Journal) Raw(number int) (json.RawMessage, error) {
	at := j.entries[number-1]
	data := make([]byte, at.length)
	_, err := j.file.ReadAt(data, at.offset)
	return data, err
}

// Read decodes the data of an entry.
func (j *Journal) Read(number int, value any) error {
	data, err := j.Raw(number)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("%s, line %d: %w", j.path, number+1, err)
	}
	return nil
}

// Branch yields the number and kind of each entry from the given one back to the root.
func (j *Journal) Branch(from int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number := from; number > 0; number = j.Parent(number) {
			if !yield(number, j.Kind(number)) {
				return
			}
		}
	}
}

// OnBranch yields the entries of some kinds on the present branch, latest first.
func (j *Journal) OnBranch(kinds ...string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for number, kind := range j.Branch(j.Head()) {
			if slices.Contains(kinds, kind) && !yield(number) {
				return
			}
		}
	}
}

// Latest returns the number of the last entry of a kind on any branch, or 0.
func (j *Journal) Latest(kind string) int {
	number := j.Head()
	for number > 0 && j.Kind(number) != kind {
		number--
	}
	return number
}

// CopyTo writes a copy of the whole tree to a new file.
func (j *Journal) CopyTo(path string) error {
	if j.end == 0 {
		return nil
	}
	file, err := create(path, os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(j.file, 0, j.end))
	return errors.Join(err, file.Sync(), file.Close())
}
