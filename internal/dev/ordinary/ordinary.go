//go:build linux

// Package ordinary lets tests that run as root run again as an ordinary user.
package ordinary

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"goalpost/internal/dev/expect"
)

// A User is a user's id.
type User uint32

// Nobody has an account, which some tools need. Unlisted has none, and differs from the id that a user namespace shows for strangers.
const (
	Nobody   User = 65534
	Unlisted User = 4242
)

// Rerun runs the matching tests of this binary with only these variables, and returns their output. PATH may be left out.
func (u User) Rerun(t *testing.T, tests string, env ...string) string {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("these tests are running as an ordinary user already")
	}
	dir := PublicDir(t)
	binary, err := os.ReadFile("/proc/self/exe")
	expect.OK(t, err)
	expect.Written(t, dir+"/test", string(binary))
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run", tests)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=/usr/local/bin:/usr/bin:/bin"}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(u), Gid: uint32(u)}}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- ") {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
	return string(output)
}

// PublicDir returns a temporary folder that other users can enter, as t.TempDir's is not.
func PublicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "public") //nolint:usetesting // see above
	expect.OK(t, err)
	t.Cleanup(func() { expect.OK(t, os.RemoveAll(dir)) })
	expect.OK(t, os.Chmod(dir, 0o755))
	return dir
}
