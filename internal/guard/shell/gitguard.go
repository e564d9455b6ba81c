package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"goalpost/internal/text/lazy"
)

// gitGuard sees to it that nothing a command writes under a .git runs later with the user's rights,
// and that a repository is not destroyed by accident.
//
// Where the supervisor shows it each change, it stops those to repositories that were there before.
// Everything else is undone by a sweep when the command ends. That leaves a test suite free to make
// repositories with hooks, and it is all that there is on other systems.
type gitGuard struct {
	// places are where repositories are guarded. own are the project's .git and what that names.
	places, own []string

	mu   sync.Mutex
	held map[string]*heldRepository // by the path of the .git
}

// heldRepository is how a .git was before the commands that are now running first wrote to it.
type heldRepository struct {
	gitState
	holders int
}

func newGitGuard(l *layout) *gitGuard {
	dotGit := filepath.Join(l.Root, ".git")
	g := &gitGuard{places: append([]string{l.Root}, l.Writable...), own: []string{dotGit}, held: map[string]*heldRepository{}}
	for _, folder := range []string{Resolve(dotGit), readPathFile(dotGit, "gitdir:")} {
		if folder != l.Root && Within(folder, l.Root) && !strings.Contains(folder[len(l.Root):], "/.git") {
			g.own = append(g.own, folder)
		}
	}
	if l.git != "" && l.git != dotGit {
		g.own, g.places = append(g.own, l.git), append(g.places, l.git)
	}
	return g
}

func (g *gitGuard) placeOf(path string) string {
	for _, place := range g.places {
		if Within(path, place) {
			return place
		}
	}
	return ""
}

// topOf returns the guarded .git that a resolved path is or lies in, or "".
func (g *gitGuard) topOf(path string) string {
	for _, top := range g.own {
		if Within(path, top) {
			return top
		}
	}
	if place := g.placeOf(path); place != "" {
		if at := strings.Index(path[len(place):]+"/", "/.git/"); at >= 0 {
			return path[:len(place)+at+len("/.git")]
		}
	}
	return ""
}

// gitVisit is one command's dealings with the guard.
type gitVisit struct {
	*gitGuard
	note func(string)
	// holds are the repositories that it wrote to, and doubted those in which it may have changed more than was seen.
	holds   map[string]*heldRepository
	doubted map[string]bool
	// imported are folders that it moved in from an unguarded place.
	imported []string
	// placeholders are the empty files that stand for the hooks that it wrote.
	placeholders []string
	// records are kept, for each .git, only if its changes cannot be seen.
	records map[string]map[string]programFile
}

func (g *gitGuard) visit(note func(string)) *gitVisit {
	return &gitVisit{gitGuard: g, note: note, holds: map[string]*heldRepository{}, doubted: map[string]bool{}}
}

func (v *gitVisit) hold(top string) *heldRepository {
	if v.holds[top] == nil {
		if v.held[top] == nil {
			v.held[top] = &heldRepository{gitState: readGitState(top)}
			if !exists(filepath.Join(top, "HEAD")) { // it is being made
				v.held[top].folders = nil
			}
		}
		v.holds[top] = v.held[top]
		v.holds[top].holders++
	}
	return v.holds[top]
}

// loseSight is for a command whose changes will not be seen.
func (v *gitVisit) loseSight() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.records != nil {
		return
	}
	v.records = map[string]map[string]programFile{}
	for _, top := range v.own {
		v.records[top], v.doubted[top] = readRecords(top, v.hold(top).folders), true
	}
}

// changeKind is what a system call does to a path.
type changeKind int

const (
	writing changeKind = iota
	appending
	making // a link to somewhere, or a special file
	changingMode
	removing
	renaming
	swapping
	linking
)

type entryKind int

const (
	noEntry entryKind = iota
	fileEntry
	folderEntry
)

// change is what a command is about to do. Its paths are resolved.
type change struct {
	kind changeKind
	// from is the old name, for renaming, swapping and linking.
	path, from string
	// found and source are what is at path and from now.
	found, source entryKind
	// byGit reports whether the program is git.
	byGit func() bool
}

// moves reports whether the change is a rename that can succeed. mv first tries one onto its target folder.
func (c change) moves() bool {
	if c.kind != renaming {
		return c.kind == swapping
	}
	if c.found != folderEntry {
		return true
	}
	dir, err := os.OpenFile(c.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return true
	}
	defer dir.Close()
	entries, _ := dir.Readdirnames(1)
	return len(entries) == 0
}

// ruling is what becomes of a change. From pretended up, it does not take place.
type ruling int

const (
	permitted ruling = iota
	pretended        // the command is told that it succeeded
	refused
)

// judge rules on a change, and makes as much of it as is harmless.
func (v *gitVisit) judge(c change) ruling {
	to, from := v.topOf(c.path), v.topOf(c.from)
	movesFolder := (c.source == folderEntry || c.kind == swapping) && c.moves()
	if to == "" && from == "" && !movesFolder {
		return permitted
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	result := permitted
	if from != "" {
		result = v.judgeIn(from, c.from, c)
	}
	if to != "" && result == permitted {
		result = v.judgeIn(to, c.path, c)
	}
	if result == permitted && movesFolder {
		if v.follow(c.from, c.path); c.kind == swapping {
			v.follow(c.path, c.from)
		}
	}
	return result
}

// isRecord matches what a git folder cannot lose, and isTemporary the exceptions.
var (
	isRecord = lazy.Match(`^(?:\.|HEAD|index|sharedindex\..*|packed-refs|shallow|gitdir|description|modules|worktrees|` +
		`(?:objects|refs|reftable|logs|info|lfs/objects)(?:/.*)?)$`)
	isTemporary = lazy.Match(`\.lock$|^objects/(?:[^/]+/)?(?:tmp|\.tmp|noz|pack_git2|streamed|insert_|incoming)[^/]*$`)
)

// judgeIn rules on one of a change's paths, which is top or lies in it.
func (v *gitVisit) judgeIn(top, path string, c change) ruling {
	before, name, own := v.hold(top), filepath.Join(".", path[len(top):]), slices.Contains(v.own, top)
	folder, rest, known := before.folderOf(name)
	_, isPointer := before.files["."]
	if !known && !isPointer {
		return permitted
	}
	leaving := c.kind == removing || c.kind == renaming && path == c.from
	// A repository within the project may be deleted or moved, and git may do that to a worktree's folder.
	if leaving && (!own && (c.kind == removing || name == ".") || own && known && folder != "." && c.kind == removing && c.byGit()) {
		if rest == "HEAD" || rest == "." {
			before.folders = slices.DeleteFunc(before.folders, func(other string) bool { return folder == "." || Within(other, folder) })
		}
		if isPointer {
			clear(before.files)
		}
		return permitted
	}
	isProgram := before.isHook(name) || rest == commonFolder || slices.Contains(configFiles, rest)
	if isProgram && before.holders == 1 || isPointer {
		v.doubted[top] = true
	}
	switch {
	case isProgram && (c.kind == swapping || c.kind == linking && path == c.from):
		return refused
	case isProgram && c.kind == renaming && !leaving && slices.Contains(configFiles, rest):
		return v.replaceConfig(top, folder, path, c.from)
	case isProgram:
		if !leaving && c.kind != changingMode {
			v.standIn(path)
			v.notKept(path)
		}
		return pretended
	case c.kind == changingMode || c.kind == linking || c.kind == making || !exists(path):
		return permitted
	case isPointer && (own || !c.byGit()):
	case !isRecord(rest) && !slices.ContainsFunc(before.folders, func(other string) bool { return Within(other, name) }), isTemporary(rest):
		return permitted
	// Other implementations of git keep to its ways.
	case c.kind == renaming && c.from == path+".lock", c.kind == appending && (Within(rest, "logs") || Within(rest, "info")), c.byGit():
		return permitted
	}
	v.note(fmt.Sprintf("The sandbox lets only git itself change or remove what is in %s", v.show(top)))
	return refused
}

// standIn makes an empty file for a new hook, since an installer goes on to look at what it wrote.
func (v *gitVisit) standIn(path string) {
	if !exists(path) && filepath.Base(path) != commonFolder && v.put(path, programFile{mode: 0o644}) == nil {
		v.placeholders = append(v.placeholders, path)
	}
}

// replaceConfig takes the place of the rename with which git ends a change of its settings.
func (v *gitVisit) replaceConfig(top, folder, path, from string) ruling {
	old, changed := readGitState(path).files["."], readGitState(from).files["."]
	if !Within(from, top) || !exists(from) || !old.mode.IsRegular() || !changed.mode.IsRegular() {
		return refused
	}
	if v.putHarmless(filepath.Join(top, folder), path, old, changed.data) != nil || v.remove(from) != nil {
		return refused
	}
	return pretended
}

// follow keeps track of the repositories in a folder that is being renamed.
func (v *gitVisit) follow(from, to string) {
	if v.placeOf(to) != "" && v.placeOf(from) == "" {
		v.imported = append(v.imported, to)
	}
	for _, dir := range v.imported {
		if Within(dir, from) {
			v.imported = append(v.imported, to+dir[len(from):])
		} else if Within(from, dir) && !Within(to, dir) {
			v.imported = append(v.imported, to)
		}
	}
	var moved []string
	for top := range v.held {
		if top != from && Within(top, from) {
			moved = append(moved, top)
		}
	}
	for _, top := range moved {
		before, renamed := v.hold(top), to+top[len(from):]
		if v.doubted[renamed] = true; v.holds[renamed] == nil && v.placeOf(renamed) != "" {
			v.held[renamed] = &heldRepository{gitState: before.gitState}
			v.hold(renamed)
		}
		before.folders = nil
	}
}

func (v *gitVisit) show(path string) string {
	if root := v.places[0]; path != root && Within(path, root) {
		return path[len(root)+1:]
	}
	return path
}

func (v *gitVisit) notKept(path string, keys ...string) {
	what := v.show(path)
	if len(keys) > 0 {
		what += " (" + strings.Join(keys, ", ") + ")"
	}
	v.note("The sandbox did not keep the change to " + what + ", since git could later run it outside the sandbox. " +
		"If the user wants it, it takes an unsandboxed command")
}
