package permit

import (
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
)

// places are the resolved folders by which a path is judged.
type places struct {
	root, home, userHome string
	// namedRoot is the project's folder as the user wrote it, which may lead through a link.
	namedRoot string
	// writable are the user's further folders, and scratch those where only commands write freely.
	writable, scratch, credentials, readable []string
	unheld                                   func(path string) string
}

func newPlaces(opts Options) *places {
	resolve := func(path string) string {
		if path == "" {
			return ""
		}
		return shell.Resolve(path)
	}
	p := &places{root: resolve(opts.Root), home: resolve(opts.Home), namedRoot: filepath.Clean(opts.Root), unheld: opts.Unheld}
	homes := shell.UserHomes(opts.UserHome)
	if len(homes) > 0 {
		p.userHome = homes[len(homes)-1]
	}
	for _, path := range opts.Permissions.Writable {
		p.writable = append(p.writable, resolve(shell.Absolute(path, p.root, p.userHome)))
	}
	p.scratch = slices.Concat(shell.TemporaryFolders(), shell.CachePlaces(p.userHome), []string{"/dev/shm"})
	p.credentials = shell.CredentialPlaces(homes, p.root)
	if worktree := shell.WorktreeAround(p.root, p.home); worktree != "" {
		p.readable = []string{worktree} // with no room to spare, so that copies never share what they add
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
	return p.home != "" && innermost(path, p.home, p.root) == p.home
}

func (p places) credential(path string) bool {
	return len(innermost(path, p.credentials...)) > len(innermost(path, slices.Concat(p.writable, []string{p.root})...))
}

// isAboveHidden reports whether credentials, Goalpost's files or its environment lie beneath path.
func (p places) isAboveHidden(path string) bool {
	hidden := slices.Concat(p.credentials, []string{p.home, "/proc/self"})
	return slices.ContainsFunc(hidden, func(dir string) bool { return dir != path && shell.Within(dir, path) })
}

// isScratch leaves out a home folder that lies in a temporary folder, as the sandbox does.
func (p places) isScratch(path string) bool {
	return len(innermost(path, p.scratch...)) > len(innermost(path, p.userHome))
}

// leavesProject reports whether a path that seems to be in the project is not.
func (p places) leavesProject(named, resolved string) bool {
	return innermost(named, p.root, p.namedRoot) != "" && !shell.Within(resolved, p.root)
}

// inProject returns the names on the way from the project's folder to path, in lower case.
func (p places) inProject(path string) []string {
	if !shell.Within(path, p.root) {
		return nil
	}
	return strings.Split(strings.ToLower(strings.TrimPrefix(filepath.ToSlash(path[len(p.root):]), "/")), "/")
}

// show returns a path as a rule would name it.
func (p places) show(path string) string {
	if relative, err := filepath.Rel(p.root, path); err == nil && shell.Within(path, p.root) {
		return filepath.ToSlash(relative)
	}
	return filepath.ToSlash(path)
}
