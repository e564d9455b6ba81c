//go:build e2e

package shell

// The toolchain tests also use package permit, which imports this one.
var (
	RerunUnprivileged = rerunUnprivileged
	PublicDir         = publicDir
)
