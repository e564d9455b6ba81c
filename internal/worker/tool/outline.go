package tool

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/ignore"
)

// maxOutlined is how many folders an outline reads, which keeps it to a millisecond or two in any project.
const maxOutlined = 40

// Folder is what one folder of the project holds.
type Folder struct {
	// Path leads from the root, with slashes. It is "." for the root itself.
	Path string
	// Names are sorted. That of a folder ends in a slash.
	Names []string
}

// Outline returns the project's top folders, those likeliest to matter first. It leaves out what .gitignore
// files do, and enters no hidden folder and none that would need the user's leave.
func (b *Box) Outline() (folders []Folder) {
	type place struct {
		path  string
		scope ignore.Scope
		rank  int
	}
	for queue := []place{{path: "."}}; len(queue) > 0 && len(folders) < maxOutlined; queue = queue[1:] {
		slices.SortStableFunc(queue, func(a, b place) int { return a.rank - b.rank })
		folder, absolute := Folder{Path: queue[0].path}, filepath.Join(b.Root, queue[0].path)
		if b.Withholds(absolute) {
			continue
		}
		entries, _ := os.ReadDir(absolute) // one that cannot be read looks empty
		scope := queue[0].scope.With(rulesIn(absolute))
		for _, entry := range entries {
			name := entry.Name()
			if name == ".git" || name == "node_modules" || scope.Matches(name, entry.IsDir()) {
				continue
			}
			if entry.IsDir() {
				if !strings.HasPrefix(name, ".") {
					queue = append(queue, place{path.Join(folder.Path, name), scope.Enter(name, false), queue[0].rank + distance(name)})
				}
				name += "/"
			}
			folder.Names = append(folder.Names, name)
		}
		folders = append(folders, folder)
	}
	return folders
}

// distance is how much later than its parent a folder of this name is listed.
func distance(name string) int {
	switch name {
	case "src", "lib", "internal", "pkg", "app", "packages", "crates":
		return 0
	case "doc", "docs", "site", "examples", "assets", "benchmarks", "testdata", "fixtures", "vendor", "locale", "locales":
		return 4
	}
	return 1
}

// Withholds reports whether reading an absolute path would need the user's leave.
func (b *Box) Withholds(path string) bool { return invocation{Box: b}.withheld(path) }

// Ignores reports whether a folder of the project lies in one that git ignores, as installed packages do.
func (b *Box) Ignores(folder string) bool {
	scope, absolute := scopeOf(b.Root, b.Root), b.Root
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(folder), "/"), func(name string) bool {
		scope = scope.With(rulesIn(absolute))
		ignored := scope.Matches(name, true)
		scope, absolute = scope.Enter(name, ignored), filepath.Join(absolute, name)
		return ignored || name == "node_modules"
	})
}
