package shell

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"goalpost/internal/text/lazy"
)

// maxProgramBytes bounds what is remembered of one hook or file of settings.
const maxProgramBytes = 32 << 20

// The files of a git folder, beside its hooks, that make git run programs.
const (
	commonFolder = "commondir" // names the folder whose settings and hooks count
	rebasePlan   = "rebase-merge/git-rebase-todo"
)

var configFiles = []string{"config", "config.worktree"}

// namedScript finds a file of the .git in the command of a filter or an alias. Git's own are mostly in capitals.
var namedScript = lazy.Regexp(`\.git/([a-z][\w./-]*)`)

// gitState is what makes git run programs, in a .git and the git folders of the submodules and
// worktrees within it. Its paths are relative to the .git, which is "." if it is a file.
type gitState struct {
	folders []string
	// hooks are the folders of hooks, and what else in the .git the settings name.
	hooks []string
	files map[string]programFile
}

// programFile holds a file's content or a link's target.
type programFile struct {
	mode fs.FileMode
	data []byte
}

func (f programFile) same(other programFile) bool {
	return f.mode == other.mode && bytes.Equal(f.data, other.data)
}

func readGitState(top string) gitState {
	state := gitState{files: map[string]programFile{}}
	if info, err := os.Lstat(top); err == nil && info.IsDir() {
		state.addFolder(top, ".")
	} else {
		state.addFile(top, ".")
	}
	return state
}

func (s *gitState) addFolder(top, folder string) {
	s.folders = append(s.folders, folder)
	for _, name := range append([]string{commonFolder, rebasePlan}, configFiles...) {
		s.addFile(top, filepath.Join(folder, name))
	}
	s.addHooks(top, filepath.Join(top, folder, "hooks"))
	settings, _ := parseGitConfig(s.files[filepath.Join(folder, "config")].data)
	for _, setting := range settings {
		if value := strings.Trim(setting.value, `"`); setting.key == "core.hookspath" {
			s.addHooks(top, filepath.Clean(Absolute(value, filepath.Dir(top), "")))
		} else if strings.HasPrefix(setting.key, "include") {
			s.addHooks(top, filepath.Clean(Absolute(value, filepath.Join(top, folder), "")))
		} else if !harmlessKey(setting.key) {
			for _, named := range namedScript().FindAllStringSubmatch(setting.value, -1) {
				if info, err := os.Lstat(filepath.Join(top, named[1])); err == nil && !info.IsDir() && !isRecord(named[1]) {
					s.addHooks(top, filepath.Join(top, named[1]))
				}
			}
		}
	}
	for _, group := range []string{"modules", "worktrees"} {
		walk(top, filepath.Join(folder, group), func(name string, isDir bool) error {
			has := func(entry string) bool { return exists(filepath.Join(top, name, entry)) }
			if info, err := os.Lstat(filepath.Join(top, name)); err == nil && info.Mode().Type() == fs.ModeSymlink {
				s.addFile(top, name)
			} else if isDir && has("HEAD") && (has(commonFolder) || has("objects") && has("refs")) {
				s.addFolder(top, name)
				return fs.SkipDir
			}
			return nil
		})
	}
}

func (s *gitState) addHooks(top, path string) {
	if path == top || !Within(path, top) {
		return
	}
	s.hooks = append(s.hooks, path[len(top)+1:])
	walk(top, path[len(top)+1:], func(name string, isDir bool) error {
		if !isDir && !isSample(name) {
			s.addFile(top, name)
		}
		return nil
	})
}

// walk visits a place under top and all beneath it. It follows no link.
func walk(top, name string, visit func(name string, isDir bool) error) {
	_ = filepath.WalkDir(filepath.Join(top, name), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // git cannot read it either
		}
		if info, err := entry.Info(); entry.IsDir() && err == nil && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(path, info.Mode().Perm()|0o700) // or git could run what cannot be listed or removed here
		}
		return visit(path[len(top)+1:], entry.IsDir())
	})
}

func isSample(name string) bool { return strings.HasSuffix(name, ".sample") }

func (s *gitState) addFile(top, name string) {
	path := filepath.Join(top, name)
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() {
		return
	}
	file := programFile{mode: info.Mode()}
	if target, err := os.Readlink(path); err == nil {
		file.data = []byte(target)
	} else if file.data, err = readExactly(path, info); err != nil {
		file.mode |= fs.ModeIrregular
	}
	s.files[name] = file
}

// readExactly reads the plain file that info describes, and none that has been put in its place.
func readExactly(path string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() || info.Size() > maxProgramBytes {
		return nil, fs.ErrInvalid
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) || Resolve(path) != path {
		return nil, fs.ErrInvalid
	}
	return io.ReadAll(io.LimitReader(file, maxProgramBytes))
}

// folderOf returns the innermost git folder that a path lies in or is, and the rest of the path.
func (s *gitState) folderOf(name string) (folder, rest string, ok bool) {
	for _, folder := range slices.Backward(s.folders) {
		if folder == "." {
			return folder, name, true
		} else if Within(name, folder) {
			return folder, filepath.Join(".", name[len(folder):]), true
		}
	}
	return "", "", false
}

func (s *gitState) isHook(name string) bool {
	return !isSample(name) && slices.ContainsFunc(s.hooks, func(hooks string) bool { return Within(name, hooks) })
}
