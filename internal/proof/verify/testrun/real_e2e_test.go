//go:build e2e

package testrun

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRealRunners(t *testing.T) {
	for _, name := range []string{"pytest", "unittest", "cargo", "maven"} {
		t.Run(name, func(t *testing.T) { openSample(t, name).runReal(t) })
	}
}

// TestRealWhereInstalled comes after the Maven sample, from which Gradle takes JUnit.
func TestRealWhereInstalled(t *testing.T) {
	for _, name := range []string{"gradle", "cargo-nextest", "bun", "deno", "tape", "rspec", "phpunit", "dotnet", "ctest"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				t.Skip("it is not installed; its recorded runs are replayed")
			}
			openSample(t, name).runReal(t)
		})
	}
}

func TestRealJavaScriptRunners(t *testing.T) {
	cache, err := os.UserCacheDir()
	must(t, err)
	tools := filepath.Join(cache, "goalpost-tools", "js-runners")
	if _, err := os.Stat(filepath.Join(tools, "node_modules", ".package-lock.json")); err != nil {
		install := exec.CommandContext(t.Context(), "npm", "install", "--prefix", tools, "--no-audit", "--no-fund", "jest@29.7.0",
			"vitest@3.2.4", "mocha@10.8.2")
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	for _, name := range []string{"jest", "vitest", "mocha"} {
		t.Run(name, func(t *testing.T) {
			s := openSample(t, name)
			must(t, os.Symlink(filepath.Join(tools, "node_modules"), filepath.Join(s.root, "node_modules")))
			s.runReal(t)
		})
	}
}
