//go:build unix

package shell

import (
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"goalpost/internal/config/platform"

	"golang.org/x/sys/unix"
)

// marksPerShell is the span of one Shell's marks. watchdog.sh knows its eight digits.
const marksPerShell = 1e8

//go:embed watchdog.sh
var watchdogScript string

func bashNames() []string { return []string{"bash", "/bin/bash"} }

func mayWriteIn(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return killedCode
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// watchdog is a small sh process that kills a Shell's commands if this process dies.
type watchdog struct {
	cmd *exec.Cmd

	mu       sync.Mutex
	input    io.Writer
	lastMark uint64
	groups   []int
}

func startWatchdog(scratch string) (*watchdog, error) {
	prefix := 1e9 + rand.Uint64N(9e9)
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "goalpost-watchdog", strconv.FormatUint(prefix, 10), scratch)
	cmd.Dir, cmd.SysProcAttr = "/", platform.Detached()
	cmd.Env = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{cmd: cmd, input: input, lastMark: prefix * marksPerShell}, cmd.Start()
}

// dismiss ends the watchdog without its clean-up.
func (w *watchdog) dismiss() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

// adopt takes charge of a session leader that has not started anything yet.
func (w *watchdog) adopt(leader *os.Process) *processTree {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastMark++
	marked := setMark(leader.Pid, w.lastMark)
	w.announce(append(w.groups, leader.Pid))
	return &processTree{watchdog: w, group: leader.Pid, mark: marked}
}

func (w *watchdog) release(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.announce(slices.DeleteFunc(w.groups, func(other int) bool { return other == group }))
}

func (w *watchdog) announce(groups []int) {
	w.groups = groups
	// If someone has killed the watchdog, commands still end with their calls and with Close.
	_, _ = io.WriteString(w.input, strings.Trim(fmt.Sprint(groups), "[]")+"\n")
}

// processTree is a command's shell and all its descendants: those in its process group, and those that
// have left the group but still bear its mark.
type processTree struct {
	watchdog *watchdog
	group    int
	mark     mark
}

// terminate asks the process group to stop.
func (t *processTree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }

// kill ends the whole tree, and reports whether any of it was left.
func (t *processTree) kill() bool {
	defer t.watchdog.release(t.group)
	inGroup := syscall.Kill(-t.group, syscall.SIGKILL) == nil
	return t.mark.killBearers() || inGroup
}
