//go:build unix

package acp

import (
	"os"
	"syscall"
)

// ownGroup keeps the terminal's Ctrl-C from the agent, and lets its children be killed with it.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
