package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// create opens a private file, making it and its folder if need be.
func create(path string, flags int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|flags, 0o600)
}

func appendFile(path, text string) error {
	file, err := create(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// draftSuffix ends the name under which a file is written before it takes its place.
const draftSuffix = ".tmp"

// WriteFile replaces a file whole, making its folder if need be. It is for one writer at a time.
func WriteFile(path string, data []byte) error {
	draft := path + draftSuffix
	file, err := create(draft, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return robustio.Rename(draft, path) // Windows refuses for as long as another process reads the file.
}

// Versioned is embedded in each stored JSON object.
type Versioned struct {
	Version int `json:"version"`
}

// WriteJSON stores a value that embeds Versioned.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'))
}

// ReadJSON loads a value that embeds Versioned, and refuses a version that it does not know.
func ReadJSON(path string, value interface {
	version() int
	Newest() int
}) error {
	data, err := robustio.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", path, ErrNotFound)
	}
	if err != nil {
		return err
	}
	// The decoder goes on past a field of the wrong type, so a newer file still shows its version.
	err = json.Unmarshal(data, value)
	if err != nil && value.version() <= value.Newest() {
		return unreadable("%s is damaged: %v", path, err)
	}
	return checkVersion(path, value.version(), value.Newest())
}

func (v Versioned) version() int { return v.Version }

// Newest returns the version that is written. A format that has changed has a method of its own,
// and must read every earlier version too.
func (Versioned) Newest() int { return Version }

// Stamp tells one version of a replaced file from another, without reading it.
type Stamp struct{ info fs.FileInfo }

func stamp(path string) Stamp {
	info, _ := os.Stat(path) // a missing file has the zero stamp
	return Stamp{info}
}

// Same reports whether two stamps are of the same version.
func (s Stamp) Same(other Stamp) bool {
	if s.info == nil || other.info == nil {
		return s.info == other.info
	}
	return os.SameFile(s.info, other.info) && s.info.ModTime().Equal(other.info.ModTime()) && s.info.Size() == other.info.Size()
}
