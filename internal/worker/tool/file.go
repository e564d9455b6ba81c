package tool

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/disk"
)

// maxFileSize is the largest file that the file tools open.
const maxFileSize = 32 << 20

// replacing keeps workers that write the same file from sharing its temporary one.
var replacing sync.Mutex

// absolute resolves a path as a model writes it: relative to the project, or starting with ~ or
// with one of the turn's variables, such as $GOALPOST_GOAL_DIR.
func (in invocation) absolute(path string) string { return in.absoluteFrom(in.Root, path) }

func (in invocation) absoluteFrom(folder, path string) string {
	first, rest, _ := strings.Cut(path, "/")
	for _, pair := range in.Env {
		if name, value, _ := strings.Cut(pair, "="); first == "$"+name && filepath.IsAbs(value) {
			return filepath.Join(value, rest)
		}
	}
	home, _ := os.UserHomeDir() // With none, ~ is a name like any other.
	return filepath.Clean(shell.Absolute(path, folder, home))
}

// display returns an absolute path relative to the project if it lies inside.
func (b *Box) display(path string) string {
	if relative, err := filepath.Rel(b.Root, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}

// fileStep is a step on one file or folder. Its run gets the absolute path that was authorized.
func (in invocation) fileStep(path string, changes bool, run func(ctx context.Context, path string) (Result, error)) (step, error) {
	if path == "" {
		return step{}, errors.New("the path is empty")
	}
	absolute := in.absolute(path)
	name := in.display(absolute)
	return step{
		title: name, file: name, paths: []string{name}, requests: []permit.Request{{Path: name}}, changes: changes,
		run: func(ctx context.Context) (Result, error) {
			result, err := run(ctx, absolute)
			if errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("%s does not exist. Find the right path with search, or create the file with write", name)
			}
			return result, err
		},
	}, nil
}

// load reads a regular file. Opening anything else, such as a pipe, could block for ever.
func load(path string) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, nil, fmt.Errorf("%s is larger than %d MB; use bash for it", path, maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	return data, info, err
}

// replaceFile gives a file new contents in one step, so that a kill or a full disk leaves the old
// ones whole. Links to it, its mode and its owner stay. old is nil for a new file.
func replaceFile(path string, data []byte, old fs.FileInfo) error {
	if err := checkWritable(path, old); err != nil {
		return err
	}
	path = shell.Resolve(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	replacing.Lock()
	defer replacing.Unlock()
	RemoveDraft(path)
	temporary := draftOf(path)
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && old != nil {
		disk.CopyOwner(old, file.Chown)
		err = file.Chmod(old.Mode())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s is unchanged: %w", path, err), os.Remove(temporary))
	}
	return nil
}

func checkWritable(path string, old fs.FileInfo) error {
	if old != nil && old.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only. If it is meant to be changed, change its mode first", path)
	}
	return nil
}

// draftOf returns the name under which a file is written before it takes its place.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".goalpost-%08x.tmp", crc32.ChecksumIEEE([]byte(filepath.Base(path)))))
}

// RemoveDraft clears away what a killed write of a file may have left beside it.
func RemoveDraft(path string) { _ = os.Remove(draftOf(shell.Resolve(path))) }
