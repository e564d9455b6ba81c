package shell

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// SandboxAvailable names this system's sandbox, or says why there is none.
func SandboxAvailable() (name string, err error) { return trySandbox() }

// trySandbox tries once, since the sandbox cannot be used from inside another.
var trySandbox = sync.OnceValues(func() (string, error) {
	trial := seatbeltArguments(zones{{"/", readable}, {"/private/tmp", writable}, {"/private/tmp/a/b", hidden}}, nil)
	if output, err := exec.Command(sandboxExec, append(trial, "/usr/bin/true")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("sandbox-exec does not work here: %w: %s", err, strings.TrimSpace(string(output)))
	}
	return "sandbox-exec", nil
})

// Supervision says how far the sandbox, if there is one, holds commands to its rules for hosts and repositories.
func Supervision() Oversight { return Oversight{} }

func startConfined(cmd *exec.Cmd, all zones, view *View, e *confinement) error {
	if len(view.Mounts) > 0 {
		return errNoMounts
	}
	// Apple's compilers keep their caches in C, beside the user's temporary folder T.
	if temporary := Resolve(os.TempDir()); filepath.Base(temporary) == "T" {
		all = slices.Insert(all, 1, zone{filepath.Join(filepath.Dir(temporary), "C"), writable})
	}
	cmd.Args = slices.Concat([]string{sandboxExec}, seatbeltArguments(all, e), []string{"--"}, cmd.Args)
	cmd.Path = sandboxExec
	return cmd.Start()
}
