//go:build unix

package disk

import (
	"errors"
	"io"
	"io/fs"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"goalpost/internal/storage/workspace/objects"
)

// A Folder is an open folder. Names are looked up from its descriptor, which spares the kernel the
// walk from the root and cannot be led astray by a link.
type Folder struct{ fd int }

// retry repeats a call that a signal cut short, as happens on network file systems.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// OpenFolder opens the folder at an absolute path.
func OpenFolder(path string) (Folder, error) { return Folder{unix.AT_FDCWD}.Folder(path) }

func (f Folder) open(name string, flags int) (fd int, err error) {
	err = retry(func() (err error) {
		fd, err = unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|flags, 0)
		return err
	})
	return fd, err
}

// Folder opens a subfolder.
func (f Folder) Folder(name string) (Folder, error) {
	fd, err := f.open(name, unix.O_DIRECTORY)
	return Folder{fd}, err
}

// Close releases the folder.
func (f Folder) Close() { _ = unix.Close(f.fd) }

var listings = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// Names lists the folder, once, in no order.
func (f Folder) Names() (names []string, err error) {
	buf := listings.Get().(*[16 << 10]byte)
	defer listings.Put(buf)
	for {
		var n int
		err := retry(func() (err error) {
			n, err = unix.ReadDirent(f.fd, buf[:])
			return err
		})
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

// Stat describes a name in the folder.
func (f Folder) Stat(name string) (Info, error) {
	var st unix.Stat_t
	err := retry(func() error { return unix.Fstatat(f.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return infoOf(&st), err
}

func stat(path string) (Info, error) {
	var st unix.Stat_t
	err := retry(func() error { return unix.Stat(path, &st) })
	return infoOf(&st), err
}

func infoOf(st *unix.Stat_t) Info {
	mode := objects.Mode(st.Mode)
	if t := mode.Type(); t != objects.File && t != objects.Folder && t != objects.Symlink {
		mode = 0
	}
	return newInfo(mode.Type()|mode.Perm(), st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino)
}

// A File is an open file. An os.File would take two more system calls to make.
type File struct{ fd int }

// ReadAt implements io.ReaderAt.
func (f File) ReadAt(p []byte, offset int64) (read int, err error) {
	for read < len(p) && err == nil {
		var n int
		err = retry(func() (err error) {
			n, err = unix.Pread(f.fd, p[read:], offset+int64(read))
			return err
		})
		if n == 0 && err == nil {
			err = io.EOF
		}
		read += max(n, 0)
	}
	return read, err
}

// Close releases the file.
func (f File) Close() { _ = unix.Close(f.fd) }

// Open opens a regular file and describes it. It does not wait if a pipe has taken its place.
func (f Folder) Open(name string) (File, Info, error) {
	fd, err := f.open(name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return File{}, Info{}, err
	}
	var st unix.Stat_t
	if err = unix.Fstat(fd, &st); err == nil && infoOf(&st).Mode.Type() != objects.File {
		err = fs.ErrNotExist
	}
	if err != nil {
		_ = unix.Close(fd)
		return File{}, Info{}, err
	}
	return File{fd}, infoOf(&st), nil
}

// Readlink returns where a link points.
func (f Folder) Readlink(name string) (string, error) {
	buf := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(f.fd, name, buf)
	return string(buf[:max(n, 0)]), err
}

// CopyOwner gives chown the owner of like, for a file that replaces it, and ignores a refusal. Otherwise
// a write made as root, as in a container, would take files from their user.
func CopyOwner(like fs.FileInfo, chown func(uid, gid int) error) {
	if st, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = chown(int(st.Uid), int(st.Gid))
	}
}

// Linked reports whether the file at path has more than one hard link.
func Linked(path string) bool {
	var st unix.Stat_t
	return unix.Lstat(path, &st) == nil && objects.Mode(st.Mode).Type() == objects.File && st.Nlink > 1
}
