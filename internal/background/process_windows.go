package background

import "syscall"

// createNoWindow gives a process a console of its own that is never shown.
const createNoWindow = 0x08000000

// apart gives a process its own console and process group.
func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: createNoWindow | syscall.CREATE_NEW_PROCESS_GROUP}
}

// withholdOpenFiles has nothing to do: a child inherits only the handles that it is given.
func withholdOpenFiles() {}
