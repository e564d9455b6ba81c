//go:build unix

package trial

import "syscall"

// plainOnly keeps an open from following a link, or waiting for a pipe, that has taken a file's place.
const plainOnly = syscall.O_NOFOLLOW | syscall.O_NONBLOCK
