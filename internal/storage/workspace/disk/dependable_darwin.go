package disk

import "golang.org/x/sys/unix"

// Dependable reports whether path is on a file system known to move a folder's times whenever its
// names change, and to be written by this kernel alone.
func Dependable(path string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(path, &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
