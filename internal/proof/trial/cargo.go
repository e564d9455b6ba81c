package trial

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"goalpost/internal/guard/shell"
)

// cargoTarget returns the node that stands in for Cargo's target folder, if that is outside the
// project, or else nil. Cargo trusts times alone, so the project's builds would use a trial's.
func (p *plan) cargoTarget() *node {
	named := p.namedCargoTarget()
	if named == "" {
		return nil
	}
	path, copied := shell.Resolve(named), filepath.Join(p.slot.copy(), cargoFolder)
	if shell.Within(path, p.root) {
		if !p.mounted && named != filepath.Join(p.root, "target") {
			p.variables = append(p.variables, "CARGO_TARGET_DIR="+path) // the setting may spell out the project's path
		}
		return nil
	}
	n := folder(cargoFolder)
	switch {
	case !isCacheFolder(path) || shell.Within(copied, path) || shell.Within(p.root, path):
		// It is new, or is something else that a setting points at.
		p.view.Writable = append(p.view.Writable, copied)
	case p.mounted:
		p.overlay(path, copied)
		p.view.Writable = append(p.view.Writable, path)
		return n
	default:
		p.moves = slices.Insert(p.moves, 0, move{path, copied})
		n = cmp.Or(p.environment(path, copied), n)
		n.Name = cargoFolder
	}
	p.variables = append(p.variables, "CARGO_TARGET_DIR="+copied)
	return n
}

// namedCargoTarget looks where Cargo does. It returns "" if the project has no use for Cargo.
func (p *plan) namedCargoTarget() string {
	if named := cmp.Or(p.env.get("CARGO_TARGET_DIR"), p.env.get("CARGO_BUILD_TARGET_DIR")); named != "" {
		return shell.Absolute(named, p.root, "")
	}
	if !exists(filepath.Join(p.root, "Cargo.toml")) {
		return ""
	}
	var settings []string
	workspace := p.root
	for dir := p.root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		settings = append(settings, filepath.Join(dir, ".cargo"))
		if workspace == p.root && dir != p.root && isWorkspace(dir) && !isWorkspace(p.root) {
			workspace = dir
		}
	}
	for _, dir := range append(settings, cmp.Or(p.env.get("CARGO_HOME"), filepath.Join(p.env.get("HOME"), ".cargo"))) {
		var config struct {
			Build struct {
				TargetDir string `toml:"target-dir"`
			}
		}
		text := cmp.Or(readSmall(filepath.Join(dir, "config")), readSmall(shell.Resolve(filepath.Join(dir, "config.toml"))))
		if toml.Unmarshal([]byte(text), &config) == nil && config.Build.TargetDir != "" {
			return shell.Absolute(config.Build.TargetDir, filepath.Dir(dir), "")
		}
	}
	return filepath.Join(workspace, "target")
}

func isWorkspace(dir string) bool {
	return strings.Contains(readSmall(filepath.Join(dir, "Cargo.toml")), "[workspace")
}

// forgetUnitsThatKnowTheirPlace makes Cargo build again what has a path compiled in that has moved.
// A test would otherwise run the project's own program, by CARGO_BIN_EXE. dir is n's original.
func (p *plan) forgetUnitsThatKnowTheirPlace(dir string, n *node) {
	prints, deps := n.find(".fingerprint"), n.find("deps")
	if prints == nil || deps == nil {
		for _, entry := range n.Entries {
			if entry.isFolder() {
				p.forgetUnitsThatKnowTheirPlace(filepath.Join(dir, entry.Name), entry)
			}
		}
		return
	}
	hashOf := func(name string) string { return name[strings.LastIndexByte(name, '-')+1:] }
	placed := map[string]bool{}
	for _, entry := range deps.Entries {
		if unit, ok := strings.CutSuffix(entry.Name, ".d"); ok {
			text := readSmall(filepath.Join(dir, "deps", entry.Name))
			if !entry.ID.IsZero() {
				stored, _ := p.read(entry.ID) // a failure shows when the file is written
				text = string(stored)
			}
			_, used, _ := strings.Cut(text, "# env-dep:")
			// What build scripts have generated is included while compiling, so its place does not matter.
			for line := range strings.Lines(used) {
				placed[hashOf(unit)] = placed[hashOf(unit)] || !strings.Contains(line, "OUT_DIR=") && p.moves.apply(line) != line
			}
		}
	}
	prints.Entries = slices.DeleteFunc(prints.Entries, func(entry *node) bool { return placed[hashOf(entry.Name)] })
}
