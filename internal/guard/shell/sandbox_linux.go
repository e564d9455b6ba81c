package shell

import (
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// keptCapabilities are those that builds run by root rely on: owning, changing and becoming other
// users, and low ports. Among the rest are several that read other processes despite Landlock.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER |
	1<<unix.CAP_FSETID | 1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID |
	1<<unix.CAP_NET_BIND_SERVICE

// SandboxAvailable names this system's sandbox, or says why there is none.
func SandboxAvailable() (name string, err error) {
	abi, err := landlockABI()
	if err != nil {
		return "", fmt.Errorf("this kernel has no usable Landlock (it needs Linux 5.13 with Landlock enabled): %w", err)
	}
	return fmt.Sprintf("Landlock (ABI %d)", abi), nil
}

// startConfined restricts one thread of this process and starts cmd from it, which is far cheaper
// than going through a helper program.
//
// The child shares that thread's Landlock domain, so it could signal the thread, or read this
// process's memory and keys through the thread's folder in /proc. startConfined therefore returns
// only when the thread is gone, and the child must run nothing until then.
//
// The command gets the view's mounts. Without zones there is no sandbox, and without a confinement the network is open.
func startConfined(cmd *exec.Cmd, all zones, view *View, e *confinement) error {
	_, masked := splitMasked(all)
	helped := len(masked)+len(view.Mounts) > 0 && !view.NoMounts && helperCanMount()
	supervised := e != nil && filterWorks() == nil
	offline := supervised && canBorrowSockets() // the supervisor makes every connection
	var err error
	thread := onDisposableThread(func() {
		if helped {
			throughHelper(cmd, all, view.Mounts, offline)
		} else {
			err = confineThread(all, view, offline)
		}
		if err == nil && supervised { // last, or it would stop this thread's own calls
			err = e.supervise()
		}
		if err != nil {
			err = fmt.Errorf("set up the sandbox: %w", err)
			return
		}
		err = cmd.Start()
	})
	// A Go timer would round this wait up to a millisecond.
	pause := unix.NsecToTimespec(int64(20 * time.Microsecond))
	for unix.Tgkill(unix.Getpid(), thread, 0) == nil {
		_ = unix.Nanosleep(&pause, nil)
	}
	return err
}

// onDisposableThread runs work on a thread that then exits, and returns the thread's id.
func onDisposableThread(work func()) int {
	thread := make(chan int)
	go func() {
		runtime.LockOSThread() // Go ends a thread whose goroutine returns while locked to it
		if unix.Gettid() == unix.Getpid() {
			// The main thread never exits. Holding it makes the next attempt land elsewhere.
			defer runtime.UnlockOSThread()
			thread <- onDisposableThread(work)
			return
		}
		work()
		thread <- unix.Gettid()
	}()
	return <-thread
}

func confineThread(all zones, view *View, offline bool) error {
	err := mountView(view.Mounts)
	if err != nil || len(all) == 0 {
		return err
	}
	if !view.NoMounts {
		all, err = maskWithMounts(all)
	}
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if err := restrictThread(all, offline); err != nil {
		return err
	}
	return dropCapabilities()
}

// dropCapabilities is for good: with no_new_privs, not even root regains any by starting a program.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	kept := sets[0].Permitted & keptCapabilities
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}
