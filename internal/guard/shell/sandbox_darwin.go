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

// sandboxWorks tries the sandbox once, since it cannot be used from inside another.
var sandboxWorks = sync.OnceValue(func() error {
	trial := seatbeltArguments(zones{{"/", readable}, {"/private/tmp", writable}, {"/private/tmp/a/b", hidden}}, nil)
	if output, err := exec.Command(sandboxExec, append(trial, "/usr/bin/true")...).CombinedOutput(); err != nil {
		return fmt.Errorf("sandbox-exec does not work here: %w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
})

// SandboxAvailable names this system's sandbox, or says why there is none.
func SandboxAvailable() (name string, err error) {
	if err := sandboxWorks(); err != nil {
		return "", err
	}
	return "sandbox-exec", nil
}

// Supervision says how far the sandbox, if there is one, holds commands to its rules for hosts and repositories.
func Supervision() Oversight { return Oversight{} }

func startConfined(cmd *exec.Cmd, all zones, e *confinement) error {
	// Apple's compilers keep their caches in C, beside the user's temporary folder T.
	if temporary := Resolve(os.TempDir()); filepath.Base(temporary) == "T" {
		all = slices.Insert(all, 1, zone{filepath.Join(filepath.Dir(temporary), "C"), writable})
	}
	cmd.Args = slices.Concat([]string{sandboxExec}, seatbeltArguments(all, e), []string{"--"}, cmd.Args)
	cmd.Path = sandboxExec
	return cmd.Start()
}
