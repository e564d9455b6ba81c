package suite

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"goalpost/internal/text/lazy"
)

type cargoManifest struct {
	Package   map[string]any
	Workspace *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
	}
}

func (t *tree) cargoManifest(dir string) (manifest cargoManifest) {
	_ = toml.Unmarshal([]byte(t.read(dir, "Cargo.toml")), &manifest) // Cargo will say what is wrong with it.
	return manifest
}

func cargoSuite(t *tree) (commands []string) {
	for _, dir := range t.projects("Cargo.toml") {
		if t.cargoManifest(dir).Workspace == nil && anyAround(dir, func(around string) bool {
			workspace, name := t.cargoManifest(around).Workspace, relative(around, dir)
			return workspace != nil && (!matches(workspace.Exclude, name) || slices.Contains(workspace.Members, name))
		}) {
			continue
		}
		cargo := t.launch(dir, "cargo", "cargo")
		if words := t.checkedWith("cargo"); len(words) > 1 && words[0] == "cargo" && strings.HasPrefix(words[1], "+") {
			cargo += " " + words[1]
		}
		if t.checkedWith("nextest") == nil {
			commands = append(commands, inFolder(dir, cargo+" test --workspace --no-fail-fast"))
			continue
		}
		// Such tests may need a process each. nextest leaves out those in the documentation.
		commands = append(commands, inFolder(dir, cargo+" nextest run --workspace --no-fail-fast"))
		if slices.ContainsFunc(t.below(dir, rustLibrary), func(name string) bool { return strings.Contains(t.read(dir, name), "```") }) {
			commands = append(commands, inFolder(dir, cargo+" test --workspace --no-fail-fast --doc"))
		}
	}
	return commands
}

var rustLibrary = lazy.Match(`(^|/)src/.*\.rs$`)
