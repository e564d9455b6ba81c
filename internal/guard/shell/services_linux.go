package shell

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"goalpost/internal/text/lazy"
)

// resolverSockets lead to services that would look up any name. Programs go on to ask over DNS.
var resolverSockets = []string{"/run/nscd", "/var/run/nscd", "/run/systemd/resolve", "/run/avahi-daemon"}

// isAgentSocket matches where programs that would act for a command listen, in a temporary folder.
var isAgentSocket = lazy.Match(`/(?:tmux-\d+/[^/]+|ssh-[^/]+/agent\.\d+|vscode-[^/]+\.sock|(?:nvim\.|emacs\d|zellij-)[^/]*/.+)$`)

// connectLocally rules on a connection to a Unix socket, as Landlock does only from ABI 9.
func (e *supervisor) connectLocally(c *systemCall, address []byte) answer {
	if len(address) < 3 || binary.NativeEndian.Uint16(address) != unix.AF_UNIX || address[2] == 0 {
		return proceed
	}
	name, _, _ := bytes.Cut(address[2:], []byte{0})
	path := resolveWith(Absolute(string(name), c.own("cwd"), ""), c.readlink)
	holds := func(dir string) bool { return Within(path, dir) }
	switch {
	case slices.ContainsFunc(resolverSockets, holds):
		return failure(unix.ENOENT)
	case !exists(path) || holds(e.scratch) || holds(e.layout.Root) || holds("/dev/shm") || slices.ContainsFunc(serviceSockets, holds):
		return proceed
	case e.zones.at(path) != writable:
		return failure(unix.EACCES)
	case isAgentSocket(path) && !slices.ContainsFunc(e.layout.Writable, holds) && listensOutside(path):
		e.note(fmt.Sprintf("The sandbox refused to reach %s, since the program there runs outside it", path))
		return failure(unix.EACCES)
	}
	e.loseCount() // Docker, for one, would write for the command
	return proceed
}

// listensOutside reports whether a socket's server is no command's process.
func listensOutside(path string) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	if err := unix.Connect(fd, &unix.SockaddrUnix{Name: path}); err != nil {
		return !errors.Is(err, unix.ECONNREFUSED) // a dead server's socket is the next one's to take
	}
	server, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err != nil || !isMarked(int(server.Pid))
}
