package shell

import (
	"encoding/binary"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// maxLookups bounds the sockets that are kept. Nothing tells when a command has closed one.
const maxLookups = 64

// lookups are a command's newest sockets that were meant for a name server and lead to the gate.
// c-ares and older versions of glibc drop an answer unless recvfrom names the server as its sender.
type lookups struct {
	mu      sync.Mutex
	sockets []lookup
}

type lookup struct {
	fd int
	// name is the socket as /proc shows it, and server is a struct sockaddr.
	name   string
	server []byte
}

func (l *lookups) keep(fd int, server []byte) {
	name, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	kept, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sockets = append(l.sockets, lookup{kept, name, server}); len(l.sockets) > maxLookups {
		unix.Close(l.sockets[0].fd)
		l.sockets = l.sockets[1:]
	}
}

func (l *lookups) close() {
	for _, socket := range l.sockets {
		unix.Close(socket.fd)
	}
}

// receive answers a recvfrom.
func (l *lookups) receive(c *systemCall) answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.sockets) == 0 {
		return proceed
	}
	name, _ := os.Readlink(c.own("fd/%d", int32(c.args[0])))
	at := slices.IndexFunc(l.sockets, func(socket lookup) bool { return socket.name == name })
	if at < 0 {
		return proceed
	}
	data, room := make([]byte, min(c.args[2], maxDatagramBytes)), make([]byte, 4)
	size, _, err := unix.Recvfrom(l.sockets[at].fd, data, int(c.args[3])|unix.MSG_DONTWAIT)
	if err != nil || c.read(c.args[5], room) != nil {
		return proceed
	}
	server := l.sockets[at].server
	_ = c.write(c.args[1], data[:min(size, len(data))]) // a bad address loses the datagram, as it would anyway
	_ = c.write(c.args[4], server[:min(len(server), int(binary.NativeEndian.Uint32(room)))])
	_ = c.write(c.args[5], binary.NativeEndian.AppendUint32(nil, uint32(len(server))))
	return answer{result: int64(size)}
}
