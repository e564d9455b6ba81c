package agent

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/suite"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker/tool"
)

const (
	// maxOutlineBytes keeps the first request small, and is enough for all of a small project.
	maxOutlineBytes = 700
	maxManifest     = 256 << 10
	maxTestCommands = 3
)

// Place is what a worker cannot find out from its root. All of it may be left empty.
type Place struct {
	// Home is GOALPOST_HOME.
	Home string
	// Started is the folder that the user started in, from the root and with slashes.
	Started string
	// Checkout is the user's own tree, if the root is a background run's worktree.
	Checkout string
	// Checks are the project's test commands, if the user has named them.
	Checks []string
	// Path is the PATH that commands get.
	Path string
}

// surroundings says where the worker is, as of the start of its context.
func (l *loop) surroundings() string {
	lines := []string{fmt.Sprintf("The root is %s, on %s. Today is %s.", l.Tools.Root, runtime.GOOS, time.Now().Format(time.DateOnly))}
	if started := l.Place.Started; started != "" && started != "." {
		lines = append(lines, "The user started in "+started+"/, and may give paths from there.")
	}
	lines = append(lines, repositoryAround(l.Tools.Root))
	if l.Place.Checkout != "" {
		lines = append(lines, "It is a copy for a background run, and may lack ignored files such as installed packages. "+
			"Leave the user's own checkout, "+l.Place.Checkout+", alone.")
	}
	folders := l.Tools.Outline()
	if commands := l.testCommands(folders); len(commands) > 0 {
		lines = append(lines, "Tests run with: "+plaintext.Line(strings.Join(commands[:min(len(commands), maxTestCommands)], "; "), 300))
	}
	return strings.Join(append(lines, plaintext.Tagged("files", "", outline(folders))), "\n")
}

// repositoryAround reads git's own files, since starting git would delay the first request.
func repositoryAround(root string) string {
	read := func(name string) string {
		text, _ := readStart(os.DirFS(filepath.Dir(name)), filepath.Base(name), 1000) // absent is empty
		return strings.TrimSpace(text)
	}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		git, kind := filepath.Join(dir, ".git"), "repository"
		if target, linked := strings.CutPrefix(read(git), "gitdir: "); linked {
			if git = target; !filepath.IsAbs(target) {
				git = filepath.Join(dir, target)
			}
			if read(filepath.Join(git, "commondir")) != "" {
				kind = "worktree"
			}
		}
		switch branch, onBranch := strings.CutPrefix(read(filepath.Join(git, "HEAD")), "ref: refs/heads/"); {
		case onBranch && branch != ".invalid": // which is what a reftable leaves there
			return "It is in a git " + kind + ", on the branch " + plaintext.Line(branch, 100) + "."
		case branch != "":
			return "It is in a git " + kind + "."
		}
	}
	return "It is in no git repository."
}

// testCommands finds the suite as a goal does, but from the top folders only.
func (l *loop) testCommands(folders []tool.Folder) []string {
	if l.Place.Checks != nil {
		return l.Place.Checks
	}
	var files []string
	for _, folder := range folders {
		for _, name := range folder.Names {
			if !strings.HasSuffix(name, "/") {
				files = append(files, path.Join(folder.Path, name))
			}
		}
	}
	slices.Sort(files)
	read := func(name string) string {
		text, _ := readStart(projectFiles{root: l.Tools.Root}, name, maxManifest) // a file that is absent says nothing
		return text
	}
	installed := func(program string) bool { return shell.FindProgram(program, l.Place.Path) != "" }
	return suite.Find(suite.Project{Files: files, Root: l.Tools.Root, Read: read, Checks: l.Checks, Installed: installed})
}

// outline gives a line to each folder that fits whole. The root always has one, with … if it does not fit.
func outline(folders []tool.Folder) string {
	var lines []string
	room := maxOutlineBytes
	for _, folder := range folders {
		names := slices.DeleteFunc(slices.Clone(folder.Names), func(name string) bool { return strings.HasPrefix(name, ".") })
		slices.SortStableFunc(names, func(a, b string) int { return strings.Count(b, "/") - strings.Count(a, "/") })
		line := plaintext.Line(folder.Path+"/: "+strings.Join(names, " "), maxOutlineBytes)
		if len(lines) == 0 || len(line) <= room && len(names) > 0 {
			lines, room = append(lines, line), room-len(line)-1
		}
	}
	return strings.Join(lines, "\n")
}
