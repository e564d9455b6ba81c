package testside

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

func inDependency(name string) bool {
	return mentions(name, []string{"node_modules/", "site-packages/", "__pycache__/", ".pytest_cache/"})
}

// environments returns a test for paths among installed dependencies and their caches.
func environments(changes []protocol.FileChange) func(string) bool {
	var venvs []string
	for _, change := range changes {
		if dir, name := path.Split(change.Path); name == "pyvenv.cfg" && dir != "" {
			venvs = append(venvs, dir)
		}
	}
	return func(name string) bool {
		return inDependency(name) && !inDataFolder(name) || slices.ContainsFunc(venvs, func(dir string) bool {
			return strings.HasPrefix(name, dir)
		})
	}
}

var listsDependencies = lazy.Match(`(^|/)(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|` +
	`(poetry|uv|pdm|Pipfile|Gemfile|composer)\.lock|` +
	`Pipfile|Gemfile|(requirements|constraints)[^/]*\.(txt|in)|environment\.ya?ml|pyproject\.toml|setup\.(py|cfg)|` +
	`(package|composer)\.json)$|(^|/)patches/.*\.patch$`)

// ChangesDependencies reports whether the change asks for other dependencies than the old code had,
// of a kind that is installed beside the project.
func (s *Split) ChangesDependencies() bool {
	return slices.ContainsFunc(s.Code, func(f *File) bool {
		if path.Base(f.Path) == "package.json" {
			return dependenciesOf(f.old()) != dependenciesOf(f.now())
		}
		return listsDependencies(f.Path)
	})
}

var dependencyKey = lazy.Match(`(?i)dependencies$|^(overrides|resolutions|pnpm|workspaces)$`)

// dependenciesOf returns what a package.json asks to have installed, in a form that can be compared.
func dependenciesOf(manifest string) string {
	object := decode(manifest)
	maps.DeleteFunc(object, func(key string, _ json.RawMessage) bool { return !dependencyKey(key) })
	data, _ := json.Marshal(object)
	return fmt.Sprint(strings.ReplaceAll(string(data), "null", "{}"), scriptsOf(manifest)["postinstall"])
}
