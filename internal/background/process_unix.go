//go:build unix

package background

import (
	"os"
	"strconv"
	"syscall"
)

// withholdOpenFiles keeps the descriptors that this process inherited from its children. Whoever
// reads the other end of such a pipe would wait for the whole run.
func withholdOpenFiles() {
	entries, _ := os.ReadDir("/dev/fd") // without it they cannot be listed
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
