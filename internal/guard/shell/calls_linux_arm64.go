package shell

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// foreignNetworkCalls are socket, connect, the three that send and io_uring_setup, as 32-bit programs number them.
var foreignNetworkCalls = []uint32{281, 283, 290, 296, 374, 425}

func olderFileCalls() map[uint32]fileCall { return map[uint32]fileCall{} }
