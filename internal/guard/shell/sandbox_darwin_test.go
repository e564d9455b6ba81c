package shell

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

// A profile that does not compile leaves no sandbox, which other tests take as a reason to skip.
func TestTheProfileCompiles(t *testing.T) {
	_, err := SandboxAvailable()
	expect.OK(t, err)
}

func TestEverydayProgramsWorkUnderSeatbelt(t *testing.T) {
	shell := newWorld(t).open(t)
	for _, script := range []string{
		"git init -q && echo a > a && git add a && git -c user.name=A -c user.email=a@example.com commit -qm a",
		"ps -o pid= -p $$ | grep $$",
		`python3 -c 'import multiprocessing, os, socket; multiprocessing.Lock(); os.openpty()
server = socket.create_server(("127.0.0.1", 0)); socket.create_connection(server.getsockname())'`,
		"mkdir Shop && cd Shop && swift package init && swift test",
	} {
		if result := run(t, shell, Command{Script: script}); result.ExitCode != 0 || !result.Sandboxed {
			t.Errorf("%s\nexited with %d: %s", script, result.ExitCode, result.Output)
		}
	}
}

func TestWhatSeatbeltRefuses(t *testing.T) {
	w := newWorld(t)
	shell := w.open(t)
	short, err := os.MkdirTemp("/tmp", "gp") //nolint:usetesting // A socket's path must be short.
	expect.OK(t, err)
	defer os.RemoveAll(short)
	engine, err := net.Listen("unix", filepath.Join(short, "docker.sock"))
	expect.OK(t, err)
	defer engine.Close()
	expect.OK(t, os.WriteFile(filepath.Join(w.Home, "private"), []byte("SECRET"), 0o600))
	for _, script := range []string{
		"echo x > ~/outside", "cat " + Quote(filepath.Join(w.Home, "private")), "touch " + Quote(filepath.Join(w.Home, "shims", "go")),
		"python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' " + engine.Addr().String(),
		"ps -E -ww -p $PPID | grep PATH=",
	} {
		if result := run(t, shell, Command{Script: script}); result.ExitCode == 0 || strings.Contains(result.Output, "SECRET") {
			t.Errorf("%s\nexited with %d: %s", script, result.ExitCode, result.Output)
		}
	}
}
