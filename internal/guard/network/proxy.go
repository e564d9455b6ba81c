package network

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

const localHosts = "localhost,127.0.0.1,::1"

// Proxied reports whether the user's environment names a proxy.
func (a *Access) Proxied() bool { return firstSet(a.getenv, proxyVariables) != "" }

// LocalProxyPorts lists the ports on which the user's own proxies listen on this machine.
func (a *Access) LocalProxyPorts() (ports []uint16) {
	for _, proxy := range a.settings().proxies {
		if a.isLocal(normal(proxy.Hostname())) {
			ports = append(ports, portOf(proxy))
		}
	}
	return ports
}

// Proxy starts an HTTP proxy, which goes on through the user's own, and returns the variables that
// lead programs to it. With only, they have no other way out, so it takes all but this machine.
func (g *Gate) Proxy(only bool) (env []string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
	}
	g.hold(listener)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer g.hold(client)()
				g.serveProxy(client, g.usersProxy())
			}()
		}
	}()

	names, bypass := proxyVariables, strings.Trim(firstSet(g.getenv, "no_proxy NO_PROXY")+","+localHosts, ",")
	if only {
		bypass = localHosts
		if proxies := g.settings().proxies; len(proxies) > 0 {
			names += " " + toolProxyVariables // these outrank the settings files
		}
		env = g.javaOptions(listener.Addr().(*net.TCPAddr).Port)
	}
	for _, name := range strings.Fields(names) {
		env = append(env, name+"=http://"+listener.Addr().String())
	}
	return append(env, "NO_PROXY="+bypass, "no_proxy="+bypass), nil
}

// javaOptions tell the build tools that ignore the proxy variables. JAVA_TOOL_OPTIONS would make
// every Java program print a line.
func (g *Gate) javaOptions(port int) (env []string) {
	options := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d "+
		"-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true "+
		"-Djava.net.preferIPv4Stack=true", port) // macOS does not take a mapped address for localhost
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"} {
		env = append(env, name+"="+strings.TrimSpace(g.getenv(name)+" "+options))
	}
	return append(env, "NODE_USE_ENV_PROXY=1")
}

// serveProxy serves one client of an HTTP proxy. next returns the proxy to go on through, or nil.
func (g *Gate) serveProxy(client net.Conn, next func(*url.URL) (*url.URL, error)) {
	reader := bufio.NewReader(client)
	request, err := http.ReadRequest(reader)
	if err != nil {
		return
	}
	target, tunnel := request.URL, request.Method == http.MethodConnect
	if tunnel {
		target = &url.URL{Scheme: "https", Host: request.Host}
	}
	host, port := normal(target.Hostname()), portOf(target)
	if err := g.admit(host, port); err != nil {
		reject(client, http.StatusForbidden, err)
		return
	}
	via, err := next(target)
	if g.isLocal(host) {
		via = nil
	}
	var server net.Conn
	if err == nil {
		server, err = g.dialVia(via, host, port)
	}
	if err != nil {
		reject(client, http.StatusBadGateway, err)
		return
	}
	defer g.hold(server)()

	speaksHTTP := via != nil && strings.HasPrefix(via.Scheme, "http")
	if !speaksHTTP {
		request.Header.Del("Proxy-Authorization")
	} else if password, _ := via.User.Password(); via.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	if !tunnel {
		forward(client, request, server, speaksHTTP)
		return
	}
	if speaksHTTP {
		if err := openTunnel(server, joinHost(host, port), request.Header); err != nil {
			reject(client, http.StatusBadGateway, err)
			return
		}
	}
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		early, _ := reader.Peek(reader.Buffered())
		relay(client, early, server)
	}
}

// dialVia connects to a host, or to the HTTP proxy that leads there.
func (g *Gate) dialVia(via *url.URL, host string, port uint16) (net.Conn, error) {
	if via == nil {
		return g.dial(host, port)
	}
	address := joinHost(via.Hostname(), portOf(via))
	switch via.Scheme {
	case "http":
		return new(net.Dialer).DialContext(g.ctx, "tcp", address)
	case "https":
		return new(tls.Dialer).DialContext(g.ctx, "tcp", address)
	}
	socks, err := proxy.FromURL(via, proxy.Direct)
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(g.ctx, "tcp", joinHost(host, port))
}

// forward passes on one request, and no other that could name another host.
func forward(client net.Conn, request *http.Request, server net.Conn, toProxy bool) {
	request.Close = true
	request.Header.Del("Connection")
	request.Header.Del("Proxy-Connection")
	write := request.Write
	if toProxy {
		write = request.WriteProxy
	}
	go func() { _ = write(server) }() // a server may answer before it has read all
	for reader := bufio.NewReader(server); ; {
		response, err := http.ReadResponse(reader, request)
		if err != nil {
			reject(client, http.StatusBadGateway, err)
			return
		}
		response.Close = response.StatusCode >= http.StatusOK
		if err := cmp.Or(response.Write(client), response.Body.Close()); err != nil || response.Close {
			return
		}
	}
}

func openTunnel(proxy net.Conn, address string, header http.Header) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: header}
	if err := request.Write(proxy); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{proxy}), request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the user's proxy answered %s", response.Status)
	}
	return err
}

// byteByByte keeps a buffered reader from taking more than it needs.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(data []byte) (int, error) { return b.Reader.Read(data[:1]) }
