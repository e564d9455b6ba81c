package shell

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/ordinary"
)

func needLandlock(t *testing.T, abi int) {
	t.Helper()
	if have, _ := landlockABI(); have < abi {
		t.Skipf("this kernel has Landlock ABI %d, not %d", have, abi)
	}
}

// refuse runs scripts that must each fail and show no secret.
func refuse(t *testing.T, shell *Shell, command Command, scripts ...string) {
	t.Helper()
	for _, command.Script = range scripts {
		if result := run(t, shell, command); result.ExitCode == 0 || strings.Contains(result.Output, "SECRET") {
			t.Errorf("%s\nexited with %d: %s", command.Script, result.ExitCode, result.Output)
		}
	}
}

func TestSandboxWithNoUserNamespace(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root uses none")
	}
	actual := helperCanMount
	t.Cleanup(func() { helperCanMount = actual })
	helperCanMount = func() bool { return false }
	TestSandbox(t)
}

func TestSandbox(t *testing.T) {
	needLandlock(t, 3)
	for name, arrange := range map[string]func(*world){
		"side by side":            func(*world) {},
		"both in the user's home": func(w *world) { w.Root, w.Home = w.userHome+"/project", w.userHome+"/.goalpost" },
		"worktree in home":        func(w *world) { w.Root = w.Home + "/runs/1/tree" },
		"home in the project":     func(w *world) { w.Home = w.Root + "/deep/state" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			checks := filepath.Join(w.Home, "goals", "g", "checks")
			for _, path := range []string{w.Home + "/token", w.userHome + "/.ssh/id", w.userHome + "/.netrc", w.userHome + "/.config/gh/hosts"} {
				expect.Written(t, path, "SECRET")
			}
			for _, path := range []string{
				checks + "/x.sh", w.userHome + "/.config/app/x", w.userHome + "/extra/x", w.userHome + "/.kube/x", w.Root + "/src/x",
			} {
				expect.Written(t, path, "echo fine")
			}
			w.Writable = []string{"~/extra", "~/.kube", w.Home}
			w.Environ = append(w.Environ, "H="+w.Home, "C="+checks, "GOCACHE="+w.userHome+"/not/yet")
			shell := w.open(t)

			succeed(t, shell, `set -e
				mkdir -p src/a/b; echo x > src/a/b/c; mv src/a/b/c src/c; ln src/c src/a/d; rm -r src/a
				echo x > "$(mktemp)"; echo x > ~/.cache/x; echo x > ~/extra/y; echo x > "$GOCACHE/x"
				cat ~/.config/app/x ~/.kube/x >/dev/null; head -c1 /dev/urandom >/dev/null; ls / ~ >/dev/null`)
			reading := Command{Script: `"$C/x.sh"`, Readable: []string{checks}}
			if result := run(t, shell, reading); result.Output != "fine\n" {
				t.Errorf("the check script: %+v", result)
			}
			refuse(t, shell, Command{}, `cat "$C/x.sh"`)
			refuse(t, shell, reading,
				`cat "$H/token"`, `cat "$C/../../../token"`, `cat ~/.ssh/id`, `cat ~/.netrc`, `cat ~/.config/gh/hosts`,
				`ln -s ~/.ssh/id src/soft; cat src/soft`, `ln "$H/token" src/hard`, `cat "/proc/$PPID/root$H/token"`,
				`echo x > "$H/token"`, `: > "$H/new"`, `rm "$H/token"`, `mv "$H" src/moved`, `mv "$(dirname "$H")" "$(dirname "$H").old"`,
				`echo x >> "$C/x.sh"`, `: > "$C/new"`, `echo x > ~/new`, `echo x > ~/.config/app/x`, `mkdir ~/.aws`)

			drafting := Command{ReadOnly: true, Unsandboxed: true}
			refuse(t, shell, drafting, "echo x > src/x", ": > new", "rm src/x", `cat "$H/token"`)
			drafting.Script = `cat src/x > "$(mktemp)"`
			if result := run(t, shell, drafting); result.ExitCode != 0 {
				t.Errorf("drafting: %+v", result)
			}
			if result := run(t, shell, Command{Script: `cat "$H/token"`, Unsandboxed: true}); result.Output != "SECRET" {
				t.Errorf("outside the sandbox: %+v", result)
			}
			expect.Written(t, w.Home+"/token", "this process is still free")
		})
	}
}

func TestAPlaceThatGoesWhileTheSandboxIsSetUpStopsNoCommand(t *testing.T) {
	needLandlock(t, 1)
	dir := Resolve(t.TempDir())
	expect.Written(t, dir+"/there/token", "SECRET")
	cmd := exec.Command("/bin/sh", "-c", "! cat "+Quote(dir+"/there/token"))
	cmd.Dir = dir
	rule := zones{{"/", readable}, {dir, writable}, {dir + "/gone", readable}, {dir + "/there", hidden}}
	expect.OK(t, startConfined(cmd, rule, &View{}, nil))
	expect.OK(t, cmd.Wait())
}

func TestUserHomeInTheProject(t *testing.T) {
	needLandlock(t, 1)
	w := newWorld(t)
	w.userHome = filepath.Join(w.Root, "user")
	w.Environ = append(w.Environ, "HOME="+w.userHome)
	expect.Written(t, w.userHome+"/.aws/credentials", "SECRET")
	expect.Written(t, w.Root+"/src/x", "")
	shell := w.open(t)
	succeed(t, shell, "echo x > src/new")
	refuse(t, shell, Command{}, "cat user/.aws/credentials", "mv user other")
}

func TestSandboxKnowsTheAccountsHomeWhateverHOMESays(t *testing.T) {
	needLandlock(t, 1)
	actual := accountHome
	t.Cleanup(func() { accountHome = actual })
	for _, home := range []string{"", t.TempDir()} {
		w := newWorld(t)
		accountHome = func() string { return w.userHome }
		t.Setenv("HOME", home)
		w.Environ = append(w.Environ, "HOME="+home, "A="+w.userHome)
		expect.Written(t, w.userHome+"/.ssh/id", "SECRET")
		expect.Written(t, w.userHome+"/.m2/repository/x", "")
		shell := w.open(t)
		succeed(t, shell, `echo x > "$A/.m2/repository/y" && echo x > "$HOME/.cache/x"`)
		refuse(t, shell, Command{}, `cat "$A/.ssh/id"`, `echo x > "$A/new"`)
	}
}

func TestSandboxLeavesRoomBesideAHomeInTheProject(t *testing.T) {
	needLandlock(t, 1)
	if os.Geteuid() == 0 || !helperCanMount() {
		t.Skip("this is for an ordinary user who may have a user namespace")
	}
	w := newWorld(t)
	w.Home = w.Root + "/state"
	expect.Written(t, w.Home+"/token", "SECRET")
	shell := w.open(t)
	succeed(t, shell, `echo x > new && rm "$(mktemp -p /tmp)" && grep -q '^CapEff:.0*$' /proc/self/status`)
	refuse(t, shell, Command{}, "cat state/token", "umount state; cat state/token")
}

func TestSandboxFindsRoomForTheCachesOfAReadOnlyHome(t *testing.T) {
	needLandlock(t, 1)
	if os.Geteuid() == 0 {
		t.Skip("root writes anywhere")
	}
	w := newWorld(t)
	expect.Written(t, w.userHome+"/go/pkg/mod/downloaded", "")
	expect.OK(t, os.Chmod(w.userHome, 0o555))
	t.Cleanup(func() { expect.OK(t, os.Chmod(w.userHome, 0o755)) })
	succeed(t, w.open(t), `mkdir -p "$XDG_CACHE_HOME" "$GOCACHE" "$npm_config_cache" "$CARGO_HOME" && [ -z "$GOPATH" ]`)
	succeed(t, newWorld(t).open(t), `[ -z "$XDG_CACHE_HOME$GOCACHE$GOPATH$npm_config_cache$CARGO_HOME" ]`)
}

func TestARepositoryOfDotFilesIsAnOrdinaryProject(t *testing.T) {
	w := newWorld(t)
	expect.Written(t, w.Root+"/bashrc", "")
	shell := w.open(t)
	expect.OK(t, os.Symlink(w.Root+"/bashrc", w.userHome+"/.bashrc"))
	succeed(t, shell, "echo x >> bashrc && echo x > new")
}

func TestAPlantedLinkWidensNothing(t *testing.T) {
	needLandlock(t, 1)
	w := newWorld(t)
	expect.Written(t, w.userHome+"/documents/x", "")
	w.Environ = append(w.Environ, "GOCACHE="+w.Root+"/cache", "PIP_CACHE_DIR="+w.userHome+"/.cache/pip")
	first := w.open(t)
	succeed(t, first, `set -e; for dir in cache ~/.cache/pip; do rmdir $dir; ln -s ~/documents $dir; done
		echo "gitdir: $HOME/documents" > .git`)
	for _, shell := range []*Shell{first, w.open(t)} {
		succeed(t, shell, "true")
		refuse(t, shell, Command{}, "echo x > ~/documents/x")
	}
}

func TestCommittingFromAWorktreeOrASubfolder(t *testing.T) {
	needLandlock(t, 2)
	w := newWorld(t)
	const commit = "echo $RANDOM > file && git add file && git -c user.name=Test -c user.email=test@example.com commit -qm change"
	checkout := filepath.Join(w.userHome, "checkout")
	w.Root, w.Sandbox = checkout, false
	succeed(t, w.open(t), "git init -q && "+commit+" && git worktree add -q "+Quote(w.Home+"/tree"))
	for _, w.Root = range []string{w.Home + "/tree", checkout + "/sub"} {
		w.Sandbox = true
		expect.Written(t, w.userHome+"/.gitconfig", "[commit]\ngpgsign = true\n")
		shell := w.open(t)
		succeed(t, shell, commit)
		refuse(t, shell, Command{}, "echo x > ~/checkout/file")
		refuse(t, shell, Command{ReadOnly: true}, "git tag drafted")
	}
}

func TestACommandFindsNoKeys(t *testing.T) {
	needLandlock(t, 1)
	// The search covers the command, the server with each of its threads, and the server's parent.
	const search = `
		env
		cat /proc/$$/environ /proc/$PPID/environ /proc/$PPID/task/*/environ /proc/$LAUNCHER/environ
		for file in /proc/$PPID/task/*/mem; do (: < $file) && echo opened memory; done
		echo searched`
	output, err := newWorld(t).server(t, `LAUNCHER=$$ "$@"; exit`, "sandbox", search).Output()
	expect.OK(t, err)
	text := string(output)
	if strings.Contains(text, fakeKey) || strings.Contains(text, "opened memory") || !strings.Contains(text, "searched") {
		t.Errorf("in the sandbox: %q", text)
	}

	output, err = newWorld(t).server(t, `exec "$@"`, "none", "env; cat /proc/$PPID/environ && echo searched").Output()
	expect.OK(t, err)
	if text := string(output); strings.Contains(text, fakeKey) || !strings.Contains(text, "searched") {
		t.Errorf("with no sandbox: %q", text)
	}
}

func TestACommandCannotSignalTheServer(t *testing.T) {
	needLandlock(t, 6)
	shell := newWorld(t).open(t)
	succeed(t, shell, "sleep 600 & kill $!")
	for range 20 { // the thread that started it must be gone every time
		refuse(t, shell, Command{}, `for task in /proc/$PPID/task/*; do kill -0 ${task##*/} && exit 0; done; exit 1`)
	}
	refuse(t, shell, Command{}, fmt.Sprint("kill -0 ", shell.watchdog.cmd.Process.Pid))
}

func init() {
	roles["dial"] = func() {
		if _, err := net.Dial(os.Args[1], os.Args[2]); err != nil {
			os.Exit(1)
		}
	}
}

func TestSocketsBeforeLandlockKnewThem(t *testing.T) {
	needLandlock(t, 6)
	actual := landlockABI
	t.Cleanup(func() { landlockABI = actual })
	landlockABI = func() (int, error) { return 6, nil }
	TestSockets(t)
}

func TestSockets(t *testing.T) {
	needLandlock(t, 6)
	w := newWorld(t)
	w.Writable = []string{"~/open"}
	shell := w.open(t)
	self, err := os.Executable()
	expect.OK(t, err)
	dial := func(network, address string) string {
		listener, err := net.Listen(network, address)
		expect.OK(t, err)
		t.Cleanup(func() { listener.Close() })
		return fmt.Sprintf("%s=dial %s %s %s", roleVariable, Quote(self), network, Quote(listener.Addr().String()))
	}
	succeed(t, shell, dial("tcp", "127.0.0.1:0"))
	succeed(t, shell, dial("unix", w.Root+"/s"))
	succeed(t, shell, dial("unix", w.userHome+"/open"))
	refuse(t, shell, Command{}, dial("unix", w.Home+"/s"), dial("unix", "@"+w.base), dial("unix", w.userHome+"/docker"))

	agents := ordinary.PublicDir(t) + "/tmux-0"
	expect.OK(t, os.Mkdir(agents, 0o700))
	refuse(t, shell, Command{}, dial("unix", agents+"/default"))
	succeed(t, shell, fmt.Sprintf(`python3 -c 'import socket as s; a = s.socket(s.AF_UNIX); a.bind("%s/own"); a.listen()
s.socket(s.AF_UNIX).connect(a.getsockname())'`, agents))
}

func TestAsAnOrdinaryUser(t *testing.T) {
	const tests = "Sandbox|UnderGit|Survives|UserHome|Link|Committing|Keys|Signal|Sockets|Outlives"
	ordinary.Nobody.Rerun(t, tests)
}

func TestOlderKernels(t *testing.T) {
	needLandlock(t, 2)
	actual := landlockABI
	t.Cleanup(func() { landlockABI = actual })
	newest, _ := actual()
	for abi := 1; abi <= newest; abi++ {
		landlockABI = func() (int, error) { return abi, nil }
		w := newWorld(t)
		expect.Written(t, w.Home+"/token", "SECRET")
		shell := w.open(t)
		succeed(t, shell, "echo x > a; echo y > a; mkdir b; mv a b")
		refuse(t, shell, Command{}, "cat ../home/token", "echo x > ~/new", "cat /proc/$PPID/environ")
	}
}
