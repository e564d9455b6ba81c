package shell

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// foreignNetworkCalls are socketcall, socket, connect, the three that send and io_uring_setup, as 32-bit programs number them.
var foreignNetworkCalls = []uint32{102, 359, 362, 369, 370, 345, 425}

// olderFileCalls are those that newer architectures do without.
func olderFileCalls() map[uint32]fileCall {
	first, second := named{none, 0}, named{none, 1}
	return map[uint32]fileCall{
		unix.SYS_OPEN:    {writing, first, unnamed, 1},
		unix.SYS_CREAT:   {writing, first, unnamed, none},
		unix.SYS_MKNOD:   {making, first, unnamed, none},
		unix.SYS_SYMLINK: {making, second, unnamed, none},
		unix.SYS_CHMOD:   {changingMode, first, unnamed, none},
		unix.SYS_UNLINK:  {removing, first, unnamed, none},
		unix.SYS_RMDIR:   {removing, first, unnamed, none},
		unix.SYS_RENAME:  {renaming, second, first, none},
		unix.SYS_LINK:    {linking, second, first, none},
	}
}
