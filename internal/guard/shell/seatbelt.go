//go:build darwin || linux

package shell

import (
	"fmt"
	"strings"
)

// seatbeltBase keeps a command from writing, from inspecting or signalling processes outside its
// sandbox, and from having macOS start a program for it.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write*)
(deny signal)
(allow signal (target same-sandbox))
(deny process-info*)
(allow process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny lsopen)
(deny appleevent-send)
(deny job-creation)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|fd/[0-9]+|ttys[0-9]+)$"))
`

// seatbeltOffline leaves a command this machine, and so the confinement's proxy. It takes away the
// services that would look up a name or fetch an address for it.
const seatbeltOffline = `(deny network-outbound (remote ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))
(deny network-outbound (remote ip "localhost:53"))
(deny network-outbound (literal "/private/var/run/mDNSResponder"))
(deny mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.nsurlsessiond"))
`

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
		hidden:   "(deny file-read-data file-write* (subpath %[1]s))\n(deny network-outbound (subpath %[1]s))\n",
		readable: "(allow file-read-data (subpath %[1]s))\n(deny file-write* (subpath %[1]s))\n",
		writable: "(allow file-read-data file-write* (subpath %[1]s))\n(allow network-outbound (subpath %[1]s))\n",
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
	if e != nil {
		profile.WriteString(seatbeltOffline)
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
