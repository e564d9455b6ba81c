package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"goalpost/internal/dev/expect"
)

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
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "goalpost-tools", fmt.Sprintf("npm-%.6x", sha256.Sum256(fmt.Append(nil, packages))))
	modules := filepath.Join(dir, "node_modules")
	if _, err := os.Stat(filepath.Join(modules, ".package-lock.json")); err != nil {
		args := append([]string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)
		if output, err := exec.Command("npm", args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("npm %v: %w\n%s", args, err, output)
		}
	}
	return modules, nil
}
