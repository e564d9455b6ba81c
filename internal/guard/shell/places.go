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
