package shell

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"goalpost/internal/config/platform"

	"golang.org/x/sys/unix"
)

// An ordinary user may mount only in a user namespace, which a process with threads cannot enter.
// So where the sandbox needs mounts, this program is started again in one, under helperName. There
// it confines itself and becomes the command.
const helperName = "goalpost-sandbox"

// A mount among the helper's arguments starts with mountFlag.
const (
	mountFlag  = "--mount"
	mountWords = 6
)

// cannotExecuteCode is what shells exit with for a command that they cannot start.
const cannotExecuteCode = 126

// Every program that has a Shell must answer as the helper, before it does anything else.
func init() {
	if len(os.Args) == 0 || os.Args[0] != helperName {
		return
	}
	runtime.LockOSThread()
	if len(os.Args) == 1 && enterOwnMounts() {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "goalpost: set up the sandbox:", becomeCommand(os.Args[1:]))
	os.Exit(cannotExecuteCode)
}

// helperCanMount tries once, since many systems forbid user namespaces or mounts in them. Root needs
// none, and in one would lose its rights over other users' files.
var helperCanMount = sync.OnceValue(func() bool {
	trial := &exec.Cmd{Path: "/proc/self/exe", Args: []string{helperName}, Env: []string{}, SysProcAttr: inUserNamespace()}
	return os.Geteuid() != 0 && trial.Run() == nil
})

// inUserNamespace keeps the user's own ids, and gives the right to mount.
func inUserNamespace() *syscall.SysProcAttr {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	attr := platform.Detached()
	attr.Cloneflags, attr.AmbientCaps = unix.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
	attr.UidMappings, attr.GidMappings = same(os.Geteuid()), same(os.Getegid())
	return attr
}

// throughHelper puts the helper before cmd. Its arguments are the zones, each a digit for the access
// and the path, then "--", the folder and the command. Before them come offline and the mounts,
// each of which takes mountWords.
func throughHelper(cmd *exec.Cmd, all zones, mounts []Mount, offline bool) {
	args := []string{helperName, strconv.FormatBool(offline)}
	for _, mount := range mounts {
		args = append(args, mountFlag, mount.From, mount.At, strconv.FormatBool(mount.ReadOnly), mount.Upper, mount.Work)
	}
	for _, zone := range all {
		args = append(args, fmt.Sprintf("%d%s", zone.access, zone.path))
	}
	cmd.Path, cmd.Args, cmd.SysProcAttr = "/proc/self/exe", slices.Concat(args, []string{"--", cmd.Dir}, cmd.Args), inUserNamespace()
	if len(mounts) > 0 {
		cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps, overlayCapabilities...)
	}
}

// becomeCommand returns only if it fails.
func becomeCommand(args []string) error {
	if len(args) == 0 {
		return unix.EPERM // the trial has no command
	}
	var view View
	offline, args := args[0] == "true", args[1:]
	for ; len(args) > mountWords && args[0] == mountFlag; args = args[mountWords:] {
		view.Mounts = append(view.Mounts, Mount{From: args[1], At: args[2], ReadOnly: args[3] == "true", Upper: args[4], Work: args[5]})
	}
	end := slices.Index(args, "--")
	var all zones
	for _, arg := range args[:end] {
		all = append(all, zone{arg[1:], access(arg[0] - '0')})
	}
	if err := confineThread(all, &view, offline); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil { // outside the sandbox too
		return err
	}
	dir, command := args[end+1], args[end+2:]
	if err := unix.Chdir(dir); err != nil { // the old working folder lies beneath the mounts
		return err
	}
	return syscall.Exec(command[0], command, os.Environ())
}
