//go:build !linux && !darwin

package shell

import (
	"errors"
	"os/exec"
	"runtime"
)

var errNoSandbox = errors.New("there is no sandbox for " + runtime.GOOS)

// SandboxAvailable names this system's sandbox, or says why there is none.
func SandboxAvailable() (name string, err error) { return "", errNoSandbox }

// Supervision says how far the sandbox, if there is one, holds commands to its rules for hosts and repositories.
func Supervision() Oversight { return Oversight{Gap: errNoSandbox.Error()} }

// startConfined is reached only for a view's mounts.
func startConfined(*exec.Cmd, zones, *View, *confinement) error { return errNoMounts }
