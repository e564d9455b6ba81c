package shell

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Another thread can change an address after it has been read. So the supervisor borrows the socket
// and makes the call itself, and Landlock refuses the command's own.

const (
	maxAddressBytes  = 128
	maxDatagramBytes = 1 << 16
	dnsPort          = 53
	maxMessages      = 1024
)

// useSocket returns the answer to a connect or a send, or the work that leads to it.
func (e *supervisor) useSocket(c *systemCall) (work func() answer, now answer) {
	if c.number == unix.SYS_CONNECT {
		address, err := c.address(c.args[1], c.args[2])
		if err != nil {
			return nil, e.unreadable(err)
		}
		if to, ok := internetAddress(address, false); ok {
			return func() answer { return e.connect(c, address, to) }, now
		}
		return nil, e.connectLocally(c, address)
	}
	messages, flags, err := c.messages()
	if err != nil {
		return nil, e.unreadable(err)
	}
	if !slices.ContainsFunc(messages, func(m message) bool { return m.to.IsValid() }) {
		return nil, proceed
	}
	return func() answer { return e.send(c, messages, flags) }, now
}

// unreadable refuses a call whose address is not known.
func (e *supervisor) unreadable(err error) answer {
	if errors.Is(err, unix.EPERM) {
		e.note("The sandbox refused a process the use of sockets, since it may not look at the calls of one that has become another user")
	}
	return failure(err)
}

func (c *systemCall) address(at, size uint64) ([]byte, error) {
	if at == 0 {
		return nil, nil
	}
	address := make([]byte, min(uint32(size), maxAddressBytes))
	return address, c.read(at, address)
}

// internetAddress reads a struct sockaddr. A send takes one of no family for IPv4.
func internetAddress(address []byte, sending bool) (netip.AddrPort, bool) {
	const shortest6 = 24
	if len(address) < unix.SizeofSockaddrInet4 {
		return netip.AddrPort{}, false
	}
	switch family, port := binary.NativeEndian.Uint16(address), binary.BigEndian.Uint16(address[2:]); {
	case family == unix.AF_INET || family == unix.AF_UNSPEC && sending:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(address[4:])), port), true
	case family == unix.AF_INET6 && len(address) >= shortest6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(address[8:])).Unmap(), port), true
	}
	return netip.AddrPort{}, false
}

// readdressed returns a struct sockaddr of the same family for another address.
func readdressed(address []byte, to netip.AddrPort) []byte {
	address = slices.Clone(address)
	binary.BigEndian.PutUint16(address[2:], to.Port())
	if whole := to.Addr().As16(); binary.NativeEndian.Uint16(address) == unix.AF_INET6 {
		copy(address[8:], whole[:])
	} else {
		copy(address[4:], whole[12:])
	}
	return address
}

// socket is one of a command's. fd is none if it cannot be borrowed.
type socket struct {
	fd       int
	tcp, udp bool
}

func (s *socket) close() {
	if s.fd != none {
		unix.Close(s.fd)
	}
}

// socket returns the socket in the call's first argument.
func (c *systemCall) socket() (s socket, err error) {
	s.fd = none
	path := c.own("fd/%d", int32(c.args[0]))
	if canBorrowSockets() {
		process, err := unix.PidfdOpen(int(c.field("status", "Tgid", 10)), 0)
		if err != nil {
			return s, err
		}
		defer unix.Close(process)
		if s.fd, err = unix.PidfdGetfd(process, int(int32(c.args[0])), 0); err != nil {
			return socket{fd: none}, err
		}
		path = "/proc/self/fd/" + strconv.Itoa(s.fd)
	}
	protocol := make([]byte, 32)
	if _, err = unix.Getxattr(path, "system.sockprotoname", protocol); err != nil || !c.waiting() {
		s.close()
		return s, unix.ENOTSOCK
	}
	s.tcp, s.udp = bytes.HasPrefix(protocol, []byte("TCP")), bytes.HasPrefix(protocol, []byte("UDP"))
	return s, nil
}

// field returns a number from one of the caller's files in /proc, or 0.
func (c *systemCall) field(file, name string, base int) int64 {
	text, _ := os.ReadFile(c.own("%s", file))
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	rest, _, _ = strings.Cut(rest, "\n")
	number, _ := strconv.ParseInt(strings.TrimSpace(rest), base, 64)
	return number
}

func (e *supervisor) connect(c *systemCall, address []byte, meant netip.AddrPort) answer {
	s, err := c.socket()
	if err != nil {
		return failure(err)
	}
	defer s.close()
	if !s.tcp && !s.udp {
		return failure(unix.EAFNOSUPPORT)
	}
	to, err := e.gate.Connect(meant, s.udp)
	switch {
	case err != nil:
		return failure(errors.New(err.Error()))
	case s.fd == none && to == meant:
		return proceed
	case s.fd == none:
		if s.fd, err = c.replaceSocket(s.udp, address); err != nil {
			return failure(err)
		}
	}
	if s.udp && meant.Port() == dnsPort && to != meant {
		e.lookups.keep(s.fd, address)
	}
	target := readdressed(address, to)
	_, err = checked(unix.Syscall(unix.SYS_CONNECT, uintptr(s.fd), uintptr(unsafe.Pointer(&target[0])), uintptr(len(target))))
	return failure(err)
}

// replaceSocket puts a new socket, which it returns, in the place of one that cannot be borrowed. Its options are lost.
func (c *systemCall) replaceSocket(udp bool, address []byte) (int, error) {
	kind, at := unix.SOCK_STREAM, int(int32(c.args[0]))
	if udp {
		kind = unix.SOCK_DGRAM
	}
	flags := int(c.field("fdinfo/"+strconv.Itoa(at), "flags", 8))
	fd, err := unix.Socket(int(binary.NativeEndian.Uint16(address)), kind|unix.SOCK_CLOEXEC|flags&unix.O_NONBLOCK, 0)
	if err != nil {
		return none, err
	}
	_, err = c.lend(fd, at, flags&unix.O_CLOEXEC != 0)
	return fd, err
}

// message is one that a command sends. Its pieces and control data are still in the command's memory.
type message struct {
	address []byte
	to      netip.AddrPort
	header  messageHeader
	// pieces is known for sendto, which has no header.
	pieces [][2]uint64
}

// messageHeader is struct mmsghdr, which begins with struct msghdr.
type messageHeader struct {
	Address, AddressSize, Pieces, PieceCount, Control, ControlSize, _, _ uint64
}

const (
	headerBytes  = 56
	headerStride = 64
)

func (c *systemCall) messages() (messages []message, flags uint64, err error) {
	switch c.number {
	case unix.SYS_SENDTO:
		flags = c.args[3]
		messages = []message{{header: messageHeader{Address: c.args[4], AddressSize: c.args[5]}, pieces: [][2]uint64{{c.args[1], c.args[2]}}}}
	case unix.SYS_SENDMSG:
		flags, messages = c.args[2], make([]message, 1)
	default:
		flags, messages = c.args[3], make([]message, min(uint32(c.args[2]), maxMessages))
	}
	for i := range messages {
		m := &messages[i]
		if m.pieces == nil {
			err = c.read(c.args[1]+uint64(i*headerStride), unsafe.Slice((*byte)(unsafe.Pointer(&m.header)), headerBytes))
		}
		if err == nil {
			m.address, err = c.address(m.header.Address, m.header.AddressSize)
		}
		if err != nil {
			return nil, 0, err
		}
		m.to, _ = internetAddress(m.address, true)
	}
	return messages, flags, nil
}

// send sends the first of the messages, as sendmmsg may, and as many more as it can.
func (e *supervisor) send(c *systemCall, messages []message, flags uint64) answer {
	s, err := c.socket()
	if err != nil {
		return failure(err)
	}
	defer s.close()
	if !s.udp {
		return proceed
	}
	for i, m := range messages {
		size, err := e.sendOne(c, s, m, flags)
		switch {
		case err != nil && (i == 0 || s.fd == none):
			return failure(err)
		case err != nil:
			return answer{result: int64(i)}
		case s.fd == none:
		case c.number != unix.SYS_SENDMMSG:
			return answer{result: int64(size)}
		default:
			_ = c.write(c.args[1]+uint64(i*headerStride+headerBytes), binary.NativeEndian.AppendUint32(nil, uint32(size)))
		}
	}
	if s.fd == none {
		return proceed
	}
	return answer{result: int64(len(messages))}
}

// sendOne only checks the message if the socket could not be borrowed.
func (e *supervisor) sendOne(c *systemCall, s socket, m message, flags uint64) (int, error) {
	given, control, err := c.content(m)
	if err != nil {
		return 0, err
	}
	data, header := given, unix.Msghdr{Control: unsafe.SliceData(control), Controllen: uint64(len(control)), Iovlen: 1}
	if m.to.IsValid() {
		var to netip.AddrPort
		if to, data, err = e.gate.Send(m.to, given); err != nil || s.fd == none && (to != m.to || !bytes.Equal(data, given)) {
			return 0, unix.ENETUNREACH
		}
		header.Name, header.Namelen = &readdressed(m.address, to)[0], uint32(len(m.address))
	}
	if s.fd == none {
		return 0, nil
	}
	header.Iov = &unix.Iovec{Base: unsafe.SliceData(data), Len: uint64(len(data))}
	flags = flags&^unix.MSG_ZEROCOPY | unix.MSG_NOSIGNAL
	if _, _, errno := unix.Syscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&header)), uintptr(flags)); errno != 0 {
		return 0, errno
	}
	return len(given), nil
}

// plainControls are the control messages that neither route a datagram nor take a privilege.
var plainControls = map[int32][]int32{
	unix.IPPROTO_IP:   {unix.IP_TOS, unix.IP_TTL, unix.IP_PKTINFO},
	unix.IPPROTO_IPV6: {unix.IPV6_TCLASS, unix.IPV6_HOPLIMIT, unix.IPV6_PKTINFO, unix.IPV6_DONTFRAG},
	unix.IPPROTO_UDP:  {unix.UDP_SEGMENT},
}

func (c *systemCall) content(m message) (data, control []byte, err error) {
	if m.header.PieceCount > maxMessages || m.header.ControlSize > maxDatagramBytes {
		return nil, nil, unix.EMSGSIZE
	}
	if count := int(m.header.PieceCount); count > 0 {
		m.pieces = make([][2]uint64, count)
		if err := c.read(m.header.Pieces, unsafe.Slice((*byte)(unsafe.Pointer(&m.pieces[0])), count*unix.SizeofIovec)); err != nil {
			return nil, nil, err
		}
	}
	for _, piece := range m.pieces {
		if piece[1] > uint64(maxDatagramBytes-len(data)) {
			return nil, nil, unix.EMSGSIZE
		}
		data = append(data, make([]byte, piece[1])...)
		if err := c.read(piece[0], data[len(data)-int(piece[1]):]); err != nil {
			return nil, nil, err
		}
	}
	control = make([]byte, m.header.ControlSize)
	if err := c.read(m.header.Control, control); err != nil {
		return nil, nil, err
	}
	parts, err := unix.ParseSocketControlMessage(control)
	if err != nil || slices.ContainsFunc(parts, func(part unix.SocketControlMessage) bool {
		return !slices.Contains(plainControls[part.Header.Level], part.Header.Type)
	}) {
		return nil, nil, unix.EINVAL
	}
	return data, control, nil
}
