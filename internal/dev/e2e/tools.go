package e2e

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"goalpost/internal/dev/expect"
)

// inToolFolder runs a command for a folder of the user's cache, unless done names a file that is in it.
// Other processes wait meanwhile, so that packages under test share the work.
func inToolFolder(name, done string, command func(dir string) *exec.Cmd) (dir string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(cache, "goalpost-tools", name)
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := cmp.Or(os.MkdirAll(dir, 0o755), lock.Lock()); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(filepath.Join(dir, done)); err != nil || done == "" {
		cmd := command(dir)
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%v: %w\n%s", cmd, err, output)
		}
	}
	return dir, nil
}

// NPM is InstallNPM for a test.
func NPM(t testing.TB, packages ...string) string {
	t.Helper()
	modules, err := InstallNPM(packages...)
	expect.OK(t, err)
	return modules
}

// InstallNPM installs packages, given as NAME@VERSION, once for this user and without their install
// scripts. It returns their node_modules folder.
func InstallNPM(packages ...string) (string, error) {
	name := fmt.Sprintf("npm-%.6x", sha256.Sum256(fmt.Append(nil, packages)))
	dir, err := inToolFolder(name, "node_modules/.package-lock.json", func(dir string) *exec.Cmd {
		return exec.Command("npm", append([]string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)...)
	})
	return filepath.Join(dir, "node_modules"), err
}

// Pip installs a Python program, given as NAME==VERSION, once for this user. It returns a folder that
// holds that program alone, to be put on PATH.
func Pip(t testing.TB, requirement string) string {
	t.Helper()
	const install = `python3 -m venv "$0/env" && "$0/env/bin/pip" install -q "$1" && ln -sf "env/bin/$2" "$0/$2"`
	name, version, _ := strings.Cut(requirement, "==")
	dir, err := inToolFolder(name+"-"+version, name, func(dir string) *exec.Cmd {
		return exec.Command("sh", "-c", install, dir, requirement, name)
	})
	expect.OK(t, err)
	return dir
}
