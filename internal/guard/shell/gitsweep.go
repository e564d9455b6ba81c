package shell

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// setAside ends the name of a hook that has been taken out of use.
const setAside = ".disabled.sample"

var rebaseCommand = lazy.Regexp(`(?m)^[ \t]*(?:exec|x)[ \t].*\n?`)

// end undoes what the command did that git would run. Its processes must be gone.
func (v *gitVisit) end() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, path := range v.placeholders {
		if info, err := os.Lstat(path); err == nil && info.Size() == 0 {
			_ = v.remove(path) // an empty file does no harm
		}
	}
	for _, dir := range v.imported {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && v.topOf(path) == path {
				v.doubted[path], v.held[path] = true, cmp.Or(v.held[path], &heldRepository{})
				v.hold(path)
			}
			return nil
		})
	}
	for top, before := range v.holds {
		if Resolve(filepath.Dir(top)) == filepath.Dir(top) {
			v.restoreRecords(top, v.records[top])
			v.sweep(top, before.gitState)
		}
		if before.holders--; before.holders == 0 && v.held[top] == before {
			delete(v.held, top)
		}
	}
}

func (v *gitVisit) sweep(top string, before gitState) {
	now := readGitState(top)
	failed := func(path string, err error) {
		if err != nil {
			v.note(fmt.Sprintf("The sandbox could not undo the change to %s, which git may run: %v", v.show(path), err))
		}
	}
	for name, file := range now.files {
		folder, rest, _ := now.folderOf(name)
		old, existed := before.files[name]
		// A change to a folder that was guarded all along is the user's.
		guarded := slices.Contains(before.folders, folder) && !v.doubted[top] && rest != rebasePlan && file.mode.IsRegular()
		if guarded || existed && file.same(old) {
			continue
		}
		path := filepath.Join(top, name)
		switch regular := file.mode.IsRegular() && old.mode.IsRegular(); {
		case regular && slices.Contains(configFiles, rest):
			failed(path, v.putHarmless(filepath.Join(top, folder), path, old, file.data))
		case regular && rest == rebasePlan:
			failed(path, v.putPlan(path, old, file))
		case regular && rest == commonFolder && folder != "." && v.isGitFolder(readPathFile(path, "")),
			regular && name == "." && (!existed || !slices.Contains(v.own, top)) && v.isGitFolder(readPathFile(path, "gitdir:")):
		case !v.doubted[top] && slices.Contains(before.folders, folder) && now.isHook(name): // a link of the user's
		default:
			v.notKept(path)
			failed(path, v.takeOut(path, now.isHook(name) && file.mode.IsRegular()))
			if existed {
				failed(path, v.put(path, old))
			}
		}
	}
	for name, old := range before.files {
		folder, rest, known := before.folderOf(name)
		path := filepath.Join(top, name)
		stillThere := known && slices.Contains(now.folders, folder) || name == "."
		if v.doubted[top] && slices.Contains(v.own, top) && stillThere && rest != rebasePlan && !exists(path) {
			failed(path, v.put(path, old))
		}
	}
}

// isGitFolder reports whether a path is one of the folders that are swept.
func (v *gitVisit) isGitFolder(path string) bool {
	top := v.topOf(path)
	return top != "" && slices.Contains(readGitState(top).folders, filepath.Join(".", path[len(top):]))
}

func (v *gitVisit) putHarmless(folder, path string, old programFile, changed []byte) error {
	kept, undone := keepHarmless(old.data, changed, func(tree string) bool {
		tree = Resolve(Absolute(tree, folder, ""))
		return Within(tree, v.places[0]) && v.topOf(tree) == ""
	})
	if len(undone) > 0 {
		v.notKept(path, undone...)
	}
	return v.put(path, programFile{cmp.Or(old.mode, 0o644), kept})
}

// putPlan takes new commands out of a rebase that has stopped, which the user may be the one to continue.
func (v *gitVisit) putPlan(path string, old, file programFile) error {
	kept := rebaseCommand().ReplaceAllFunc(file.data, func(line []byte) []byte {
		if bytes.Contains(append([]byte("\n"), old.data...), append([]byte("\n"), line...)) && bytes.HasSuffix(line, []byte("\n")) {
			return line
		}
		return nil
	})
	if len(kept) == len(file.data) {
		return nil
	}
	v.notKept(path, "exec")
	return v.put(path, programFile{file.mode, kept})
}

// within acts on a guarded path. This process has the user's rights, so no link may lead it elsewhere.
func (v *gitVisit) within(path string, act func(root *os.Root, name string) error) error {
	place := v.placeOf(path)
	if dir := filepath.Dir(path); place == "" || place == path || Resolve(dir) != dir {
		return errors.New("a link is in the way")
	}
	root, err := os.OpenRoot(place)
	if err != nil {
		return err
	}
	defer root.Close()
	return act(root, strings.TrimPrefix(path[len(place):], string(filepath.Separator)))
}

// put replaces a file with a new one, which no command has open or under another name.
func (v *gitVisit) put(path string, file programFile) error {
	return v.within(path, func(root *os.Root, name string) error {
		draft := name + "." + rand.Text() + ".sample"
		err := root.MkdirAll(filepath.Dir(name), 0o755)
		switch {
		case err != nil:
		case file.mode.Type() == fs.ModeSymlink:
			err = root.Symlink(string(file.data), draft)
		case !file.mode.IsRegular():
			err = errors.New("its content was not kept")
		default:
			err = cmp.Or(root.WriteFile(draft, file.data, 0o600), root.Chmod(draft, file.mode.Perm()))
		}
		if err == nil {
			err = root.Rename(draft, name)
		}
		if err != nil {
			_ = root.Remove(draft) // if it was made
		}
		return err
	})
}

func (v *gitVisit) remove(path string) error { return v.takeOut(path, false) }

// takeOut keeps a hook under another name, as it may be one that the user wrote meanwhile.
func (v *gitVisit) takeOut(path string, keep bool) error {
	return v.within(path, func(root *os.Root, name string) error {
		if keep && root.Rename(name, name+setAside) == nil {
			return nil
		}
		_ = root.Chmod(filepath.Dir(name), 0o755) // Remove reports what matters
		return root.Remove(name)
	})
}
