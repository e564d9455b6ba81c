package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// bashNames prefers Git's bash, since the one on PATH is often the launcher for WSL.
func bashNames() []string {
	var names []string
	if git, err := exec.LookPath("git"); err == nil {
		names = append(names, filepath.Join(git, "..", "..", "bin", "bash.exe"))
	}
	return append(names, filepath.Join(os.Getenv("ProgramFiles"), "Git", "bin", "bash.exe"), "bash")
}

// mayWriteIn matters only in a sandbox.
func mayWriteIn(string) bool { return true }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// watchdog needs no process here: Windows kills a job object's members when its owner dies.
type watchdog struct{}

func startWatchdog(string) (*watchdog, error) { return &watchdog{}, nil }

func (*watchdog) dismiss() {}

// processTree is a command's shell and all its descendants, held in a job object.
type processTree struct {
	leader *os.Process
	job    windows.Handle
}

// adopt takes charge of a new process. If Windows refuses the job object, only the leader is killed.
func (*watchdog) adopt(leader *os.Process) *processTree {
	job, _ := windows.CreateJobObject(nil, nil)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = leader.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return &processTree{leader: leader, job: job}
}

// terminate is as hard as kill, since a process with no console cannot be asked to stop.
func (t *processTree) terminate() { _ = windows.TerminateJobObject(t.job, killedCode) }

// kill ends the whole tree. It cannot tell whether any of it was left.
func (t *processTree) kill() bool {
	_ = t.leader.Kill()
	_ = windows.CloseHandle(t.job)
	return false
}
