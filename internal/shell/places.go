package shell

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// credentialPlaces are relative to the user's home folder. Files that mix tokens with settings
// that builds need, such as .npmrc and .m2/settings.xml, are not here.
var credentialPlaces = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".password-store", ".netrc",
	".git-credentials", ".pypirc", ".pgpass", ".vault-token", ".gem/credentials",
	".cargo/credentials", ".cargo/credentials.toml", ".terraform.d/credentials.tfrc.json",
	".config/gcloud", ".config/gh", ".config/glab-cli", ".config/git/credentials", ".config/op",
	".config/doctl", ".config/rclone", ".config/sops", ".config/github-copilot", ".config/anthropic",
	".local/share/keyrings", ".local/share/opencode", ".goalpost", ".claude", ".claude.json", ".codex",
	".gemini", ".mozilla", ".config/google-chrome", ".config/chromium", "Library/Keychains",
	"Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
	// People export their keys in these, and paste them into the history.
	".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish",
	".bash_history", ".zsh_history", ".env",
}

// accountHome is the home folder in the system's record of the user, or "".
var accountHome = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil && exists(account.HomeDir) {
		return account.HomeDir
	}
	return ""
})

// UserHomes lists the user's home folders, resolved: the account's, which Java and ssh use whatever
// HOME says, then this process's, then the given one. The last is the one that ~ stands for.
func UserHomes(given string) (homes []string) {
	own, _ := os.UserHomeDir()
	for _, home := range []string{accountHome(), own, given} {
		if filepath.IsAbs(home) {
			homes = append(homes, Resolve(home))
		}
	}
	return slices.Compact(homes)
}

// CredentialPlaces lists the folders and files under a user's home folders that no sandboxed
// command may read, resolved. They need not exist. One that is a link into the project at root, as
// with a repository of dot files, is the project's own.
func CredentialPlaces(userHomes []string, root string) []string {
	var places []string
	for _, userHome := range userHomes {
		for _, name := range credentialPlaces {
			path := filepath.Join(userHome, name)
			if exists(path) {
				path = Resolve(path)
			}
			if !Within(path, root) || Within(userHome, root) {
				places = append(places, path)
			}
		}
	}
	return places
}

// TemporaryFolders lists the system's temporary folders, resolved.
func TemporaryFolders() []string {
	if runtime.GOOS == "windows" {
		return []string{Resolve(os.TempDir())}
	}
	return []string{Resolve(os.TempDir()), Resolve("/tmp"), Resolve("/var/tmp")}
}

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

// WorktreeAround returns the worktree under home of which root is a subfolder, or "". Commands may
// read it: git needs its top, and the project may need its neighbours.
func WorktreeAround(root, home string) string {
	if home == "" {
		return ""
	}
	for dir := filepath.Dir(root); dir != home && Within(dir, home); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

// gitFolder returns the folder outside root that a commit in root writes to, or "". There is one
// when root is a linked worktree, a submodule or a subfolder of a repository.
func gitFolder(root, userHome string) string {
	dir := root
	for !exists(filepath.Join(dir, ".git")) {
		parent := filepath.Dir(dir)
		if parent == dir || parent == userHome {
			return ""
		}
		dir = parent
	}
	dotGit := filepath.Join(dir, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		return dotGit
	}
	// A command can rewrite the .git file, so what it names counts only if that agrees.
	target := readPathFile(dotGit, "gitdir:")
	if target == "" {
		return ""
	}
	common := filepath.Dir(filepath.Dir(target))
	if readPathFile(filepath.Join(target, "gitdir"), "") == dotGit && exists(filepath.Join(common, "objects")) {
		return common
	}
	if outer, _, ok := strings.Cut(target, filepath.FromSlash("/.git/")); ok && Within(dir, outer) {
		return target
	}
	return ""
}

// readPathFile returns the resolved path that one of git's one-line files holds, or "".
func readPathFile(file, prefix string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	return Resolve(Absolute(path, filepath.Dir(file), ""))
}
