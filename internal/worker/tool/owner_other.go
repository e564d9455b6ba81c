//go:build !unix

package tool

import (
	"io/fs"
	"os"
)

// keepOwner does nothing where a new file takes its access rules from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
