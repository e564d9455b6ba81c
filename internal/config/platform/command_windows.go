package platform

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// Command is exec.Command for a program that the user names, which PATHEXT may find to be a batch file.
// attributes may be nil.
func Command(argv []string, attributes *syscall.SysProcAttr) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = attributes
	if script, err := exec.LookPath(argv[0]); err == nil && isBatch(script) {
		if attributes == nil {
			cmd.SysProcAttr = &syscall.SysProcAttr{}
		}
		cmd.Path = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
		cmd.SysProcAttr.CmdLine, cmd.Err = batchLine(filepath.Clean(script), argv[1:])
	}
	return cmd
}

// Detached gives a process its own group, and a console that is never shown.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
