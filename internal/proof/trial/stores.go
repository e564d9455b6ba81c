package trial

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
)

// A store is the folder in which a tool keeps each project's virtual environment, under a name made
// from the project's path. At another path the tool would find none, so a copy gets a store of its own.
type store struct {
	// name is that of the copy's store, and variable leads the tool there.
	name, variable string
	// manifest is the file that marks a project's folder.
	manifest string
	// place returns the user's store.
	place func(system platform.System, env variables, root string) string
	// label returns the part of an environment's name that stands for a project's folder.
	label func(dir string) string
}

var stores = []store{
	{"poetry", "POETRY_VIRTUALENVS_PATH", "pyproject.toml", poetryStore, poetryLabel},
	{"pipenv", "WORKON_HOME", "Pipfile", pipenvStore, pipenvLabel},
}

// poetryChoices is the file in Poetry's store that says which Python each project uses.
const poetryChoices = "envs.toml"

func pathHash(path string) string {
	sum := sha256.Sum256([]byte(path))
	return base64.URLEncoding.EncodeToString(sum[:6])
}

func poetryLabel(dir string) string {
	if platform.Current == platform.Windows {
		dir = strings.ToLower(dir)
	}
	return "-" + pathHash(dir)
}

// poetryStore looks where Poetry does.
func poetryStore(system platform.System, env variables, root string) string {
	home := env.get("HOME")
	caches, configs := cmp.Or(env.get("XDG_CACHE_HOME"), home+"/.cache"), cmp.Or(env.get("XDG_CONFIG_HOME"), home+"/.config")
	caches += "/pypoetry"
	switch system {
	case platform.MacOS:
		caches, configs = home+"/Library/Caches/pypoetry", home+"/Library/Application Support"
	case platform.Windows:
		caches, configs = env.get("LOCALAPPDATA")+"/pypoetry/Cache", env.get("APPDATA")
	}
	var settings struct {
		CacheDir    string `toml:"cache-dir"`
		Virtualenvs struct{ Path string }
	}
	for _, file := range []string{cmp.Or(env.get("POETRY_CONFIG_DIR"), configs+"/pypoetry") + "/config.toml", root + "/poetry.toml"} {
		_ = toml.Unmarshal([]byte(readSmall(shell.Resolve(file))), &settings) // Poetry will say what is wrong with it
	}
	place := cmp.Or(env.get("POETRY_VIRTUALENVS_PATH"), settings.Virtualenvs.Path, "{cache-dir}/virtualenvs")
	cache := cmp.Or(env.get("POETRY_CACHE_DIR"), settings.CacheDir, caches)
	return shell.Absolute(strings.Replace(place, "{cache-dir}", cache, 1), root, home)
}

func pipenvStore(system platform.System, env variables, root string) string {
	usual := cmp.Or(env.get("XDG_DATA_HOME"), "~/.local/share") + "/virtualenvs"
	if system == platform.Windows {
		usual = "~/.virtualenvs"
	}
	return shell.Absolute(cmp.Or(env.get("WORKON_HOME"), usual), root, env.get("HOME"))
}

var unfitForPipenv = lazy.Regexp("[ &$`!*@\"()\\[\\]\\\\\r\n\t]")

func pipenvLabel(dir string) string {
	name := []rune(unfitForPipenv().ReplaceAllString(filepath.Base(dir), "_"))
	return string(name[:min(len(name), 42)]) + "-" + pathHash(filepath.Join(dir, "Pipfile"))
}

// ownStores returns the copy's stores, and leads tools and paths to them. projects lists the folders
// that hold a manifest, and clone returns the node for one environment, or nil.
func (p *plan) ownStores(projects func(manifest string) []string, clone func(path, copied string) *node) (nodes []*node) {
	for _, s := range stores {
		place := s.place(platform.Current, p.env, p.root)
		kept := listed(place, "")
		if len(kept) == 0 {
			continue
		}
		n, own := folder(s.name), filepath.Join(p.slot.copy(), s.name)
		choices, used := readSmall(filepath.Join(place, poetryChoices)), false
		for _, dir := range projects(s.manifest) {
			rename := strings.NewReplacer(s.label(dir), s.label(p.moves.apply(dir))).Replace
			choices = rename(choices)
			for _, path := range kept {
				name := rename(filepath.Base(path))
				if name == filepath.Base(path) {
					continue
				}
				used, p.moves = true, slices.Insert(p.moves, 0, move{path, filepath.Join(own, name)})
				if readSmall(filepath.Join(dir, ".venv")) != "" { // Pipenv notes the path there, and git may hold that file
					p.pythons = append(p.pythons, path)
				}
				if cloned := clone(path, filepath.Join(own, name)); cloned != nil {
					cloned.Name = name
					n.put(cloned)
				}
			}
		}
		if !used {
			continue
		}
		if choices != "" {
			n.put(textFile(poetryChoices, choices))
		}
		nodes, p.variables = append(nodes, n), append(p.variables, s.variable+"="+own)
	}
	return nodes
}

// holding returns the folders that hold a file of this name, in the tree whose top is dir.
func (n *node) holding(dir, name string) (dirs []string) {
	for _, entry := range n.Entries {
		if entry.Name == name {
			dirs = append(dirs, dir)
		} else if entry.isFolder() && !entry.ignored {
			dirs = append(dirs, entry.holding(filepath.Join(dir, entry.Name), name)...)
		}
	}
	return dirs
}

// holding is the same for the first tree, on the disk.
func (t Twin) holding(name string) (dirs []string) {
	_ = fs.WalkDir(os.DirFS(t.From), ".", func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil: // what cannot be listed cannot be worked in
		case entry.Name() == name:
			dirs = append(dirs, filepath.Join(t.From, filepath.Dir(path)))
		case entry.IsDir() && slices.Contains([]string{gitName, nodeModules, sitePackages, "target"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return dirs
}
