package shell

import (
	"errors"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The places of a call's number, architecture and arguments in struct seccomp_data.
const (
	atNumber    = 0
	atArch      = 4
	atArguments = 16
)

const (
	allowCall  = unix.SECCOMP_RET_ALLOW
	notifyCall = unix.SECCOMP_RET_USER_NOTIF
	// x32Calls is where the numbers of a second set of calls begin on amd64.
	x32Calls   = 0x40000000
	writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
)

// filter is a seccomp filter, or a piece of one.
type filter []unix.SockFilter

func load(at uint32) filter        { return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}} }
func give(action uint32) filter    { return filter{{Code: unix.BPF_RET, K: action}} }
func fail(errno unix.Errno) filter { return give(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// argument loads the low half of an argument.
func argument(index int) filter { return load(atArguments + 8*uint32(index)) }

// when runs the body if what was loaded passes a test.
func when(test uint16, value uint32, body ...filter) filter {
	all := slices.Concat(body...)
	return append(filter{{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(all))}}, all...)
}

func is(value uint32, body ...filter) filter { return when(unix.BPF_JEQ, value, body...) }

// newFilter returns the filter that stops a command before it connects or sends to an address and,
// with files, before it changes one. It leaves no other way to the network.
func newFilter(files bool) filter {
	allow, notify := give(allowCall), give(notifyCall)
	only := func(protocol uint32) filter {
		return slices.Concat(argument(2), is(0, allow), is(protocol, allow), fail(unix.EPROTONOSUPPORT))
	}
	// A send with this flag would connect. Programs fall back to doing that first.
	noFastOpen := func(flags int) filter {
		return slices.Concat(argument(flags), when(unix.BPF_JSET, unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP)))
	}
	ifAddressed := slices.Concat(argument(4), is(0, load(atArguments+8*4+4), is(0, allow)), notify)
	const typeMask = 0xf
	internet := slices.Concat(argument(1), filter{{Code: unix.BPF_ALU | unix.BPF_AND, K: typeMask}},
		is(unix.SOCK_STREAM, only(unix.IPPROTO_TCP)), is(unix.SOCK_DGRAM, only(unix.IPPROTO_UDP)), fail(unix.EPERM))
	whole := slices.Concat(
		load(atArch), filter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: nativeArch, Jt: 1}}, notify,
		load(atNumber), when(unix.BPF_JGE, x32Calls, fail(unix.ENOSYS)),
		is(unix.SYS_SENDTO, noFastOpen(3), ifAddressed), is(unix.SYS_RECVFROM, ifAddressed),
		is(unix.SYS_SENDMSG, noFastOpen(2), notify), is(unix.SYS_SENDMMSG, noFastOpen(3), notify), is(unix.SYS_CONNECT, notify),
		is(unix.SYS_SOCKET, argument(0), is(unix.AF_UNIX, allow), is(unix.AF_NETLINK, allow), is(unix.AF_ALG, allow),
			is(unix.AF_INET, internet), is(unix.AF_INET6, internet), fail(unix.EAFNOSUPPORT)),
		// A routing header sends a packet elsewhere than to its address.
		is(unix.SYS_SETSOCKOPT, argument(1), is(unix.IPPROTO_IPV6, argument(2), is(unix.IPV6_RTHDR, fail(unix.EPERM))), allow),
		// What goes through a ring passes no filter. Programs fall back to plain calls.
		is(unix.SYS_IO_URING_SETUP, fail(unix.ENOSYS)),
		// An ordinary user could not read the calls of a process that may not be dumped.
		is(unix.SYS_PRCTL, argument(0), is(unix.PR_SET_DUMPABLE, argument(1), is(0, fail(0))), allow),
	)
	if files {
		whole = append(whole, is(unix.SYS_CHROOT, notify)...)
		for _, number := range slices.Sorted(maps.Keys(fileCalls())) {
			if call := fileCalls()[number]; call.kind == writing && call.flags != none && number != unix.SYS_OPENAT2 {
				whole = append(whole, is(number, argument(call.flags), when(unix.BPF_JSET, writeFlags, notify), allow)...)
			} else {
				whole = append(whole, is(number, notify)...)
			}
		}
	}
	return append(whole, allow...)
}

// install puts the calling thread and its children under the filter, and returns the descriptor that
// tells of their calls.
func (f filter) install() (listener int, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	// Without SPEC_ALLOW some kernels slow all that runs under a filter.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	whole := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	listener, err = checked(unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		flags|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, uintptr(unsafe.Pointer(&whole))))
	if errors.Is(err, unix.EINVAL) { // before Linux 5.19, where a signal can cut short a call that is being looked at
		return checked(unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&whole))))
	}
	return listener, err
}
