package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// FindProject returns the project that a folder belongs to, with links resolved: the nearest folder
// at or above it that holds .git or .goalpost, else the folder itself. The search stops below the
// user's home, where either may exist for other reasons, and below a shared folder such as /tmp,
// where anyone may put them.
func FindProject(dir string, getenv func(string) string) (string, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return "", fmt.Errorf("the project folder cannot be opened: %w", err)
	}
	user, _ := filepath.EvalSymlinks(UserHome(getenv))
	home, _ := Home(getenv)
	home, _ = filepath.EvalSymlinks(home)
	for at := start; at != user && at != filepath.Dir(at) && !isShared(at); at = filepath.Dir(at) {
		for _, marker := range []string{filepath.Join(at, ".git"), filepath.Join(at, ".goalpost")} {
			if _, err := os.Lstat(marker); err == nil && marker != home {
				return at, nil
			}
		}
	}
	return start, nil
}

func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&os.ModeSticky != 0
}
