package trial

import (
	"os"

	"golang.org/x/sys/unix"

	"goalpost/internal/storage/workspace/objects"
)

// cloneFile shares the file's blocks, if the disk can.
func cloneFile(path string, mode objects.Mode, from *os.File) error {
	if unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, path, 0) == nil {
		return nil
	}
	return writeNew(path, mode, from)
}
