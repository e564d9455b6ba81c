package workspace

import (
	"path/filepath"
	"strings"

	"goalpost/internal/guard/shell"
)

// realPath makes path absolute and resolves the links in as much of it as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // without a working directory it is the root folder, which Open refuses
	return shell.Resolve(path)
}

// join adds a name to a path relative to the root, whose own path is empty.
func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// parent returns the folder of a path relative to the root.
func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
