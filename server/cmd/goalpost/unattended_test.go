//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
)

func TestTheDocumentedCIScriptReportsWhenCancelledAndWhenComplete(t *testing.T) {
	commits := modeltest.Bash("git -c user.name=Agent -c user.email=agent@example.com commit -qam Mend")
	p := broken(t, done.HeldAt("model"), mend, commits, done)
	p.Commit()
	page, err := os.ReadFile("../../../docs/guides/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	_, script, _ := strings.Cut(string(page), "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	bin, out := t.TempDir(), t.TempDir()
	if err := os.Symlink(e2e.Binary(t), filepath.Join(bin, "goalpost")); err != nil {
		t.Fatal(err)
	}
	run := func(meanwhile func(*os.Process), code int, artefacts map[string]string) {
		t.Helper()
		job := exec.Command("sh", "-c", script, "goal.sh", out, "Mend", isMended)
		job.Dir, job.Env = p.Dir, append(p.Env, "PATH="+bin+":"+os.Getenv("PATH"))
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		meanwhile(job.Process)
		if err := job.Wait(); job.ProcessState.ExitCode() != code {
			t.Fatalf("want exit code %d, got %v", code, err)
		}
		for name, want := range artefacts {
			if data, err := os.ReadFile(filepath.Join(out, name)); !strings.Contains(string(data), want) {
				t.Errorf("want %q in %s: %v\n%s", want, name, err, data)
			}
		}
	}
	run(func(job *os.Process) {
		p.Model.WaitHeld(t, "model")
		_ = job.Signal(syscall.SIGTERM)
	}, 4, map[string]string{"report.md": "Paused", "events.jsonl": `"code":"interrupted"`})
	run(func(*os.Process) {}, 0, map[string]string{"report.md": "Complete (verified)", "change.patch": "+mended"})
}
