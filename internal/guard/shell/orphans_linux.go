package shell

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// satisfyYama makes sure that this process may read its commands' calls. In Ubuntu and others it may
// read those of its descendants only, so it adopts the daemons that would cease to be such.
func satisfyYama() error {
	switch scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); {
	case string(scope) == "1\n":
		becomeReaper()
	case string(scope) == "2\n" && os.Geteuid() != 0, string(scope) == "3\n":
		return errors.New("kernel.yama.ptrace_scope is above 1")
	}
	return nil
}

// leaders holds the ids of the marked processes that this one started, and waits for, itself.
var leaders sync.Map

func becomeReaper() {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // it cannot fail since Linux 3.4
	go func() {
		for range ended {
			reapOrphans()
		}
	}()
}

// reapOrphans knows an orphan by the mark of its command.
func reapOrphans() {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			pid, _ := strconv.Atoi(child)
			// A leader is listed before it is marked.
			marked := isMarked(pid)
			if _, leads := leaders.Load(pid); marked && !leads {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
			}
		}
	}
}

// isMarked reports whether a process belongs to a command.
func isMarked(pid int) bool {
	var own, limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_LOCKS, &own) == nil && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur != own.Cur
}
