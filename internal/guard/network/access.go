// Package network decides which hosts a sandboxed command reaches, and carries its traffic where the
// address alone does not tell the host. Package shell sees to it that there is no other way out.
package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ErrUndecided is what a Judge says of a host that it would ask the user about.
var ErrUndecided = errors.New("it has not been allowed")

// Judge rules on the hosts beyond this machine. An error says why a host is refused.
type Judge interface {
	// Decide asks nobody. registry says that the host is a package registry.
	Decide(host string, registry bool) error
	// Ask settles a host that is undecided.
	Ask(ctx context.Context, host string) error
	// Refused is told what a command was told.
	Refused(host, message string)
}

// onlyRegistries is the Judge where none is given.
type onlyRegistries struct{}

func (onlyRegistries) Decide(_ string, registry bool) error {
	if registry {
		return nil
	}
	return errors.New("it is not a package registry")
}

func (onlyRegistries) Ask(context.Context, string) error { return ErrUndecided }
func (onlyRegistries) Refused(_, _ string)               {}

// Options configures an Access.
type Options struct {
	// Judge may be nil, which allows the registries alone.
	Judge Judge
	// Getenv reads the user's environment, and Homes are their home folders.
	Getenv func(string) string
	Homes  []string
	// Untrusted reports whether a command could have written a file.
	Untrusted func(path string) bool
}

// Access is what the commands of one session may reach. It reads nothing until one of them connects.
type Access struct {
	judge    Judge
	getenv   func(string) string
	settings func() settings
	system   func() system

	mu       sync.Mutex
	names    map[netip.Addr][]string // from the answers that commands were given
	standIns map[string]netip.Addr
}

// New returns an Access.
func New(opts Options) *Access {
	if opts.Judge == nil {
		opts.Judge = onlyRegistries{}
	}
	return &Access{
		judge: opts.Judge, getenv: opts.Getenv,
		settings: sync.OnceValue(func() settings { return readSettings(opts) }), system: sync.OnceValue(readSystem),
		names: map[netip.Addr][]string{}, standIns: map[string]netip.Addr{},
	}
}

// standInRange is never routed. A name that is undecided resolves to an address in it, so that no
// look-up leaves the machine, and the question waits for the connection, which has more patience.
var standInRange = netip.PrefixFrom(netip.AddrFrom4([4]byte{240, 0, 0, 0}), 8)

func (a *Access) standIn(name string) netip.Addr {
	a.mu.Lock()
	defer a.mu.Unlock()
	address, known := a.standIns[name]
	if n := len(a.standIns) + 1; !known {
		address = netip.AddrFrom4([4]byte{240, byte(n >> 16), byte(n >> 8), byte(n)})
		a.standIns[name], a.names[address] = address, []string{name}
	}
	return address
}

func (a *Access) learn(name string, address netip.Addr) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.names[address], name) {
		a.names[address] = append(a.names[address], name)
	}
}

// namesOf returns the names by which a command can have come to an address.
func (a *Access) namesOf(address netip.Addr) []string {
	listed := a.system().hosts[address]
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Concat(a.names[address], listed)
}

// isLocal reports whether a host is this machine, without looking it up.
func (a *Access) isLocal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return isOwn(address)
	}
	for address, names := range a.system().hosts {
		if slices.Contains(names, host) {
			return isOwn(address)
		}
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || host == a.system().name
}

func isOwn(address netip.Addr) bool {
	if address = address.Unmap().WithZone(""); address.IsLoopback() || address.IsUnspecified() {
		return true
	}
	own, _ := net.InterfaceAddrs() // if they cannot be listed, they count as other hosts
	return slices.ContainsFunc(own, func(one net.Addr) bool {
		prefix, err := netip.ParsePrefix(one.String())
		return err == nil && prefix.Addr() == address
	})
}

// normal returns a host as rules see it.
func normal(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().WithZone("").String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// isHost reports whether text is an address or a name, and so safe to put in a rule.
func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || text != "" && len(text) <= 253 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// system is how this machine resolves names.
type system struct {
	name        string
	hosts       map[netip.Addr][]string
	nameservers []netip.Addr
	search      []string
	// A name with fewer dots than this is tried in the search domains first.
	dots int
}

func readSystem() system {
	name, _ := os.Hostname()
	s := system{name: normal(name), hosts: map[netip.Addr][]string{}, dots: 1}
	for _, file := range []string{"/etc/hosts", "/etc/resolv.conf"} {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(strings.ToLower(string(text))) {
			line, _, _ = strings.Cut(line, "#")
			if words := strings.Fields(line); len(words) > 1 {
				s.add(words[0], words[1:])
			}
		}
	}
	return s
}

func (s *system) add(key string, values []string) {
	switch key {
	case "nameserver":
		if address, err := netip.ParseAddr(values[0]); err == nil {
			s.nameservers = append(s.nameservers, address.WithZone(""))
		}
	case "search", "domain":
		s.search = values
	case "options":
		for _, option := range values {
			if dots, ok := strings.CutPrefix(option, "ndots:"); ok {
				s.dots, _ = strconv.Atoi(dots)
			}
		}
	default:
		if address, err := netip.ParseAddr(key); err == nil {
			s.hosts[address] = append(s.hosts[address], values...)
		}
	}
}
