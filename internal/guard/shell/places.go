package shell

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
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
	"AppData/Roaming/gcloud", "AppData/Roaming/GitHub CLI", "AppData/Roaming/gnupg", "AppData/Roaming/Mozilla", "_netrc",
	"AppData/Roaming/Microsoft/Credentials", "AppData/Local/Microsoft/Credentials", "AppData/Local/Google/Chrome",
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

// Places are the folders that both the sandbox and the permission rules go by, resolved. One that is not there is "".
type Places struct {
	// Root is the project's folder and Home is GOALPOST_HOME. Worktree is the one under Home of which
	// Root is a subfolder. Commands may read it: git needs its top, and the project may need its neighbours.
	Root, Home, Worktree string
	// UserHome is what ~ stands for. UserHomes also has the account's, which Java and ssh use whatever HOME says.
	UserHome  string
	UserHomes []string
	// Credentials are the folders and files that no sandboxed command may read. They need not exist.
	Credentials []string
	// Writable are the further places that the user has opened.
	Writable []string
}

// FindPlaces takes paths as Options has them. userHome defaults to this process's, then the account's.
func FindPlaces(root, home, userHome string, writable []string) (p Places) {
	own, _ := os.UserHomeDir()
	for _, dir := range []string{accountHome(), own, userHome} {
		if filepath.IsAbs(dir) {
			p.UserHome = Resolve(dir)
			p.UserHomes = slices.Compact(append(p.UserHomes, p.UserHome))
		}
	}
	if root != "" {
		p.Root = Resolve(root)
	}
	if home != "" {
		p.Home = Resolve(home)
	}
	for dir := filepath.Dir(p.Root); p.Worktree == "" && dir != p.Home && Within(dir, p.Home); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			p.Worktree = dir
		}
	}
	for _, dir := range p.UserHomes {
		for _, name := range credentialPlaces {
			path := filepath.Join(dir, name)
			if exists(path) {
				path = Resolve(path)
			}
			// One that is a link into the project, as with a repository of dot files, is the project's own.
			if !Within(path, p.Root) || Within(dir, p.Root) {
				p.Credentials = append(p.Credentials, path)
			}
		}
	}
	for _, path := range writable {
		p.Writable = append(p.Writable, Resolve(Absolute(path, p.Root, p.UserHome)))
	}
	return p
}

// TemporaryFolders lists the system's temporary folders, resolved.
func TemporaryFolders() []string {
	if runtime.GOOS == "windows" {
		return []string{Resolve(os.TempDir())}
	}
	return []string{Resolve(os.TempDir()), Resolve("/tmp"), Resolve("/var/tmp")}
}
