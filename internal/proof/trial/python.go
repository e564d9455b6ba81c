package trial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
)

const (
	sitePackages = "site-packages"
	venvFile     = "pyvenv.cfg"
)

var (
	// programFolder finds the folders of the programs that a script names in full.
	programFolder = lazy.Regexp(`[^\s"'=:;&|()]*/(?:bin|Scripts)/`)
	// mapping finds a module and its place in the finders of setuptools and of editables.
	mapping = lazy.Regexp(`'([\w.]+)'[:,] '([^']+)'`)
)

// pythonPath returns the variables, if any are needed, that put the copy before the project for
// the editable installs of Pythons outside it. Those in the project are redirected as they are cloned.
func (p *plan) pythonPath(env variables, script string) []string {
	home := env.get("HOME")
	prefixes := []string{env.get("VIRTUAL_ENV"), env.get("CONDA_PREFIX"), env.get("UV_PROJECT_ENVIRONMENT"), filepath.Join(home, ".local")}
	for _, dir := range slices.Concat(filepath.SplitList(env.get("PATH")), programFolder().FindAllString(script, -1)) {
		dir = filepath.Clean(shell.Absolute(strings.Replace(dir, "$HOME/", "~/", 1), p.root, home))
		if prefixes = append(prefixes, filepath.Dir(dir)); filepath.Base(dir) == "shims" { // pyenv's
			prefixes = append(prefixes, listed(filepath.Join(filepath.Dir(dir), "versions"), "")...)
		}
	}
	prefixes = append(prefixes, p.pythons...)
	slices.Sort(prefixes)
	var found []string
	for _, prefix := range slices.Compact(prefixes) {
		if !filepath.IsAbs(prefix) || shell.Within(shell.Resolve(prefix), p.root) || shell.Within(prefix, p.copied) {
			continue
		}
		for _, lib := range append(listed(filepath.Join(prefix, "lib"), "python"), filepath.Join(prefix, "Lib")) {
			files := append(listed(filepath.Join(lib, sitePackages), ""), listed(filepath.Join(lib, "dist-packages"), "")...)
			for _, file := range files {
				found = append(found, p.editablePlaces(file)...)
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	found = slices.Concat(filepath.SplitList(env.get("PYTHONPATH")), slices.Compact(found))
	added := []string{"PYTHONPATH=" + strings.Join(found, string(filepath.ListSeparator))}
	// uv would install the copy into the user's environment.
	if shared := env.get("UV_PROJECT_ENVIRONMENT"); filepath.IsAbs(shared) && p.moves.apply(shared) == shared {
		added = append(added, "UV_NO_SYNC=1")
	}
	return added
}

// editablePlaces returns the folders from which a file of site-packages imports the project.
func (p *plan) editablePlaces(file string) (places []string) {
	name := filepath.Base(file)
	add := func(place string) {
		if p.moves.apply(place) != place {
			places = append(places, place)
		}
	}
	switch {
	case strings.HasSuffix(name, ".pth"):
		for line := range strings.Lines(readSmall(file)) {
			if line = strings.TrimSpace(line); filepath.IsAbs(line) {
				add(line)
			}
		}
	case strings.HasSuffix(name, ".py") && isFinder(name):
		for _, match := range mapping().FindAllStringSubmatch(readSmall(file), -1) {
			place := filepath.ToSlash(strings.ReplaceAll(match[2], `\\`, `\`))
			place = strings.TrimSuffix(strings.TrimSuffix(place, ".py"), "/__init__")
			if above, ok := strings.CutSuffix(place, "/"+strings.ReplaceAll(match[1], ".", "/")); ok {
				add(filepath.FromSlash(above))
			} else {
				places = append(places, p.underItsName(match[1], filepath.FromSlash(place))...)
			}
		}
	}
	return places
}

// isFinder reports whether a file is the module, or the bytecode, that finds an editable install.
func isFinder(name string) bool {
	return strings.HasPrefix(name, "__editable__") || strings.HasPrefix(name, "_editable_impl_")
}

// underItsName returns a folder in which a package whose own has another name can be imported.
func (p *plan) underItsName(module, place string) []string {
	dir, moved := filepath.Join(p.slot.copy(), "python"), p.moves.apply(place)
	if moved == place || strings.Contains(module, ".") {
		return nil
	}
	// Without the link the import fails, as the project is unreadable. An earlier command may have made dir.
	if top, err := os.OpenRoot(p.slot.copy()); err == nil {
		defer top.Close()
		_ = top.Mkdir(filepath.Base(dir), 0o755)
		_ = top.Symlink(moved, filepath.Join(filepath.Base(dir), module))
	}
	return []string{dir}
}

// listed returns the paths in a folder whose names start with a prefix.
func listed(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // most do not exist
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
