package shell

import (
	"errors"
	"maps"
)

var errNoMounts = errors.New("this system does not allow mounts")

// A View shows a command other files in place of the project's. All its paths are resolved.
type View struct {
	// Dir is the working folder.
	Dir string
	// Mounts are made in order, for this command alone, in the sandbox or out of it. They need
	// Linux and the right to mount; without those the command does not start.
	Mounts []Mount
	// NoMounts keeps the sandbox from using mounts of its own, as on a system that allows none.
	NoMounts bool
	// These change the sandbox's rule, if the command runs in it. Hidden and Readable also close
	// what is otherwise writable beneath them. The repository around the project is read-only.
	Hidden, Readable, Writable []string
}

// A Mount shows From, as it is without any of the mounts, at the existing path At.
type Mount struct {
	From, At string
	ReadOnly bool
	// Upper, if set, is a folder that takes all that is written. Work is then a folder on the same
	// disk, which gains an entry with each command.
	Upper, Work string
}

// GitFolder returns the folder that holds the objects of the repository around dir, or "". Unlike
// what a .git file names, it can be trusted to be that repository's.
func (s *Shell) GitFolder(dir string) string { return gitFolder(dir, s.layout().UserHome) }

// narrow applies the view's Hidden and Readable to a rule.
func (v *View) narrow(rule map[string]access, git string) {
	for level, paths := range [][]string{hidden: v.Hidden, readable: v.Readable} {
		for _, path := range paths {
			maps.DeleteFunc(rule, func(other string, was access) bool { return was == writable && Within(other, path) })
			if exists(path) {
				rule[path] = access(level)
			}
		}
	}
	if rule[git] == writable {
		rule[git] = readable
	}
}
