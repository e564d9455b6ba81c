package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// cache is where a package manager keeps what it downloads and builds.
type cache struct {
	// variable, if it is set, replaces base, which is relative to the user's home folder.
	variable, base string
	// parts are the places under base to open. Where there are some, the rest holds programs or
	// settings that would later run outside the sandbox. Those that start with a dot are files.
	parts string
	// tools are the programs, on PATH or in the project, that make the cache worth creating.
	tools string
}

var caches = []cache{
	{"", ".cache", "", "sh"},
	{"", "Library/Caches", "", "sandbox-exec"},
	{"GOPATH", "go", "pkg", "go"},
	{"CARGO_HOME", ".cargo", "registry git .package-cache .package-cache-mutate .global-cache", "cargo"},
	{"", ".npm", "", "npm"},
	{"", ".yarn", "berry", "yarn"},
	{"PNPM_HOME", ".local/share/pnpm", "store", "pnpm"},
	{"", "Library/pnpm", "store", ""},
	{"", ".local/state/pnpm", "", "pnpm"},
	{"BUN_INSTALL", ".bun", "install/cache", "bun"},
	{"", ".local/share/uv", "python", "uv"},
	{"", ".local/share/virtualenv", "", "virtualenv"},
	{"", ".local/share/virtualenvs", "", "pipenv"},
	{"", ".m2", "repository wrapper", "mvn mvnw"},
	{"GRADLE_USER_HOME", ".gradle", "", "gradle gradlew"},
	{"", ".ivy2", "", "sbt"},
	{"", ".sbt", "boot", "sbt"},
	{"", ".nuget", "packages", "dotnet"},
	{"", ".bundle", "cache", "bundle"},
	{"", ".composer", "cache", "composer"},
	{"", ".hex", "packages", "mix"},
	{"", ".pub-cache", "", "dart"},
	{"", ".ccache", "", ""},
}

// javaBases are also used in the account's home folder.
var javaBases = []string{".m2", ".gradle", ".ivy2", ".sbt"}

// cacheVariables each name a folder that is a cache as a whole.
var cacheVariables = []string{
	"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "GOTMPDIR", "GOLANGCI_LINT_CACHE", "CARGO_TARGET_DIR",
	"SCCACHE_DIR", "CCACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE", "npm_config_store_dir",
	"YARN_CACHE_FOLDER", "YARN_GLOBAL_FOLDER", "COREPACK_HOME", "BUN_INSTALL_CACHE_DIR", "DENO_DIR",
	"PLAYWRIGHT_BROWSERS_PATH", "PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR",
	"PYTHONPYCACHEPREFIX", "PRE_COMMIT_HOME", "NUGET_PACKAGES", "COMPOSER_CACHE_DIR", "PUB_CACHE",
}

// CachePlaces lists where the package caches are when no variable moves them.
func CachePlaces(userHome string) []string {
	var places []string
	for _, cache := range caches {
		for part := range strings.SplitSeq(cache.parts, " ") {
			places = append(places, filepath.Join(userHome, cache.base, part))
		}
	}
	return places
}

// packageCaches lists the caches. The sandbox can open only what exists, so it creates the
// folders of the tools that are installed.
func packageCaches(root, userHome string, getenv func(string) string) []string {
	var places []string
	searched := append(filepath.SplitList(getenv("PATH")), root)
	installed := func(tool string) bool {
		return slices.ContainsFunc(searched, func(dir string) bool { return exists(filepath.Join(dir, tool)) })
	}
	add := func(path string, wanted func() bool) {
		if !filepath.IsAbs(path) {
			return
		}
		if !exists(path) && wanted() {
			_ = os.MkdirAll(path, 0o755) // the tool will report it, if it needs the folder
		}
		places = append(places, filepath.Clean(path))
	}
	for _, cache := range caches {
		bases := []string{filepath.Join(userHome, cache.base)}
		if named := filepath.SplitList(getenv(cache.variable)); cache.variable != "" && len(named) > 0 {
			bases = named[:1]
		} else if slices.Contains(javaBases, cache.base) {
			bases = append(bases, filepath.Join(accountHome(), cache.base))
		}
		for _, base := range bases {
			for part := range strings.SplitSeq(cache.parts, " ") {
				add(filepath.Join(base, part), func() bool {
					return !strings.HasPrefix(part, ".") && slices.ContainsFunc(strings.Fields(cache.tools), installed)
				})
			}
		}
	}
	for _, variable := range cacheVariables {
		add(getenv(variable), func() bool { return true })
	}
	return places
}

// standIns returns the variables that move caches into the scratch folder because they cannot be
// used where they are, as in a read-only home. Go, npm and Cargo do not work without theirs.
func standIns(userHome, scratch string, getenv func(string) string) (env []string) {
	// What has been downloaded is of use even if it is read-only, so those places need only exist.
	for _, cache := range []struct {
		variables, place string
		usable           func(string) bool
	}{
		{"XDG_CACHE_HOME", ".cache", exists},
		{"GOCACHE XDG_CACHE_HOME", ".cache/go-build", canWrite},
		{"GOPATH", "go/pkg", exists},
		{"npm_config_cache NPM_CONFIG_CACHE", ".npm", canWrite},
		{"CARGO_HOME", ".cargo", exists},
	} {
		variables, place := strings.Fields(cache.variables), filepath.Join(userHome, cache.place)
		moved := slices.ContainsFunc(variables, func(name string) bool { return getenv(name) != "" })
		if !moved && !cache.usable(place) && !canWrite(place) {
			env = append(env, variables[0]+"="+filepath.Join(scratch, variables[0]))
		}
	}
	return env
}

// canWrite reports whether a folder can be written to or, if it does not exist, made.
func canWrite(dir string) bool {
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return mayWriteIn(dir)
}
