//go:build darwin || linux

package shell

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed seatbelt.sb
var seatbeltBase string

// seatbeltLocal leaves a command this machine, and so the confinement's proxy, but no way to look up a name.
const seatbeltLocal = `(allow network-outbound (remote ip "localhost:*"))
(deny network-outbound (remote ip "localhost:53"))
`

// seatbeltOnline is for a program of Goalpost's own that must be able to outlive the proxy.
const seatbeltOnline = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.dnssd.service"))
`

// A command reaches the Unix sockets in the places that it may write to, which Docker's are not among.
const (
	seatbeltOpenSockets   = "(allow network-outbound (remote unix-socket (subpath %[1]s)))\n"
	seatbeltClosedSockets = "(deny network-outbound (remote unix-socket (subpath %[1]s)))\n"
	// agentSockets matches where, in a temporary folder, programs listen that would act for a command: launchd's
	// ssh-agent and display, terminals, editors and container engines.
	agentSockets = `/(com\.apple\.launchd\.|tmux-|ssh-|vscode-|nvim\.|emacs[0-9]|zellij-|podman|docker|colima|lima)`
)

// seatbeltObjects keeps the objects of a repository, which git never changes and can do without removing.
const seatbeltObjects = `(deny file-write-unlink file-write-data (require-all (subpath %s)
  (regex #"/objects/([0-9a-f][0-9a-f]/[0-9a-f]+|pack/pack-[0-9a-f]+\.(pack|idx))$")))
(deny file-write-unlink (literal %[1]s))
`

// seatbeltArguments returns the options that make sandbox-exec enforce the zones, and leave the
// network to the confinement if there is one. In a profile the last rule that matches wins. Paths go in
// as parameters, so that they need no quoting.
func seatbeltArguments(all zones, e *confinement) []string {
	rules := [...]string{
		hidden:   "(deny file-read-data file-write* (subpath %[1]s))\n" + seatbeltClosedSockets,
		readable: "(allow file-read-data (subpath %[1]s))\n(deny file-write* (subpath %[1]s))\n" + seatbeltClosedSockets,
		writable: "(allow file-read-data file-write* (subpath %[1]s))\n" + seatbeltOpenSockets,
	}
	var arguments []string
	parameter := func(path string) string {
		name := fmt.Sprint("P", len(arguments))
		arguments = append(arguments, "-D"+name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	for _, zone := range all[1:] { // the first is the root folder, which the base covers
		fmt.Fprintf(&profile, rules[zone.access], parameter(zone.path))
	}
	for _, dir := range all.pinned() {
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal %s))\n", parameter(dir))
	}
	fmt.Fprintf(&profile, "(deny network-outbound (remote unix-socket (path-regex #\"%s\")))\n", agentSockets)
	if e == nil {
		profile.WriteString(seatbeltOnline)
	} else {
		// What listens in these is a command's own, or the user has named it.
		for _, dir := range slices.Concat([]string{e.scratch, e.layout.Root}, e.layout.Writable) {
			fmt.Fprintf(&profile, seatbeltOpenSockets, parameter(dir))
		}
		profile.WriteString(seatbeltLocal)
		for _, port := range e.gate.LocalProxyPorts() {
			fmt.Fprintf(&profile, "(deny network-outbound (remote ip \"localhost:%d\"))\n", port)
		}
	}
	if e != nil && e.git != nil {
		for _, top := range e.git.own {
			fmt.Fprintf(&profile, seatbeltObjects, parameter(top))
		}
	}
	return append(arguments, "-p", profile.String())
}
