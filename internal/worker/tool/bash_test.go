package tool

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker"
)

func TestBash(t *testing.T) {
	b := newBench(t)
	b.caller.Env = []string{"GIVEN=yes"}
	expect.Equal(b, b.ok("bash", args{"command": "echo $GIVEN", "unsandboxed": true}), "yes")
	b.fails("bash", args{"command": "echo no; exit 3"}, "no\n[Exit code 3]")
	b.fails("bash", args{"command": "sleep 600", "timeout": 0.05}, "time limit")
	heard := b.host.Take()
	expect.Equal(b, heard.Requests[0], permit.Request{Tool: "bash", Command: "echo $GIVEN", Unsandboxed: true})
	expect.Equal(b, heard.Actions[1].Command, "echo no; exit 3")
	if got := b.ok("bash", args{"command": "seq 200000"}); len(got) > MaxOutput+600 || !strings.Contains(got, "200000\n[Some of this") {
		t.Errorf("%d bytes, ending with %q", len(got), got[len(got)-200:])
	}
}

func TestDraftingChangesNothing(t *testing.T) {
	b := newBench(t)
	b.caller.Mode = worker.Draft
	b.fails("bash", args{"command": "touch a", "unsandboxed": true}, "stay in the sandbox")
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	b.fails("bash", args{"command": "touch a"}, "read-only until the criteria are approved")
	if _, err := os.Stat(b.path("a")); err == nil {
		t.Error("the file was made")
	}
}

func TestBackgroundJobs(t *testing.T) {
	b := newBench(t)
	const script = "read -r word < pipe; echo $word; exit 2"
	b.ok("bash", args{"command": "mkfifo pipe"})
	expect.Equal(b, b.ok("bash", args{"command": script, "background": true}), `Started. To wait for its end: {"command":"wait","job":"job1"}`)
	if got := b.ok("bash", args{"command": "wait", "job": "job1", "timeout": 0.01}); !strings.Contains(got, "has not ended") {
		t.Errorf("got %q", got)
	}
	b.fails("bash", args{"command": "rm -r .", "job": "job1"}, "leave job out")
	b.ok("bash", args{"command": "echo late > pipe"})
	b.host.Take()
	b.fails("bash", args{"command": "wait", "job": "job1"}, "late\n[Exit code 2]")
	expect.Equal(b, b.host.Take().Actions[0].Command, script)

	b.ok("bash", args{"command": "sleep 600", "background": true})
	halted, halt := context.WithCancel(t.Context())
	halt()
	b.caller.Halt = halted
	b.ok("bash", args{"command": "wait", "job": "job2"})
	b.ok("bash", args{"command": "kill", "job": "job2"})
	b.fails("bash", args{"command": "peek", "job": "job2"}, "there is no job")
}

func TestAHintAboutTheSandboxNamesTheCause(t *testing.T) {
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	b, home := newBench(t), shell.Resolve(t.TempDir())
	expect.Written(t, filepath.Join(home, ".aws", "config"), "made up")
	sh, err := shell.New(shell.Options{Root: b.box.Root, Sandbox: true, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}})
	expect.OK(t, err)
	defer sh.Close()
	b.box = NewBox(Options{Root: b.box.Root, Shell: sh})
	b.fails("bash", args{"command": "cat ~/.aws/config"}, "The sandbox hides "+home+"/.aws/config")
	b.fails("bash", args{"command": "touch ~/new"}, "lets a command write only")
	for _, unrelated := range []string{"touch plain; ./plain", "cat absent"} {
		expect.Lacks(b, b.run("bash", args{"command": unrelated}).Text, "sandbox")
	}
}
