package shell

import (
	"os"
	"path/filepath"
	"strings"
)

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
