package platform

import (
	"slices"
	"strings"
)

// macOSData is the volume whose top folders, firmlinked, also appear in the root.
const macOSData = "/system/volumes/data/"

var firmlinked = []string{"users", "private", "volumes", "library", "applications", "opt", "usr/local", "cores"}

// UsualSpelling returns a clean, absolute path as it is usually written, so that a rule about it cannot be passed by
// another name that is no link. Only the path's start and its last name are looked at: call it for each name in turn.
func (s System) UsualSpelling(path string) string {
	switch s {
	case MacOS:
		lower := strings.ToLower(path)
		if name, onData := strings.CutPrefix(lower, macOSData); onData && slices.Contains(firmlinked, name) {
			return path[len(macOSData)-1:]
		}
		// These two only tell the kernel how to look up the rest.
		if lower == "/.nofollow" || strings.HasPrefix(lower, "/.resolve/") {
			return "/"
		}
	case Windows:
		for _, prefix := range []string{`\\?\`, `\\.\`, `\??\`} {
			if rest, found := strings.CutPrefix(path, prefix); found && len(rest) > 1 && rest[1] == ':' {
				path = rest
			}
		}
		// After a colon comes one of the file's streams, and dots and spaces at the end of a name are dropped.
		start := strings.LastIndexByte(path, '\\') + 1
		name, _, _ := strings.Cut(path[start:], ":")
		return path[:start] + strings.TrimRight(name, ". ")
	}
	return path
}
