package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// What editors report is kept in the home, since a goal or a rewind may run in any process.
const (
	// savesKept is how long a save is remembered, and maxSaves how many in a row are.
	savesKept = 30 * 24 * time.Hour
	maxSaves  = 200
)

func (h Home) editorsDir(name string) string { return filepath.Join(string(h), "editors", name) }

// An Editor tells all processes which files have unsaved changes in one window, for as long as its
// process lives. It is safe for concurrent use.
type Editor struct {
	Home Home

	mu     sync.Mutex
	edits  map[string]*edit
	lock   *Lock
	list   string
	pruned bool
}

// An edit is the unsaved changes to one file.
type edit struct {
	// base is the digest of the file when they began.
	base string
	// ended is when the window stopped listing them, which it may do just before it reports the save.
	ended time.Time
}

func (e *edit) current() bool {
	return e != nil && (e.ended.IsZero() || time.Since(e.ended) < 2*time.Second)
}

// SetUnsaved replaces the window's list. Paths are absolute, with links resolved.
func (e *Editor) SetUnsaved(paths []string) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.noteEdits(paths)
	if len(paths) == 0 {
		if e.lock != nil {
			removeWindow(e.list)
			e.lock.Release()
			e.lock = nil
		}
		return nil
	}
	if e.lock == nil {
		e.list = filepath.Join(e.Home.editorsDir("unsaved"), NewID())
		if e.lock, err = TryLock(e.list, nil); err != nil {
			return err
		}
	}
	return WriteFile(e.list+listEnding, []byte(strings.Join(paths, "\x00")))
}

func (e *Editor) noteEdits(unsaved []string) {
	edits := map[string]*edit{}
	for path, known := range e.edits {
		if known.ended.IsZero() && !slices.Contains(unsaved, path) {
			known.ended = time.Now()
		}
		if known.current() {
			edits[path] = known
		}
	}
	for _, path := range unsaved {
		if known := edits[path]; known == nil || !known.ended.IsZero() {
			edits[path] = &edit{base: digestOfFile(path)}
		}
	}
	e.edits = edits
}

const listEnding = ".list"

func removeWindow(list string) {
	for _, ending := range []string{listEnding, ".json", ".lock"} {
		_ = os.Remove(list + ending) // the next reader tries again
	}
}

// Unsaved returns the files that have unsaved changes in any window.
func (h Home) Unsaved() (paths []string) {
	dir := h.editorsDir("unsaved")
	files, _ := os.ReadDir(dir) // it is made by the first window that has any
	for _, file := range files {
		name, isList := strings.CutSuffix(file.Name(), listEnding)
		if !isList {
			continue
		}
		list := filepath.Join(dir, name)
		lock := flock.New(list + ".lock")
		if ended, _ := lock.TryRLock(); ended {
			removeWindow(list)
		} else if data, err := os.ReadFile(list + listEnding); err == nil {
			paths = append(paths, strings.Split(string(data), "\x00")...)
		}
		_ = lock.Close()
	}
	return paths
}

// Saves is what editors have done to one file.
type Saves struct {
	// Time is that of the last save, or zero.
	Time time.Time `json:"time"`
	// Contents are digests of the file, each of which an editor has turned into the next.
	Contents []string `json:"contents"`
}

// Lead reports whether the latest saves turned one content into another.
func (s Saves) Lead(from, to []byte) bool {
	last := len(s.Contents) - 1
	return last > 0 && s.Contents[last] == digest(to) && slices.Contains(s.Contents[:last], digest(from))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// digestOfFile takes a file that is missing, or is no regular file, as empty.
func digestOfFile(path string) string {
	sum := sha256.New()
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(sum, file) // a part matches no content
			_ = file.Close()
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func (h Home) savesPath(path string) string {
	return filepath.Join(h.editorsDir("saves.v1"), digest([]byte(path)))
}

// Saves returns the record of a file, by its absolute path with links resolved.
func (h Home) Saves(path string) (saves Saves) {
	if data, err := os.ReadFile(h.savesPath(path)); err != nil || json.Unmarshal(data, &saves) != nil {
		return Saves{}
	}
	return saves
}

// Saved records that the user has just saved a file.
func (e *Editor) Saved(path string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.pruned {
		e.pruned = true
		dir := e.Home.editorsDir("saves.v1")
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > savesKept {
				_ = os.Remove(filepath.Join(dir, file.Name()))
			}
		}
	}
	contents, now := e.Home.Saves(path).Contents, digestOfFile(path)
	if edited := e.edits[path]; !edited.current() {
		contents = nil // what it was saved over is not known
	} else {
		if len(contents) == 0 || contents[len(contents)-1] != edited.base {
			contents = []string{edited.base}
		}
		edited.base = now
	}
	contents = append(contents, now)
	return WriteJSON(e.Home.savesPath(path), Saves{Time: time.Now(), Contents: contents[max(len(contents)-maxSaves, 0):]})
}
