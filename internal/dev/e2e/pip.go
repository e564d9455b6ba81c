package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"goalpost/internal/dev/expect"
)

// Pip installs a Python program, given as NAME==VERSION, once for this user. It returns a folder that
// holds that program alone, to be put on PATH.
func Pip(t testing.TB, requirement string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	expect.OK(t, err)
	name, version, _ := strings.Cut(requirement, "==")
	dir := filepath.Join(cache, "goalpost-tools", name+"-"+version)
	expect.OK(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, "lock"))
	expect.OK(t, lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
		const install = `python3 -m venv "$0/env" && "$0/env/bin/pip" install -q "$1" && ln -sf "env/bin/$2" "$0/$2"`
		if output, err := exec.Command("sh", "-c", install, dir, requirement, name).CombinedOutput(); err != nil {
			t.Fatalf("installing %s: %v\n%s", requirement, err, output)
		}
	}
	return dir
}
