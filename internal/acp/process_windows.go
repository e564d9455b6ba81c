package acp

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// ownGroup keeps the terminal's Ctrl-C from the agent.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killGroup(leader *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}
