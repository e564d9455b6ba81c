package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"goalpost/internal/config/platform"
	"goalpost/internal/dev/expect"
)

// stubborn starts children that hold the output pipe, ignore TERM, and leave the session with an
// empty environment and no parent. It goes on once each has written its id to the file pids.
const stubborn = `
	child='trap "" TERM HUP; echo $$ >> pids; exec sleep 600'
	: > pids
	sh -c "$child" &
	(env -i setsid /bin/sh -c "$child" &)
	(setsid sh -c "$child" </dev/null >/dev/null 2>&1 &)
	until [ "$(wc -l < pids)" = 3 ]; do sleep 0.01; done
	echo started; touch started
`

const stubbornForever = stubborn + "trap '' TERM; sleep 600"

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func (w *world) children(t *testing.T) []string {
	t.Helper()
	eventually(t, "the children have started", func() bool { return exists(filepath.Join(w.Root, "started")) })
	text, err := os.ReadFile(filepath.Join(w.Root, "pids"))
	expect.OK(t, err)
	return strings.Fields(string(text))
}

func (w *world) expectNoChildren(t *testing.T) {
	t.Helper()
	for _, pid := range w.children(t) {
		eventually(t, "process "+pid+" has ended", func() bool { return !alive(pid) })
	}
}

func TestNothingOutlivesItsCall(t *testing.T) {
	for _, sandbox := range []bool{true, false} {
		w := newWorld(t)
		w.Sandbox = sandbox
		result := run(t, w.open(t), Command{Script: stubborn})
		if result.ExitCode != 0 || result.Output != "started\n" || !result.LeftRunning {
			t.Errorf("got %+v", result)
		}
		w.expectNoChildren(t)
	}
}

func TestABriefCommandLeavesNothingEither(t *testing.T) {
	shell := newWorld(t).open(t)
	for range 10 {
		// With job control the child is in a process group of its own from the start.
		result := run(t, shell, Command{Script: "set -m; sleep 600 >/dev/null 2>&1 & echo $!"})
		expect.Equal(t, result.LeftRunning, true)
		eventually(t, "the child has ended", func() bool { return !alive(strings.TrimSpace(result.Output)) })
	}
}

func TestCancellingKills(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := w.open(t).Run(ctx, Command{Script: stubbornForever, Tee: onWrite(func() {
		expect.Written(t, filepath.Join(w.Root, "started"), "")
		cancel()
	})})
	if !errors.Is(err, context.Canceled) || !strings.HasPrefix(result.Output, "started\n") || result.ExitCode == 0 {
		t.Errorf("got %+v, %v", result, err)
	}
	w.expectNoChildren(t)
}

type onWrite func()

func (f onWrite) Write(data []byte) (int, error) { f(); return len(data), nil }

func TestATimeoutIsAFailureEvenIfTheScriptExitsWithZero(t *testing.T) {
	result := run(t, newWorld(t).open(t), Command{Script: "trap 'exit 0' TERM; sleep 600", Timeout: 50 * time.Millisecond})
	if !result.TimedOut || result.ExitCode != timedOutCode {
		t.Errorf("got %+v", result)
	}
}

func TestKillingSparesOthers(t *testing.T) {
	unrelated := exec.Command("sleep", "600")
	unrelated.SysProcAttr = platform.Detached()
	expect.OK(t, unrelated.Start())
	t.Cleanup(func() { _, _ = unrelated.Process.Kill(), unrelated.Wait() })

	first, second := newWorld(t), newWorld(t)
	firstShell, secondShell := first.open(t), second.open(t)
	for _, shell := range []*Shell{firstShell, secondShell} {
		_, err := shell.Start(Command{Script: stubbornForever})
		expect.OK(t, err)
	}
	first.children(t)
	spared := append(second.children(t), fmt.Sprint(unrelated.Process.Pid))

	succeed(t, secondShell, "sleep 600 &")
	expect.OK(t, firstShell.Close())
	first.expectNoChildren(t)
	for _, pid := range spared {
		if !alive(pid) {
			t.Errorf("process %s was killed", pid)
		}
	}
	secondShell.KillBackground()
	second.expectNoChildren(t)
}

func TestBackgroundCommand(t *testing.T) {
	w := newWorld(t)
	shell := w.open(t)
	started, err := shell.Start(Command{Script: "echo one; until [ -e go ]; do sleep 0.01; done; echo two; exit 4"})
	expect.OK(t, err)
	eventually(t, "the first line has come", func() bool { return started.Output() == "one\n" })
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := started.Wait(ended); !errors.Is(err, context.Canceled) {
		t.Fatalf("waiting with an ended context: %v", err)
	}
	succeed(t, shell, "touch go")
	result, err := started.Wait(t.Context())
	if unread := started.Output(); err != nil || result.ExitCode != 4 || result.Output != "one\ntwo\n" || unread != "two\n" {
		t.Errorf("got %+v, %v, with %q unread", result, err, unread)
	}
}

func TestJobsAreLimited(t *testing.T) {
	shell := newWorld(t).open(t)
	var starting sync.WaitGroup
	for range maxBackground {
		starting.Go(func() {
			if _, err := shell.Start(Command{Script: "sleep 600"}); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	if _, err := shell.Start(Command{Script: "true"}); err == nil {
		t.Error("there is no limit")
	}
	succeed(t, shell, "true")
}

// The server role runs its argument in its working folder, and prints the output.
func init() {
	roles["server"] = func() {
		root, _ := os.Getwd()
		shell, err := New(Options{Root: root, Sandbox: os.Args[1] == "sandbox"})
		if err == nil {
			defer shell.Close()
			_, err = shell.Run(context.Background(), Command{Script: os.Args[2], Tee: os.Stdout})
		}
		if err != nil {
			fmt.Println(err)
		}
	}
}

// server returns a process that has the world's environment, keys included, and runs a script.
// Launcher, if there is one, is a script that starts it as "$@".
func (w *world) server(t *testing.T, launcher, mode, script string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	expect.OK(t, err)
	expect.OK(t, os.MkdirAll(w.Root, 0o755))
	cmd := exec.Command("sh", "-c", launcher, "sh", self, mode, script)
	cmd.Dir, cmd.Env = w.Root, append(w.Environ, roleVariable+"=server")
	return cmd
}

func TestNothingOutlivesAKilledServer(t *testing.T) {
	for _, mode := range []string{"sandbox", "none"} {
		w := newWorld(t)
		temporary := t.TempDir()
		w.Environ = append(w.Environ, "TMPDIR="+temporary)
		server := w.server(t, `exec "$@"`, mode, stubbornForever)
		server.Stdout = io.Discard
		expect.OK(t, server.Start())
		w.children(t)
		expect.OK(t, server.Process.Kill())
		_ = server.Wait()
		w.expectNoChildren(t)
		eventually(t, "the temporary folder is gone", func() bool {
			entries, _ := os.ReadDir(temporary)
			return len(entries) == 0
		})
	}
}
