//go:build e2e

package faults

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
)

// The program has no hooks for tests. Instead it runs under a seccomp filter (seccomp_unotify(2))
// that stops it and its commands before each system call that changes a file or sends data, until
// the test says to go on, to fail the call or to kill.

// trapVariable makes the test program install the filter and become the program in its arguments.
const trapVariable = "GOALPOST_TEST_TRAP"

func init() {
	if os.Getenv(trapVariable) != "" {
		err := becomeTrapped()
		fmt.Fprintln(os.Stderr, "cannot trap system calls:", err)
		os.Exit(1)
	}
}

// writes are the calls that need room on a disk. Their first argument is a descriptor.
var writes = []uint32{unix.SYS_WRITE, unix.SYS_PWRITE64}

var otherChanges = []uint32{
	unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT,
	unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FCHMOD,
}

func becomeTrapped() error {
	const socket = 3
	runtime.LockOSThread()
	notify := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, number := range append(writes, otherChanges...) {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1}, notify)
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	listener, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if err := unix.Sendmsg(socket, []byte{0}, unix.UnixRights(int(listener)), nil, 0); err != nil {
		return err
	}
	unix.CloseOnExec(socket)
	return syscall.Exec(os.Args[1], os.Args[1:], os.Environ())
}

// change is a system call that is about to be made.
type change struct {
	// written is the file that a write goes to, and empty for other calls.
	written string
	// folder is, for those, what their first argument names, if that is a descriptor.
	folder string
}

// trap decides each change. While it has no judge, all go ahead.
type trap struct {
	mu    sync.Mutex
	judge func(change) syscall.Errno
}

func (tr *trap) set(judge func(change) syscall.Errno) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.judge = judge
}

// serveTrapped is serve under a trap.
func serveTrapped(t *testing.T, p *e2e.Project) (*server, *trap) {
	t.Helper()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	expect.OK(t, err)
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	cmd := p.Command("serve")
	cmd.Path, err = os.Executable()
	expect.OK(t, err)
	cmd.Args = append([]string{cmd.Path}, cmd.Args...)
	cmd.Env, cmd.ExtraFiles = append([]string{trapVariable + "=1"}, cmd.Env...), []*os.File{theirs}
	s, transport := launch(t, cmd)
	expect.OK(t, theirs.Close())

	rights := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	expect.OK(t, err)
	messages, _ := unix.ParseSocketControlMessage(rights[:length])
	if len(messages) == 0 {
		t.Fatal("this system does not let a test trap system calls")
	}
	listeners, err := unix.ParseUnixRights(&messages[0])
	expect.OK(t, err)
	tr := &trap{}
	go tr.supervise(listeners[0], t.Context().Done())
	return s.connect(transport), tr
}

// These are struct seccomp_notif and struct seccomp_notif_resp.
type (
	notification struct {
		id        uint64
		thread, _ uint32
		number, _ uint32
		_         uint64
		first     uint64
		_         [5]uint64
	}
	response struct {
		id, _ uint64
		errno int32
		flags uint32
	}
)

func (tr *trap) supervise(listener int, over <-chan struct{}) {
	defer unix.Close(listener)
	ioctl := func(request uintptr, argument unsafe.Pointer) bool {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument))
		return errno == 0
	}
	for {
		select {
		case <-over:
			return
		default:
		}
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, _ = unix.Poll(ready, 100); ready[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var call notification
		if ready[0].Revents&unix.POLLIN == 0 || !ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) {
			continue
		}
		answer := response{id: call.id, errno: -int32(tr.decide(call))}
		if answer.errno == 0 {
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // the caller may be dead by now
	}
}

func (tr *trap) decide(call notification) syscall.Errno {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.judge == nil {
		return 0
	}
	first, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", call.thread, call.first))
	next := change{folder: first}
	if slices.Contains(writes, call.number) {
		next = change{written: first}
	}
	if strings.HasPrefix(next.written, "anon_inode:") {
		return 0 // the Go runtime waking itself
	}
	return tr.judge(next)
}
