// Package suite finds the commands that run all of a project's tests, from its files alone.
//
// Every command goes on after a failure, so that an old one hides no new one. When it is not plain that
// one command reaches another's tests, both are given.
package suite

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/lazy"
)

// A Project is one state of a project's files, on one machine.
type Project struct {
	// Files are the paths of the tree, sorted, with slashes.
	Files []string
	// Read returns a file's text, or "" if it cannot be read.
	Read func(name string) string
	// Root is where the ignored files are, such as a virtual environment.
	Root      string
	System    platform.System
	Installed func(program string) bool
	// Checks are the goal's own commands. The suite is launched as they are.
	Checks []string
}

// Find returns the shell commands, to be run in the root, that make up the project's suite.
func Find(p Project) []string {
	t := newTree(p)
	var commands []string
	for _, kind := range []func(*tree) []string{
		goSuite, nodeSuite, denoSuite, pythonSuite, cargoSuite, mavenSuite, gradleSuite, rubySuite, phpSuite, dotnetSuite, cmakeSuite,
	} {
		commands = append(commands, kind(t)...)
	}
	return append(commands, makeSuite(t, commands)...)
}

// A tree is a project with what is worked out once for it.
type tree struct {
	Project
	// checked are the steps of the checks.
	checked []step
}

func newTree(p Project) *tree {
	t := &tree{Project: p}
	for _, check := range p.Checks {
		steps, _ := parse(check, ".")
		t.checked = append(t.checked, steps...)
	}
	return t
}

const thirdPartyNames = `\.[^/]+|_[^/]*|testdata|([^/]*[-_])?(fixtures?|examples?|samples?|templates?)|` +
	`vendor|third[-_]party|node_modules|venv|site-packages`

var (
	// isThirdParty matches a path through a folder whose code is not the project's own.
	isThirdParty = lazy.Match(`(^|/)(` + thirdPartyNames + `)/`)
	// isNoProject also matches folders in which a manifest is more likely a test's input or a build's output.
	isNoProject = lazy.Match(`(^|/)(` + thirdPartyNames + `|tests?|spec|docs?|target|build|dist|fuzz|bench(es|marks?)?)/`)
)

func (t *tree) has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(t.Files, path.Join(dir, name))
		return found
	})
}

// enclosed reports whether a folder around dir has one of the files.
func (t *tree) enclosed(dir string, names ...string) bool {
	return anyAround(dir, func(around string) bool { return t.has(around, names...) })
}

// read returns the text of those of the files that exist, joined.
func (t *tree) read(dir string, names ...string) (text string) {
	for _, name := range names {
		if t.has(dir, name) {
			text += strings.TrimPrefix(t.Read(path.Join(dir, name)), "\ufeff") + "\n"
		}
	}
	return text
}

// onDisk also sees ignored files.
func (t *tree) onDisk(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(t.Root, dir, name))
	return err == nil
}

// folders returns the folders that hold one of the files, each before those inside it.
func (t *tree) folders(names ...string) (dirs []string) {
	for _, file := range t.Files {
		if slices.Contains(names, path.Base(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return outermostFirst(dirs)
}

// projects is folders without those that lie aside.
func (t *tree) projects(names ...string) []string {
	return slices.DeleteFunc(t.folders(names...), func(dir string) bool { return isNoProject(dir + "/") })
}

// below returns the files under dir that match, relative to it, but for foreign ones and those of the projects inside it.
func (t *tree) below(dir string, match func(name string) bool, projects ...string) (names []string) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	first, _ := slices.BinarySearch(t.Files, prefix)
	for _, file := range t.Files[first:] {
		name, ok := strings.CutPrefix(file, prefix)
		if !ok {
			break
		}
		if match(name) && !isThirdParty(strings.ReplaceAll(name, "__tests__/", "tests/")) &&
			!slices.ContainsFunc(projects, func(other string) bool { return inside(other, dir) && inside(file, other) }) {
			names = append(names, name)
		}
	}
	return names
}

func outermostFirst(dirs []string) []string {
	key := func(dir string) string { return strings.TrimPrefix(dir+"/", "./") }
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(key(a), key(b)) })
	return slices.Compact(dirs)
}

// inside reports whether name lies strictly below dir.
func inside(name, dir string) bool {
	return name != dir && (dir == "." || strings.HasPrefix(name, dir+"/"))
}

// upwards returns dir and the folders around it, ending with the root.
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != path.Dir(dir) {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// anyAround reports whether one of the folders around dir is as asked.
func anyAround(dir string, is func(around string) bool) bool {
	return slices.ContainsFunc(upwards(dir)[1:], is)
}

// nearest returns dir or the first folder around it that is as asked, or "".
func nearest(dir string, is func(around string) bool) string {
	for _, around := range upwards(dir) {
		if is(around) {
			return around
		}
	}
	return ""
}

func relative(from, to string) string {
	rel, _ := filepath.Rel(from, to) // Both are relative to the root.
	return filepath.ToSlash(rel)
}

func inFolder(dir, command string) string {
	if dir == "." {
		return command
	}
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	return "cd " + quote(dir) + " && " + command
}
