package secret

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"goalpost/internal/config/platform"
)

const (
	// nearFolders is how many of a project's folders, from the top, are looked at after every command.
	nearFolders = 20
	// maxFolders ends a search that has strayed into something like a whole disk.
	maxFolders = 20_000
	// nearRest saves one step from looking several times. No command ends sooner.
	nearRest = 500 * time.Microsecond
	// farShare makes looking at all the rest take at most this part of the time.
	farShare = 100
	// settled is the age from which a time of change can be trusted. File systems round it, so a
	// second change soon after the first may leave it as it is.
	settled = 20 * time.Millisecond
)

// skippedFolders hold what others wrote, whose keys are examples.
var skippedFolders = strings.Fields(`.git .hg node_modules bower_components vendor .venv venv site-packages __pycache__
	.tox .nox .mypy_cache .cache .gradle target .terraform Pods`)

// files follows the files that hold secrets. Looking costs one stat for each folder and file, and
// only what has changed is read.
type files struct {
	root      string
	known     *known
	near, far tier

	mu sync.Mutex
	// seen has every path of both tiers, and samples the values of files such as .env.example.
	seen, samples map[string]bool
	folders       int
	// handed are the folders that the near tier has no room for, until the far one takes them.
	handed []*entry
}

// tier is folders and files that are looked at together.
type tier struct {
	*files
	mu      sync.Mutex
	entries []*entry
	next    time.Time
}

type entry struct {
	path   string
	folder bool
	// read is the state in which it was last read, or nil.
	read fs.FileInfo
}

func newFiles(from Sources, into *known) *files {
	f := &files{root: from.Project, known: into, seen: map[string]bool{}, samples: map[string]bool{}}
	f.near.files, f.far.files = f, f
	getenv := func(name string) string { return platform.Current.Getenv(from.Environ, name) }
	paths := slices.Concat(from.Files, platform.Paths(credentialFiles+" "+installSettings, getenv, from.UserHome))
	for _, pair := range from.Environ {
		name, value, _ := strings.Cut(pair, "=")
		if filepath.IsAbs(value) && secrecyOf(strings.TrimSuffix(name, "_FILE")) == certain {
			paths = append(paths, value)
		}
	}
	if f.root != "" {
		f.near.follow(f.root, true)
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			f.near.follow(path, false)
		} else {
			f.far.follow(path, false) // Most of these never come to exist.
		}
	}
	return f
}

func (f *files) look() {
	f.near.look()
	f.far.look()
}

// look learns from all that has changed, unless it has only just done so.
func (t *tier) look() {
	t.mu.Lock()
	defer t.mu.Unlock()
	began := time.Now()
	if began.Before(t.next) {
		return
	}
	if t == &t.far {
		t.files.mu.Lock()
		t.entries, t.handed = append(t.entries, t.handed...), nil
		t.files.mu.Unlock()
	}
	var changed []string
	for i := 0; i < len(t.entries); i++ { // Listing a folder adds entries.
		switch e := t.entries[i]; {
		case !e.hasChanged(began):
		case e.folder:
			t.list(e.path)
		default:
			changed = append(changed, e.path)
		}
	}
	t.learn(changed)
	if t.next = time.Now().Add(nearRest); t == &t.far {
		t.next = time.Now().Add(min(time.Since(began)*farShare, time.Second))
	}
}

func (e *entry) hasChanged(now time.Time) bool {
	info, err := os.Stat(e.path)
	if err != nil || e.read != nil && info.ModTime().Equal(e.read.ModTime()) && info.Size() == e.read.Size() && os.SameFile(info, e.read) {
		return false
	}
	if e.read = info; now.Sub(info.ModTime()).Abs() < settled {
		e.read = nil
	}
	return true
}

func (t *tier) list(folder string) {
	children, _ := os.ReadDir(folder) // A command cannot read it either.
	relative := filepath.ToSlash(folder[len(t.root):]) + "/"
	for _, child := range children {
		if name := child.Name(); child.IsDir() && !slices.Contains(skippedFolders, name) || !child.IsDir() && isSource(relative, name) {
			t.follow(filepath.Join(folder, name), child.IsDir())
		}
	}
}

func (t *tier) follow(path string, folder bool) {
	t.files.mu.Lock()
	defer t.files.mu.Unlock()
	if t.seen[path] || folder && t.folders >= maxFolders {
		return
	}
	if t.seen[path] = true; folder {
		t.folders++
	}
	if next := (&entry{path: path, folder: folder}); folder && t == &t.near && t.folders > nearFolders {
		t.handed = append(t.handed, next)
	} else {
		t.entries = append(t.entries, next)
	}
}

// learn reads files. Words that a sample offers as a value are public, also once they have been copied to .env.
func (f *files) learn(paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, samples := range []bool{true, false} {
		for _, path := range paths {
			fileName := strings.ToLower(filepath.Base(path))
			if isSample(fileName) != samples {
				continue
			}
			eachSecret(fileName, readSmall(path), func(name, secret string) {
				if samples && !hasByte(secret, isDigit) && turns(secret) == 0 {
					f.samples[strings.Clone(secret)] = true
				} else if !samples && !f.samples[secret] {
					f.known.add(name, secret)
				}
			})
		}
	}
}
