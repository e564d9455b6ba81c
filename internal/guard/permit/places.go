package permit

import (
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
)

// places are the resolved folders by which a path is judged.
type places struct {
	shell.Places
	// namedRoot is the project's folder as the user wrote it, which may lead through a link.
	namedRoot string
	// scratch are the folders where only commands write freely.
	scratch, readable []string
	unheld            func(path string) string
}

func newPlaces(opts Options) *places {
	p := &places{namedRoot: filepath.Clean(opts.Root), unheld: opts.Unheld}
	p.Places = shell.FindPlaces(opts.Root, opts.Home, opts.UserHome, opts.Permissions.Writable)
	p.scratch = slices.Concat(shell.TemporaryFolders(), shell.CachePlaces(p.UserHome), []string{"/dev/shm"})
	if p.Worktree != "" {
		p.readable = []string{p.Worktree} // with no room to spare, so that copies never share what they add
	}
	return p
}

func (p places) withReadable(readable []string) places {
	for _, dir := range readable {
		p.readable = append(p.readable, shell.Resolve(dir))
	}
	return p
}

// checks returns the folder of the goal's check scripts, or "".
func (p places) checks() string {
	for _, path := range p.readable {
		if filepath.Base(path) == "checks" {
			return path
		}
	}
	return ""
}

// innermost returns the longest of dirs that holds path, or "".
func innermost(path string, dirs ...string) (found string) {
	for _, dir := range dirs {
		if len(dir) > len(found) && shell.Within(path, dir) {
			found = dir
		}
	}
	return found
}

// private reports whether path is Goalpost's own. A background run's project lies inside Home.
func (p places) private(path string) bool {
	return p.Home != "" && innermost(path, p.Home, p.Root) == p.Home
}

func (p places) credential(path string) bool {
	return len(innermost(path, p.Credentials...)) > len(innermost(path, slices.Concat(p.Writable, []string{p.Root})...))
}

// isAboveHidden reports whether credentials, Goalpost's files or its environment lie beneath path.
func (p places) isAboveHidden(path string) bool {
	hidden := slices.Concat(p.Credentials, []string{p.Home, "/proc/self"})
	return slices.ContainsFunc(hidden, func(dir string) bool { return dir != path && shell.Within(dir, path) })
}

// isScratch leaves out a home folder that lies in a temporary folder, as the sandbox does.
func (p places) isScratch(path string) bool {
	return len(innermost(path, p.scratch...)) > len(innermost(path, p.UserHome))
}

// leavesProject reports whether a path that seems to be in the project is not.
func (p places) leavesProject(named, resolved string) bool {
	return innermost(named, p.Root, p.namedRoot) != "" && !shell.Within(resolved, p.Root)
}

// inProject returns the names on the way from the project's folder to path, in lower case.
func (p places) inProject(path string) []string {
	if !shell.Within(path, p.Root) {
		return nil
	}
	return strings.Split(strings.ToLower(strings.TrimPrefix(filepath.ToSlash(path[len(p.Root):]), "/")), "/")
}

// show returns a path as a rule would name it.
func (p places) show(path string) string {
	if relative, err := filepath.Rel(p.Root, path); err == nil && shell.Within(path, p.Root) {
		return filepath.ToSlash(relative)
	}
	return filepath.ToSlash(path)
}
