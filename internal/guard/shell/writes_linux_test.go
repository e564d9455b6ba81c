package shell

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestSandboxTellsACommandsWritesFromOthers(t *testing.T) {
	needLandlock(t, 3)
	w := newWorld(t)
	for _, name := range []string{"read", "appended", "removed", "old/x", "src/target", "src/mode", "src/edited"} {
		expect.Written(t, w.Root+"/"+name, "x")
	}
	shell := w.open(t)
	expect.OK(t, os.Symlink("src/target", w.Root+"/link"))
	taken := func(want string, wantComplete bool) {
		t.Helper()
		paths, complete := shell.TakeWrites()
		expect.Equal(t, strings.Join(paths, " "), want)
		expect.Equal(t, complete, wantComplete)
	}
	succeed(t, shell, `cat read >> appended; rm removed; rm -f never; mv old new; mv new src
		mkdir -p src made/deep; echo x > link; : > "$(mktemp)"
		cd src; chmod +x mode .; ln -s nowhere soft; : > ../made/deep/x; exec 3< edited; echo y > /dev/fd/3`)
	taken("appended made/deep/x new old removed src/edited src/mode src/new src/soft src/target", true)

	job, err := shell.Start(Command{Script: `(setsid sh -c ': > by-daemon' &); sleep 600`})
	expect.OK(t, err)
	eventually(t, "the daemon has written", func() bool { return exists(w.Root + "/by-daemon") })
	expect.Written(t, w.Root+"/by-user", "")
	job.Kill()
	taken("by-daemon", true)

	job, err = shell.Start(Command{Script: "sleep 600", Unsandboxed: true})
	expect.OK(t, err)
	taken("", false)
	job.Kill()
	taken("", false)
	taken("", true)
}

func init() {
	roles["reaper"] = func() {
		becomeReaper()
		shell, err := New(Options{Root: os.Args[1], Sandbox: true})
		if err != nil {
			panic(err)
		}
		defer shell.Close()
		job, err := shell.Start(Command{Tee: os.Stdout, Script: `orphan=$(sleep 600 >/dev/null & echo $!)
			grep -q "PPid:.$PPID" /proc/$orphan/status && echo adopted
			kill $orphan; while kill -0 $orphan 2>/dev/null; do :; done; echo reaped; exit 7`})
		if err != nil {
			panic(err)
		}
		if <-job.done; job.result.ExitCode != 7 {
			panic(job.result.ExitCode)
		}
	}
}

func TestOrphansAreAdoptedAndReaped(t *testing.T) {
	needLandlock(t, 1)
	cmd := exec.CommandContext(t.Context(), os.Args[0], t.TempDir())
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), roleVariable + "=reaper"}
	output, err := cmd.CombinedOutput()
	expect.Equal(t, string(output), "adopted\nreaped\n")
	expect.OK(t, err)
}
