package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

// patience bounds every wait. It is long enough for a heavily loaded machine.
const patience = 90 * time.Second

// Project is an empty folder with all that goalpost needs to work in it. Its methods fail the test
// on any error, and everything is removed when the test ends.
type Project struct {
	// Dir is where commands run, at first the project's root.
	Dir string
	// Home is GOALPOST_HOME. HOME is its parent.
	Home  string
	Model *modeltest.Server
	// Env is the whole environment of every command. Append to it to add or replace a variable.
	Env []string
	// Patience is how long a command may take to end.
	Patience time.Duration

	t       testing.TB
	scratch string
}

// New returns a project whose model follows script. Of the test's environment it has only PATH.
func New(t testing.TB, script modeltest.Script) *Project {
	t.Helper()
	// The name is short because a socket's path is limited to about 100 bytes.
	scratch, err := os.MkdirTemp("", "gp") //nolint:usetesting // t.TempDir holds the test's whole name.
	expect.OK(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })
	scratch, err = filepath.EvalSymlinks(scratch)
	expect.OK(t, err)

	user := filepath.Join(scratch, "user")
	p := &Project{
		Dir: filepath.Join(scratch, "project"), Home: filepath.Join(user, ".goalpost"),
		Model: modeltest.Start(t, script), t: t, scratch: scratch,
	}
	p.Patience = patience
	p.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + user, "GOALPOST_HOME=" + p.Home, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}, p.Model.Env()...)
	if runtime.GOOS == "windows" { // where programs cannot do without these
		p.Env = append(p.Env, "USERPROFILE="+user, "LOCALAPPDATA="+user, "TEMP="+os.TempDir(), "ProgramFiles="+os.Getenv("ProgramFiles"))
	}
	expect.OK(t, os.MkdirAll(p.Dir, 0o755))
	expect.OK(t, os.MkdirAll(p.Home, 0o700))
	p.Configure("")
	return p
}

// Configure replaces the user's config.toml. Where there is no sandbox, and the text has no
// [permissions] table, it adds the mode full, without which nothing would run unattended.
func (p *Project) Configure(toml string) {
	p.t.Helper()
	if _, err := shell.SandboxAvailable(); err != nil && !strings.Contains(toml, "[permissions]") {
		toml += "\n[permissions]\nmode = \"full\"\n"
	}
	expect.OK(p.t, os.WriteFile(filepath.Join(p.Home, "config.toml"), []byte(toml), 0o600))
}

// Write creates a file, with its folders. It is executable if it begins with #!.
func (p *Project) Write(path, content string) {
	p.t.Helper()
	path = filepath.Join(p.Dir, path)
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	expect.OK(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	expect.OK(p.t, os.WriteFile(path, []byte(content), mode))
}

// Read returns a file's content, or "" if there is no such file.
func (p *Project) Read(path string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, path))
	if !os.IsNotExist(err) {
		expect.OK(p.t, err)
	}
	return string(data)
}

// Git runs git in the project and returns its trimmed output.
func (p *Project) Git(args ...string) string {
	p.t.Helper()
	git := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	git.Dir, git.Env = p.Dir, p.Env
	output, err := git.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit makes the project a repository, if it is not one, and commits all its files.
func (p *Project) Commit() {
	p.t.Helper()
	p.Git("init", "--quiet")
	p.Git("add", "--all")
	p.Git("commit", "--quiet", "--allow-empty", "--message", "Add the files")
}

// Goal returns what `goal status --json [id]` prints: the goal, or nil.
func (p *Project) Goal(id ...string) *protocol.Goal {
	p.t.Helper()
	var goal *protocol.Goal
	result := p.Run(append([]string{"goal", "status", "--json"}, id...)...).Expect(0)
	expect.OK(p.t, json.Unmarshal([]byte(result.Stdout), &goal))
	return goal
}

// Until waits for a condition that nothing announces. What names it in the failure.
func (p *Project) Until(what string, holds func() bool) {
	p.t.Helper()
	if !Poll(holds) {
		p.t.Fatalf("gave up waiting for %s", what)
	}
}

// Poll waits for a condition that nothing announces. It reports whether it came to hold in time.
func Poll(holds func() bool) bool {
	ticker := time.NewTicker(25 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
