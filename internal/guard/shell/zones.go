package shell

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
)

// access is what a sandboxed command may do in a place. Each level includes those before it.
type access int

const (
	hidden access = iota
	readable
	writable
)

// zone gives an access to a resolved path and all beneath it, down to the next zone.
type zone struct {
	path   string
	access access
}

// zones is the sandbox's rule for the whole file system, the same on every platform. A zone comes
// after those that contain it.
type zones []zone

// layout holds the places of one Shell. What is writable is resolved once, so that a command
// cannot widen the sandbox for the next by planting a link.
type layout struct {
	Places
	git               string
	temporary, caches []string
}

func newLayout(opts Options, getenv func(string) string) *layout {
	l := &layout{Places: FindPlaces(opts.Root, opts.Home, getenv("HOME"), opts.Writable), temporary: TemporaryFolders()}
	if dir := getenv("TMPDIR"); filepath.IsAbs(dir) {
		l.temporary = append(l.temporary, Resolve(dir))
	}
	l.git = gitFolder(l.Root, l.UserHome)
	l.Writable = slices.DeleteFunc(l.Writable, func(path string) bool { return Within(path, l.Home) })

	named := packageCaches(l.Root, l.UserHome, getenv)
	open := slices.Concat(named, l.temporary, []string{l.Root})
	for _, path := range named {
		// A link in a place that commands can write to may be an earlier command's work.
		planted := slices.ContainsFunc(open, func(dir string) bool { return path != dir && Within(path, dir) })
		if !planted {
			path = Resolve(path)
		}
		if !Within(l.UserHome, path) {
			l.caches = append(l.caches, path)
		}
	}
	return l
}

// zones returns the rule for one command, which may also write to the open places. Where two
// settings name one path, the later wins.
func (l *layout) zones(command Command, open ...string) zones {
	rule := map[string]access{"/": readable}
	set := func(level access, paths ...string) {
		for _, path := range paths {
			if exists(path) {
				rule[path] = level
			}
		}
	}
	set(writable, l.temporary...)
	set(writable, l.caches...)
	for _, home := range l.UserHomes {
		if !Within(home, l.Root) && !slices.Contains(l.temporary, home) {
			set(readable, home) // even if it lies in a temporary folder
		}
	}
	set(hidden, l.Credentials...)
	set(writable, l.Writable...)
	for _, path := range command.Readable {
		// A link here would uncover its target, so only the folder above is resolved.
		set(readable, filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path)))
	}
	set(readable, l.Worktree)
	if command.ReadOnly {
		set(readable, l.Root, l.git)
	} else if set(writable, l.Root); !Within(l.git, l.Root) {
		set(writable, l.git)
	}
	if view := command.View; view != nil {
		view.narrow(rule, l.git)
		if command.ReadOnly {
			set(readable, view.Writable...)
		} else {
			set(writable, view.Writable...)
		}
	}
	set(hidden, l.Home)
	set(writable, open...)

	var all zones
	for _, path := range slices.SortedFunc(maps.Keys(rule), shorterFirst) {
		if len(all) == 0 || all.at(path) != rule[path] {
			all = append(all, zone{path, rule[path]})
		}
	}
	return all
}

func shorterFirst(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// at returns the access to a resolved path.
func (all zones) at(path string) access {
	for _, zone := range slices.Backward(all) {
		if Within(path, zone.path) {
			return zone.access
		}
	}
	return hidden
}

// pinned lists the writable folders that have a stricter zone somewhere beneath them. They must
// not be renamed, or the next command would find that zone's files under an unguarded name.
func (all zones) pinned() []string {
	var dirs []string
	for _, zone := range all {
		if zone.access == writable {
			continue
		}
		for dir := filepath.Dir(zone.path); all.at(dir) == writable && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if all.at(filepath.Dir(dir)) == writable && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// Allows says what the sandbox lets a command do with an absolute path.
func (s *Shell) Allows(command Command, path string) (read, write bool) {
	scratch, _ := s.TempDir() // a closed Shell has none
	level := s.layout().zones(command, scratch).at(Resolve(path))
	return level != hidden, level == writable
}
