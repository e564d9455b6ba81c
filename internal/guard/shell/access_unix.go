//go:build unix

package shell

import "golang.org/x/sys/unix"

func mayWriteIn(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }
