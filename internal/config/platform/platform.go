// Package platform holds what differs between operating systems in how variables, paths and programs
// are named. The system is a value, so that the rules for each can be tested on any.
package platform

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
)

// System is a value of GOOS.
type System string

// The systems that have rules of their own, and the one that this program runs on.
const (
	Windows System = "windows"
	MacOS   System = "darwin"
	Current        = System(runtime.GOOS)
)

// Getenv reads a variable from NAME=value pairs, of which the last for a name counts. Windows ignores
// the case of names, spells PATH as Path, and has USERPROFILE for HOME.
func (s System) Getenv(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(pair, "="); key == name || s == Windows && strings.EqualFold(key, name) {
			return value
		}
	}
	if s == Windows && name == "HOME" {
		return s.Getenv(environ, "USERPROFILE")
	}
	return ""
}

// Without returns NAME=value pairs less those that have exactly one of the names.
func Without(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}

// ListSeparator stands between the folders of PATH and its like.
func (s System) ListSeparator() string {
	if s == Windows {
		return ";"
	}
	return ":"
}

// Rooted returns the full form of a Windows path that starts with a slash, and so lies outside any
// folder that it might be taken to be relative to. Git's bash writes C:\a as /c/a, and the temporary
// folder as /tmp. Any other is put on the drive of near. found is false for all other paths and systems.
func (s System) Rooted(path, near, temporary string) (full string, found bool) {
	path = strings.ReplaceAll(path, "/", `\`)
	if s != Windows || !strings.HasPrefix(path, `\`) || strings.HasPrefix(path, `\\`) {
		return "", false
	}
	first, _, _ := strings.Cut(path[1:], `\`)
	rest := path[1+len(first):]
	switch {
	case len(first) == 1 && isLetter(first[0]):
		return strings.ToUpper(first) + ":" + cmp.Or(rest, `\`), true
	case first == "tmp":
		return temporary + rest, true
	case len(near) > 1 && near[1] == ':':
		return near[:2] + path, true
	}
	return "C:" + path, true
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// ProgramName returns a program's name without its folder and without the ending that it has on
// Windows. It is the same on every system, since WSL runs git.exe too.
func ProgramName(word string) string {
	name := word[strings.LastIndexAny(word, `/\`)+1:]
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && (isBatch(name) || strings.EqualFold(name[dot:], ".exe")) {
		return name[:dot]
	}
	return name
}
