package shell

import (
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed swift.sh
var swiftShim []byte

// writeShims returns a folder for the start of PATH, with a swift and a ps that work in the sandbox.
// It is under home, where no command can add a program to it. Without one of them, the system's own
// program says what is wrong.
func writeShims(home string) string {
	dir := filepath.Join(home, "shims")
	if home == "" || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	install(filepath.Join(dir, "swift"), swiftShim, nil)
	// No sandbox may start /bin/ps, which runs as root. Outside the sandbox it would show every process's
	// environment, so commands get a copy without the privilege, or the entitlements that its signature gives.
	if ps := filepath.Join(dir, "ps"); !exists(ps) {
		if program, err := os.ReadFile("/bin/ps"); err == nil {
			install(ps, program, func(path string) error {
				return exec.Command("/usr/bin/codesign", "--force", "--sign", "-", path).Run()
			})
		}
	}
	return dir
}

// install puts a program in place whole, since other sessions may be running it.
func install(path string, program []byte, finish func(path string) error) {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(program)
	if err = errors.Join(err, draft.Chmod(0o700), draft.Close()); err == nil && (finish == nil || finish(draft.Name()) == nil) {
		_ = os.Rename(draft.Name(), path) // see writeShims
	}
}
