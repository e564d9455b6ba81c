package shell

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Process ids are given out in order, and in less than wrapTime the order cannot come full circle.
	wrapTime = 100 * time.Millisecond
	// fewIDs are quicker to try than /proc is to list.
	fewIDs = 200
)

// mark labels a process and all its future descendants. It is the limit on file locks, which Linux
// has long ignored. Unlike a process group or a variable it survives setsid, env -i and the death
// of the parent, and it takes no privileges to set or to read.
type mark struct {
	value  uint64
	leader int
	// lastID was the newest process id when the mark was set, or is 0 if that is not known.
	lastID int
	setAt  time.Time
}

func setMark(pid int, value uint64) mark {
	m := mark{value: value, leader: pid, setAt: time.Now(), lastID: lastProcessID()}
	leaders.Store(pid, true)
	// This fails under a finite hard limit, which leaves the process group to go by.
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: value, Max: unix.RLIM_INFINITY}, nil)
	return m
}

// killBearers kills the processes that bear the mark, and reports whether there were any. It looks
// again after every find, since a process may have forked before it died.
func (m mark) killBearers() bool {
	defer leaders.Delete(m.leader)
	killed := map[int]bool{}
	for found := true; found; {
		found = false
		for _, pid := range m.candidates() {
			if !killed[pid] && hasMark(pid, m.value) && unix.Kill(pid, unix.SIGKILL) == nil {
				killed[pid], found = true, true
			}
		}
	}
	return len(killed) > 0
}

// candidates returns the ids that descendants can have: after a brief command, only those given out
// since it began.
func (m mark) candidates() (pids []int) {
	last := lastProcessID()
	if m.lastID == 0 || last < m.lastID || last > m.lastID+fewIDs || time.Since(m.setAt) > wrapTime {
		return processes()
	}
	for pid := m.lastID + 1; pid <= last; pid++ {
		pids = append(pids, pid)
	}
	return pids
}

func lastProcessID() int {
	fd, err := unix.Open("/proc/sys/kernel/ns_last_pid", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var text [16]byte
	size, _ := unix.Read(fd, text[:])
	id, _ := strconv.Atoi(string(bytes.TrimSpace(text[:max(size, 0)])))
	return id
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
