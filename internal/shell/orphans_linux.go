package shell

import (
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps a command's daemons among this process's descendants. Where Yama is on, as in
// Ubuntu, an ordinary user may read the calls of those only.
func adoptOrphans() {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) == "1\n" {
		becomeReaper()
	}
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
	var own unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_LOCKS, &own)
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			pid, _ := strconv.Atoi(child)
			// A leader is listed before it is marked.
			marked := !hasMark(pid, own.Cur)
			if _, leads := leaders.Load(pid); marked && !leads {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
			}
		}
	}
}
