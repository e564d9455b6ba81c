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

func startConfined(*exec.Cmd, zones) error { return errNoSandbox }
