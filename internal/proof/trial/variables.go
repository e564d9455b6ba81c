package trial

import (
	"strings"

	"goalpost/internal/config/platform"
)

// variables are NAME=value pairs, of which the last for a name counts.
type variables []string

func (v variables) get(name string) string { return platform.Current.Getenv(v, name) }

// withoutServers returns the variables that keep build tools from handing their work to a server,
// or to a cache by path, that knows the real project.
func withoutServers(env variables) []string {
	added := []string{
		"GRADLE_OPTS=" + strings.TrimSpace(env.get("GRADLE_OPTS")+" -Dorg.gradle.daemon=false"),
		"NX_DAEMON=false", "MSBUILDDISABLENODEREUSE=1",
	}
	if strings.Contains(env.get("RUSTC_WRAPPER"), "sccache") {
		added = append(added, "RUSTC_WRAPPER=")
	}
	if env.get("PYTHONPYCACHEPREFIX") != "" {
		added = append(added, "PYTHONPYCACHEPREFIX=")
	}
	return added
}
