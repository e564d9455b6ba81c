//go:build !darwin

package trial

import (
	"os"

	"goalpost/internal/storage/workspace/objects"
)

func cloneFile(path string, mode objects.Mode, from *os.File) error {
	return writeNew(path, mode, from)
}
