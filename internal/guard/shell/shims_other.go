//go:build !darwin

package shell

// writeShims has nothing to write: only macOS has programs that cannot run in the sandbox.
func writeShims(string) string { return "" }
