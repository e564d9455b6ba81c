//go:build unix

package platform

import (
	"os/exec"
	"syscall"
)

// Command is exec.Command for a program that the user names. attributes may be nil.
func Command(argv []string, attributes *syscall.SysProcAttr) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = attributes
	return cmd
}

// Detached gives a process its own session and group, and so no terminal.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
