package shell

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// setMark labels a process and all its future descendants. The mark is the limit on file locks,
// which Linux has long ignored. Unlike a process group or a variable it survives setsid, env -i
// and the death of the parent, and it takes no privileges to set or to read.
func setMark(pid int, mark uint64) {
	// This fails under a finite hard limit, which leaves the process group to go by.
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: unix.RLIM_INFINITY}, nil)
}

// killMarked kills the processes that bear a mark, and reports whether there were any. It looks
// again after every find, since a process may have forked before it died.
func killMarked(mark uint64) bool {
	killed := map[int]bool{}
	for found := true; found; {
		found = false
		for _, pid := range processes() {
			if !killed[pid] && hasMark(pid, mark) && unix.Kill(pid, unix.SIGKILL) == nil {
				killed[pid], found = true, true
			}
		}
	}
	return len(killed) > 0
}

func processes() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	pids, own := make([]int, 0, len(names)), os.Getpid()
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil && pid != own {
			pids = append(pids, pid)
		}
	}
	return pids
}

func hasMark(pid int, mark uint64) bool {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit)
	if errors.Is(err, unix.EPERM) && os.Geteuid() == 0 { // root's commands can become other users
		limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
		return bytes.Contains(limits, []byte(" "+strconv.FormatUint(mark, 10)+" "))
	}
	return err == nil && limit.Cur == mark
}
