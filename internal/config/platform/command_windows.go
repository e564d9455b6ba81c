package platform

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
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
