//go:build e2e

package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

func TestInstalledFromTheArchive(t *testing.T) {
	t.Parallel()
	archive, dir := givenPath(t, "GOALPOST_ARCHIVE"), t.TempDir()
	content, err := os.ReadFile(archive)
	expect.OK(t, err)
	sums, err := os.ReadFile(filepath.Join(filepath.Dir(archive), "SHA256SUMS"))
	expect.OK(t, err)
	if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(content), filepath.Base(archive)); !strings.Contains(string(sums), line) {
		t.Errorf("no %q in:\n%s", line, sums)
	}

	run(t, dir, buildEnvironment(), "tar", "-xzf", archive)
	name := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
	program := filepath.Join(dir, name, "goalpost")
	version := strings.Split(name, "-")[1]
	if got := run(t, dir, []string{}, program, "--version"); !strings.Contains(got, version) {
		t.Errorf("the version is %q, want %s", got, version)
	}
	reachesAGoal(t, program)
}

// This installs the last commit, not the working tree.
func TestInstalledFromAGitURL(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("../../..")
	expect.OK(t, err)
	clone, prefix := t.TempDir(), filepath.Join(t.TempDir(), "a prefix")
	run(t, clone, buildEnvironment(), "git", "clone", "--quiet", "file://"+checkout, ".")
	run(t, clone, buildEnvironment(), "make", "install", "PREFIX="+prefix)
	expect.OK(t, os.RemoveAll(clone))
	reachesAGoal(t, filepath.Join(prefix, "bin", "goalpost"))
}

// reachesAGoal has a program refuse a false claim and verify the mend.
func reachesAGoal(t *testing.T, program string) {
	t.Helper()
	p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{
		modeltest.Write("wrong.txt", "x"), modeltest.Report("complete", "It is there."),
		modeltest.Bash("echo hello > right.txt"), modeltest.Text("Now it is."),
	}})
	p.Write("README.md", "A project.\n")
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	output := run(t, p.Dir, p.Env, program, "goal", "Write right.txt", "--check", "grep hello right.txt")
	if !strings.Contains(output, "Complete (verified)") || p.Read("right.txt") != "hello\n" {
		t.Errorf("right.txt holds %q after:\n%s", p.Read("right.txt"), output)
	}
}

// buildEnvironment is what Go needs to find its settings and caches.
func buildEnvironment() (environ []string) {
	for _, name := range strings.Fields("PATH HOME XDG_CACHE_HOME XDG_CONFIG_HOME GOPATH GOCACHE GOMODCACHE GOFLAGS GOTOOLCHAIN") {
		environ = append(environ, name+"="+os.Getenv(name))
	}
	return environ
}

// givenPath returns the path in a variable that `make e2e` sets.
func givenPath(t *testing.T, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Fatalf("%s is not set: run `make e2e-go`", variable)
	}
	return path
}

func run(t *testing.T, dir string, environ []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}
