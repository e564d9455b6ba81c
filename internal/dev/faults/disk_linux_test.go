//go:build e2e

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// privateMounts reports whether the test has a mount namespace of its own. If not, it runs the
// test again in one.
func privateMounts(t *testing.T) bool {
	t.Helper()
	const variable = "GOALPOST_TEST_MOUNTS"
	if os.Getenv(variable) != "" {
		return true
	}
	t.Parallel()
	self, err := os.Executable()
	expect.OK(t, err)
	again := exec.Command("unshare", "--map-root-user", "--mount", self, "-test.run=^"+t.Name()+"$")
	again.Env = []string{variable + "=1", "PATH=" + os.Getenv("PATH"), "GOALPOST_BIN=" + e2e.Binary(t)}
	if output, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// mountSmallDisk puts a file system of 4 MB at dir.
func mountSmallDisk(t *testing.T, dir string) {
	t.Helper()
	expect.OK(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=4m,mode=0700"))
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
}

// fill leaves no room on the small disk at dir, until free is called.
func fill(t *testing.T, dir string) (free func()) {
	t.Helper()
	path := filepath.Join(dir, "filler.local")
	if os.WriteFile(path, make([]byte, 5<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	return func() { expect.OK(t, os.Remove(path)) }
}

const noSpace = "no space left on device"

func TestAHomeOnAFullDisk(t *testing.T) {
	if !privateMounts(t) {
		return
	}
	p := broken(t, modeltest.Write("try.txt", "x"), mend.HeldAt("full"))
	mountSmallDisk(t, p.Home)
	p.Configure("")
	running := p.Start("goal", "Mend it", "--check", isMended)
	p.Model.WaitHeld(t, "full")
	free := fill(t, p.Home)
	p.Model.Release("full")
	running.Wait().Expect(4, noSpace)

	p.Run("goal", "status").Expect(0, "Paused", "Mend it")
	p.Run("goal", "resume").Expect(1, noSpace)
	p.Run("goal", "Another", "--check", "false").Expect(1, noSpace)
	p.Run("rewind", "--yes").Expect(1, noSpace)
	if p.Read("try.txt") != "x" {
		t.Fatal("the work is lost")
	}
	free()
	p.Model.Load(modeltest.Script{})
	resumeToTheEnd(p, p.Goal().ID)
}

func TestAProjectOnAFullDisk(t *testing.T) {
	if !privateMounts(t) {
		return
	}
	p := broken(t, modeltest.Bash("rm large.txt; echo mended >state.txt"), done)
	mountSmallDisk(t, p.Dir)
	large := strings.Repeat("line\n", 20_000)
	p.Write("state.txt", "broken\n")
	p.Write("large.txt", large)
	p.Write(".gitignore", "*.local\n")
	p.Run("goal", "Mend it", "--check", isMended).Expect(0)
	free := fill(t, p.Dir)

	p.Run("rewind", "--yes").Expect(1, noSpace, "Rewind again to finish it")
	if left, _ := os.ReadDir(p.Dir); len(left) != 3 || p.Read("state.txt") != "mended\n" {
		t.Fatalf("the failed rewind left %v", left)
	}
	free()
	if p.Run("rewind", "--yes").Expect(0); p.Read("large.txt") != large || p.Read("state.txt") != "broken\n" {
		t.Fatal("the rewind was not finished")
	}
}

func TestAReadOnlyHome(t *testing.T) {
	if !privateMounts(t) {
		return
	}
	const readOnly = "read-only file system"
	p := broken(t)
	mountSmallDisk(t, p.Home)
	p.Configure("")
	goal := paused(p, "Mend it")
	expect.OK(t, unix.Mount("", p.Home, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
	for _, command := range []string{"status", "list", "report"} {
		p.Run("goal", command).Expect(0, "Mend it")
	}
	for _, command := range []string{"goal resume", "goal clear", "goal Another", "run Hello", "rewind --yes"} {
		p.Run(strings.Fields(command)...).Expect(1, readOnly, p.Home)
	}
	expect.OK(t, unix.Mount("", p.Home, "", unix.MS_REMOUNT|unix.MS_BIND, ""))
	resumeToTheEnd(p, goal.ID)
}
