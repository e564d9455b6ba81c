package shell

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A command runs under a seccomp filter (seccomp_unotify(2)), which stops it before certain system
// calls until its confinement has answered. That needs no namespace and no privilege.

// Landlock refuses a command's own TCP connections from tcpABI, and its UDP from udpABI.
const (
	tcpABI = 4
	udpABI = 10
)

var filters = map[bool]func() filter{
	false: sync.OnceValue(func() filter { return newFilter(false) }),
	true:  sync.OnceValue(func() filter { return newFilter(true) }),
}

// filterWorks tries once. A process can have one supervisor only, and some containers have theirs.
var filterWorks = sync.OnceValue(func() (err error) {
	onDisposableThread(func() {
		var listener int
		if listener, err = give(allowCall).install(); err == nil {
			unix.Close(listener)
		}
	})
	if err == nil {
		probe := []byte{0}
		err = (&systemCall{thread: uint32(unix.Getpid())}).read(uint64(uintptr(unsafe.Pointer(&probe[0]))), probe)
	}
	if err == nil {
		err = satisfyYama()
	}
	return err
})

// canBorrowSockets is false in Docker by default.
var canBorrowSockets = sync.OnceValue(func() bool {
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF)
})

// Supervision says how far the sandbox, if there is one, holds commands to its rules for hosts and repositories.
func Supervision() Oversight {
	if err := filterWorks(); err != nil {
		return Oversight{Gap: fmt.Sprintf("system calls cannot be watched here (%v), so a program that ignores "+
			"the proxy variables reaches any host, and one that deletes .git is not stopped", err)}
	}
	const race = "a program written to outrun the check of an address may get out"
	switch abi, _ := landlockABI(); {
	case !canBorrowSockets():
		return Oversight{true, "pidfd_getfd is forbidden here, so " + race}
	case abi < tcpABI:
		return Oversight{true, "Landlock is older than ABI 4, so " + race}
	case abi < udpABI:
		return Oversight{true, "Landlock is older than ABI 10, so " + race + " over UDP"}
	}
	return Oversight{Seen: true}
}

// systemCall waits for its answer. It begins as struct seccomp_notif.
type systemCall struct {
	id           uint64
	thread, _    uint32
	number, arch uint32
	_            uint64
	args         [6]uint64

	listener int
}

// answer is struct seccomp_notif_resp.
type answer struct {
	id     uint64
	result int64
	errno  int32
	flags  uint32
}

// proceed lets the kernel make the call.
var proceed = answer{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

// failure takes any error but a system's for a host that cannot be reached.
func failure(err error) answer {
	errno, ok := errors.AsType[unix.Errno](err)
	if !ok && err != nil {
		errno = unix.ENETUNREACH
	}
	return answer{errno: -int32(errno)}
}

// supervise puts the calling thread, which must be disposable, and its children under the confinement.
func (e *confinement) supervise() error {
	listener, err := filters[e.git != nil]().install()
	if err != nil {
		return fmt.Errorf("filter system calls: %w", err)
	}
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return errors.Join(err, unix.Close(listener))
	}
	// Since Linux 6.6 this hands the processor straight from the command to the supervisor and back.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	v := &supervisor{confinement: e}
	done := inBackground(func() { v.serve(listener, stop) })
	e.dismiss = func() {
		_, _ = unix.Write(stop, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		<-done
		unix.Close(stop)
		go func() {
			v.slow.Wait()
			v.lookups.close()
			unix.Close(listener)
		}()
	}
	return nil
}

// supervisor answers one command's calls.
type supervisor struct {
	*confinement
	// slow has a goroutine for each call that may wait for the network or the user.
	slow    sync.WaitGroup
	lookups lookups
}

func (e *supervisor) serve(listener, stop int) {
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
		if _, _ = unix.Poll(ready, -1); ready[1].Revents != 0 || ready[0].Revents&unix.POLLHUP != 0 {
			return
		}
		c := &systemCall{listener: listener}
		if ready[0].Revents&unix.POLLIN == 0 || c.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c)) != nil {
			continue
		}
		_, changesFile := fileCalls()[c.number]
		switch {
		case c.arch != nativeArch && slices.Contains(foreignNetworkCalls, c.number):
			c.reply(failure(unix.ENOSYS))
		case c.arch != nativeArch || c.number == unix.SYS_CHROOT:
			e.loseSight()
			c.reply(proceed)
		case c.number == unix.SYS_RECVFROM:
			c.reply(e.lookups.receive(c))
		case changesFile:
			c.reply(e.changeFile(c))
		default:
			if work, now := e.useSocket(c); work == nil {
				c.reply(now)
			} else {
				e.slow.Go(func() { c.reply(work()) })
			}
		}
	}
}

// checked turns what unix.Syscall returns into a number and an error.
func checked(result, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

func (c *systemCall) ioctl(request uintptr, argument unsafe.Pointer) error {
	_, err := checked(unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), request, uintptr(argument)))
	return err
}

func (c *systemCall) reply(a answer) {
	a.id = c.id
	_ = c.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a)) // the caller may be dead by now
}

// waiting reports whether the caller is still there, and so whether what was read under its id is its own.
func (c *systemCall) waiting() bool {
	return c.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)) == nil
}

// lend gives the caller a copy of a descriptor, under the number at or, if that is none, a free one.
func (c *systemCall) lend(fd, at int, closeOnExec bool) (int, error) {
	request := struct { // struct seccomp_notif_addfd
		id                          uint64
		flags, source, at, newFlags uint32
	}{id: c.id, source: uint32(fd)}
	if at != none {
		request.flags, request.at = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(at)
	}
	if closeOnExec {
		request.newFlags = unix.O_CLOEXEC
	}
	return checked(unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request))))
}

// move copies between data and the caller's memory.
func (c *systemCall) move(how func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), address uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	size, err := how(int(c.thread), []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && size < len(data) {
		return unix.EFAULT
	}
	return err
}

func (c *systemCall) read(address uint64, data []byte) error {
	return c.move(unix.ProcessVMReadv, address, data)
}
func (c *systemCall) write(address uint64, data []byte) error {
	return c.move(unix.ProcessVMWritev, address, data)
}

// text reads a string that ends in NUL. No read crosses into a page that may not be there.
func (c *systemCall) text(address uint64) (string, error) {
	const block = 512
	var text []byte
	for len(text) < unix.PathMax {
		piece := make([]byte, block-address%block)
		if err := c.read(address, piece); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(piece, 0); end >= 0 {
			return string(append(text, piece[:end]...)), nil
		}
		text, address = append(text, piece...), address+uint64(len(piece))
	}
	return "", unix.ENAMETOOLONG
}

// own returns the path of an entry in the caller's folder of /proc.
func (c *systemCall) own(format string, args ...any) string {
	return fmt.Sprintf("/proc/%d/", c.thread) + fmt.Sprintf(format, args...)
}
