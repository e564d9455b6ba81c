package shell

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"goalpost/internal/config/platform"
)

// maxLinks is how many links Resolve follows, as the kernel does.
const maxLinks = 40

// Resolve returns where an absolute path really leads. Like the kernel, it follows each link
// before it takes a later "..". Unlike filepath.EvalSymlinks it accepts what does not exist yet,
// and follows a link to that.
func Resolve(path string) string { return resolveWith(path, os.Readlink) }

func resolveWith(path string, readlink func(string) (string, error)) string {
	const separator = string(filepath.Separator)
	split := func(path string) (volume string, names []string) {
		volume = filepath.VolumeName(path)
		// VS Code writes a drive's letter in lower case, and Windows in upper case.
		return strings.ToUpper(volume) + separator, strings.Split(filepath.FromSlash(path[len(volume):]), separator)
	}
	resolved, names := split(path)
	for links := 0; len(names) > 0; {
		next := platform.Current.UsualSpelling(filepath.Join(resolved, names[0]))
		if platform.Current == platform.Windows && strings.Contains(names[0], "~") { // a short name, such as GIT~1
			long, _ := filepath.EvalSymlinks(next)
			next = cmp.Or(long, next)
		}
		names = names[1:]
		target, err := readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		volume, more := split(target)
		if filepath.IsAbs(target) {
			resolved = volume
		}
		names = append(more, names...)
	}
	return resolved
}

// Within reports whether path is dir or lies beneath it. Both must be clean. Letter case is
// ignored on the systems whose disks usually ignore it.
func Within(path, dir string) bool {
	if dir == "" || len(path) < len(dir) {
		return false
	}
	caseless := runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	if start := path[:len(dir)]; start != dir && (!caseless || !strings.EqualFold(start, dir)) {
		return false
	}
	return len(path) == len(dir) || os.IsPathSeparator(path[len(dir)]) || os.IsPathSeparator(dir[len(dir)-1])
}

// Absolute completes a path that starts with ~ or is relative to root. It leaves ".." for Resolve.
func Absolute(path, root, userHome string) string {
	if full, found := platform.Current.Rooted(path, root, os.TempDir()); found {
		return full
	}
	switch {
	case userHome != "" && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")):
		return userHome + path[1:]
	case filepath.IsAbs(path):
		return path
	}
	return root + string(filepath.Separator) + path
}

// IsAbs is filepath.IsAbs for a path in a command, which on Windows too may start with a slash.
func IsAbs(path string) bool {
	return filepath.IsAbs(path) || path != "" && os.IsPathSeparator(path[0])
}

// FindProgram returns the full path of a program in the first folder that has it, or "". Folders are listed as in PATH.
func FindProgram(program, folders string) string {
	for _, folder := range filepath.SplitList(folders) {
		if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(found) {
			return found
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
