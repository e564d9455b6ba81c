//go:build !linux

package shell

// eraseFromOwnEnvironment needs Linux's /proc.
func eraseFromOwnEnvironment([]string) {}
