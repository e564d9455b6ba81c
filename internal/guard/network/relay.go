package network

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// greetingTimeout is how long a client has to name its host. Browsers connect ahead of need.
	greetingTimeout = time.Minute
	maxGreeting     = 1 << 20
	tlsHandshake    = 0x16
)

// serveByName serves a connection to a web port. One address serves many hosts, so it goes to the
// host that the client names.
func (g *Gate) serveByName(client net.Conn, to netip.AddrPort) {
	var greeting bytes.Buffer
	_ = client.SetReadDeadline(time.Now().Add(greetingTimeout))
	host := namedHost(client, io.TeeReader(io.LimitReader(client, maxGreeting), &greeting))
	_ = client.SetReadDeadline(time.Time{})
	if greeting.Len() == 0 {
		return
	}
	if names, address := g.namesOf(to.Addr()), to.Addr().String(); !slices.Contains(names, host) {
		// A rule may allow a name for any protocol. A registry must be named.
		ruled := slices.IndexFunc(names, func(name string) bool { return g.judge.Decide(name, false) == nil })
		switch {
		case standInRange.Contains(to.Addr()):
			host = names[0]
		case host == "" && ruled >= 0:
			host = names[ruled]
		case host == "" || g.decide(address, to.Port()) == nil:
			host = address
		}
	}
	if err := g.admit(host, to.Port()); err != nil {
		if greeting.Bytes()[0] != tlsHandshake {
			reject(client, http.StatusForbidden, err)
		}
		return
	}
	if server, err := g.dial(host, to.Port()); err == nil {
		defer g.hold(server)()
		relay(client, greeting.Bytes(), server)
	}
}

// namedHost returns the host in a TLS greeting or an HTTP request, or "".
func namedHost(client net.Conn, greeting io.Reader) (host string) {
	reader := bufio.NewReader(greeting)
	if first, err := reader.Peek(1); err != nil {
		return ""
	} else if first[0] == tlsHandshake {
		_ = tls.Server(readOnlyConn{client, reader}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			host = hello.ServerName
			return nil, errors.ErrUnsupported
		}}).Handshake()
	} else if request, err := http.ReadRequest(reader); err == nil {
		host = (&url.URL{Host: request.Host}).Hostname()
	}
	return normal(host)
}

// readOnlyConn is a connection that is read through another reader and never written to.
type readOnlyConn struct {
	net.Conn
	reader io.Reader
}

func (c readOnlyConn) Read(data []byte) (int, error)  { return c.reader.Read(data) }
func (c readOnlyConn) Write(data []byte) (int, error) { return len(data), nil }

// dial connects to a host that has been admitted.
func (g *Gate) dial(host string, port uint16) (net.Conn, error) {
	if strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.noDetour(to)
	}}
	return dialer.DialContext(g.ctx, "tcp", joinHost(host, port))
}

// relay copies both ways until the server has finished. early is what has been read from the client.
func relay(client net.Conn, early []byte, server net.Conn) {
	go func() {
		if _, err := server.Write(early); err == nil {
			_, _ = io.Copy(server, client) // either end sees a failure for itself
		}
		if half, ok := server.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
	}()
	_, _ = io.Copy(client, server)
}

func reject(client net.Conn, status int, why error) {
	fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%v\n",
		status, http.StatusText(status), len(why.Error())+1, why)
}
