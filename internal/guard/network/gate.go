package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const dnsPort = 53

var (
	loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	errNoHost = errors.New("that is not the name of a host")
)

// Gate is one command's way out. It is safe for concurrent use.
type Gate struct {
	*Access
	ctx     context.Context
	cancel  func()
	refused func(message string)
	// admitted holds the hosts that the command has been let through to.
	admitted sync.Map
	// udpListeners holds what udpListener has returned, by the address that was meant.
	udpListeners sync.Map
}

// Open returns a Gate, which tells refused of each refusal. It lasts until it is closed.
func (a *Access) Open(refused func(message string)) *Gate {
	ctx, cancel := context.WithCancel(context.Background())
	return &Gate{Access: a, ctx: ctx, cancel: cancel, refused: refused}
}

// Close ends the Gate's connections and withdraws its questions.
func (g *Gate) Close() { g.cancel() }

// hold closes something with the Gate, or when the result is called.
func (g *Gate) hold(held io.Closer) (release func()) {
	stop := context.AfterFunc(g.ctx, func() { held.Close() })
	return func() {
		stop()
		held.Close()
	}
}

// decide takes port 0 for a look-up.
func (g *Gate) decide(host string, port uint16) error {
	if !isHost(host) {
		return errNoHost
	}
	if g.isLocal(host) {
		return nil
	}
	_, following := g.admitted.Load(handedOn[host])
	return g.judge.Decide(host, following || g.settings().isRegistry(host, port))
}

// admit is decide with a question if need be, and a message if the answer is no.
func (g *Gate) admit(host string, port uint16) error {
	err := g.decide(host, port)
	if errors.Is(err, ErrUndecided) {
		err = g.judge.Ask(g.ctx, host)
	}
	if err != nil {
		return g.refuse(host, err)
	}
	g.admitted.Store(host, true)
	return nil
}

func (g *Gate) refuse(host string, why error) error {
	if errors.Is(why, errNoHost) {
		return why
	}
	message := fmt.Sprintf("The sandbox refused to reach %s: %v. The rule that allows it is `network(%[1]s)`", host, why)
	g.refused(message)
	if g.ctx.Err() == nil {
		g.judge.Refused(host, message)
	}
	return errors.New(message)
}

// hostAt returns the host that an address stands for: an allowed one if there is any.
func (g *Gate) hostAt(to netip.AddrPort) string {
	hosts := g.namesOf(to.Addr())
	if !standInRange.Contains(to.Addr()) {
		hosts = append(hosts, to.Addr().String())
	}
	for _, host := range hosts {
		if g.decide(host, to.Port()) == nil {
			return host
		}
	}
	return append(hosts, "")[0]
}

// Connect returns where a socket that is meant for an address is to be connected: there, or to a
// listener of the Gate's. It may wait for the user.
func (g *Gate) Connect(to netip.AddrPort, udp bool) (netip.AddrPort, error) {
	proxy := g.proxyAt(to)
	switch {
	case g.isNameserver(to) && udp:
		return g.udpListener(to, loopback(to), func(query []byte) []byte { return g.answer("udp", to, query) })
	case g.isNameserver(to):
		return g.divert(to, func(client net.Conn) { g.answerStream(client, to) })
	case proxy != nil && !udp && proxy.Scheme == "http":
		return g.divert(to, func(client net.Conn) { g.serveProxy(client, func(*url.URL) (*url.URL, error) { return proxy, nil }) })
	case proxy != nil && !udp:
		return to, g.refuseProxy()
	case isOwn(to.Addr()):
		return to, nil
	case udp && (isWeb(to.Port()) || g.decide(g.hostAt(to), to.Port()) != nil):
		return g.sink(to)
	case !udp && isWeb(to.Port()) && len(g.namesOf(to.Addr())) > 0:
		return g.divert(to, func(client net.Conn) { g.serveByName(client, to) })
	}
	return g.direct(to)
}

// Send returns where one datagram is to go, and what it is to hold. It may wait for the user.
func (g *Gate) Send(to netip.AddrPort, data []byte) (netip.AddrPort, []byte, error) {
	var err error
	switch {
	case g.isNameserver(to):
		data, err = g.vetQuery(to, data)
	case isOwn(to.Addr()):
	case isWeb(to.Port()): // QUIC hides which of an address's hosts it is for
		err = g.admit(to.Addr().String(), to.Port())
	default:
		to, err = g.direct(to)
	}
	return to, data, err
}

// direct admits an address, and returns the real one for a stand-in.
func (g *Gate) direct(to netip.AddrPort) (netip.AddrPort, error) {
	host := g.hostAt(to)
	if err := g.admit(host, to.Port()); err != nil || !standInRange.Contains(to.Addr()) {
		return to, err
	}
	addresses, err := net.DefaultResolver.LookupNetIP(g.ctx, "ip4", host)
	if err != nil {
		return to, err
	}
	to = netip.AddrPortFrom(addresses[0].Unmap(), to.Port())
	return to, g.noDetour(to)
}

// noDetour refuses the services that would pass on whatever they are sent.
func (g *Gate) noDetour(to netip.AddrPort) error {
	if g.isNameserver(to) || g.proxyAt(to) != nil {
		return g.refuseProxy()
	}
	return nil
}

func (g *Gate) refuseProxy() error {
	const what = "a direct connection to the user's proxy or name server"
	g.refused("The sandbox refused " + what + ". Use the proxy in HTTPS_PROXY")
	return errors.New(what + " is refused")
}

func (g *Gate) isNameserver(to netip.AddrPort) bool {
	return to.Port() == dnsPort && (slices.Contains(g.system().nameservers, to.Addr()) || isOwn(to.Addr()))
}

// proxyAt returns the user's proxy that listens at an address, or nil.
func (g *Gate) proxyAt(to netip.AddrPort) *url.URL {
	for _, proxy := range g.settings().proxies {
		if host := normal(proxy.Hostname()); portOf(proxy) == to.Port() &&
			(host == to.Addr().String() || slices.Contains(g.namesOf(to.Addr()), host) || g.isLocal(host) && isOwn(to.Addr())) {
			return proxy
		}
	}
	return nil
}

func loopback(like netip.AddrPort) netip.Addr {
	if like.Addr().Is4() {
		return loopback4
	}
	return netip.IPv6Loopback()
}

// divert returns the address of a listener that serves one connection.
func (g *Gate) divert(meant netip.AddrPort, serve func(net.Conn)) (netip.AddrPort, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopback(meant), 0)))
	if err != nil {
		return meant, err
	}
	release := g.hold(listener)
	go func() {
		client, err := listener.Accept()
		if release(); err == nil {
			defer g.hold(client)()
			serve(client)
		}
	}()
	return netip.ParseAddrPort(listener.Addr().String())
}

// udpListener returns the address of the listener that answers the datagrams meant for an address.
func (g *Gate) udpListener(meant netip.AddrPort, at netip.Addr, answer func([]byte) []byte) (netip.AddrPort, error) {
	if known, ok := g.udpListeners.Load(meant); ok {
		return known.(netip.AddrPort), nil
	}
	listener, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(at, 0)))
	if err != nil {
		return meant, err
	}
	g.hold(listener)
	go func() {
		for {
			data := make([]byte, 1500)
			size, from, err := listener.ReadFromUDPAddrPort(data)
			if err != nil {
				return
			}
			go func() {
				if reply := answer(data[:size]); reply != nil {
					_, _ = listener.WriteToUDPAddrPort(reply, from) // datagrams may be lost
				}
			}()
		}
	}()
	address, err := netip.ParseAddrPort(listener.LocalAddr().String())
	g.udpListeners.Store(meant, address)
	return address, err
}

// sink takes the datagrams for a host that is not allowed. Many programs connect a UDP socket only
// to learn their own address, so that stays as it would be, and nobody is asked until one is sent.
func (g *Gate) sink(to netip.AddrPort) (netip.AddrPort, error) {
	from := loopback(to)
	if !standInRange.Contains(to.Addr()) {
		probe, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(to.Addr(), dnsPort))) // sends nothing
		if err != nil {
			return to, err
		}
		defer probe.Close()
		from = probe.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
	}
	sent := sync.OnceFunc(func() { _ = g.admit(g.hostAt(to), to.Port()) })
	return g.udpListener(to, from, func([]byte) []byte {
		sent()
		return nil
	})
}

func joinHost(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// firstSet returns the value of the first of some variables that has one.
func firstSet(getenv func(string) string, names string) string {
	for _, name := range strings.Fields(names) {
		if value := getenv(name); value != "" {
			return value
		}
	}
	return ""
}
