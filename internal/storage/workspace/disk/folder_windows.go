package disk

import (
	"io/fs"
	"os"
	"path/filepath"

	"goalpost/internal/storage/workspace/objects"
)

// A Folder is a folder being read.
type Folder struct{ path string }

// OpenFolder opens the folder at an absolute path.
func OpenFolder(path string) (Folder, error) { return Folder{path}, nil }

// Folder opens a subfolder.
func (f Folder) Folder(name string) (Folder, error) { return OpenFolder(filepath.Join(f.path, name)) }

// Close releases the folder.
func (Folder) Close() {}

// Names lists the folder in no order.
func (f Folder) Names() ([]string, error) {
	dir, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// Stat describes a name in the folder.
func (f Folder) Stat(name string) (Info, error) { return infoOf(os.Lstat(filepath.Join(f.path, name))) }

func stat(path string) (Info, error) { return infoOf(os.Stat(path)) }

func infoOf(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	var mode objects.Mode
	switch info.Mode().Type() {
	case 0:
		mode = objects.File | objects.Mode(info.Mode().Perm()&0o644)
	case fs.ModeDir:
		mode = objects.Folder | 0o755
	case fs.ModeSymlink:
		mode = objects.Symlink
	}
	modified := info.ModTime().UnixNano()
	return newInfo(mode, info.Size(), modified, modified, 0), nil
}

// Open opens a regular file and describes it.
func (f Folder) Open(name string) (*os.File, Info, error) {
	file, err := os.Open(filepath.Join(f.path, name))
	if err != nil {
		return nil, Info{}, err
	}
	info, err := infoOf(file.Stat())
	if err != nil {
		_ = file.Close()
		return nil, Info{}, err
	}
	return file, info, nil
}

// Readlink returns where a link points.
func (f Folder) Readlink(name string) (string, error) {
	return os.Readlink(filepath.Join(f.path, name))
}

// CopyOwner does nothing: a new file takes its access rules from its folder.
func CopyOwner(fs.FileInfo, func(uid, gid int) error) {}

// Dependable is false: a folder's time does not always move when its names change.
func Dependable(string) bool { return false }

// Linked is always false here, where no command's writes are known in any case.
func Linked(string) bool { return false }
