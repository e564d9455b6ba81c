package platform

import (
	"path/filepath"
	"strings"
)

// Paths returns the absolute paths that a list of names with spaces between them stands for. A name starts with a slash,
// with ~ for each of homes, with $CONFIG for each folder of the user's settings, or with any other variable.
func Paths(names string, getenv func(string) string, homes ...string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		first, rest, _ := strings.Cut(name, "/")
		var bases []string
		switch first {
		case "":
			bases = []string{"/"}
		case "~":
			bases = homes
		case "$CONFIG":
			bases = []string{getenv("XDG_CONFIG_HOME")}
			for _, home := range homes {
				bases = append(bases, filepath.Join(home, ".config"), filepath.Join(home, "Library", "Application Support"))
			}
		default:
			bases = []string{getenv(first[1:])}
		}
		for _, base := range bases {
			if filepath.IsAbs(base) {
				paths = append(paths, filepath.Join(base, rest))
			}
		}
	}
	return paths
}
