package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"goalpost/internal/dev/expect"
)

// Terminal is goalpost in a window of 100 by 40, on a tmux server of its own. Tests that use one
// need the build tag e2e.
type Terminal struct {
	project *Project
	socket  string
}

// Terminal starts goalpost in a terminal. When it ends, the screen shows "[exit CODE]".
func (p *Project) Terminal(args ...string) *Terminal {
	p.t.Helper()
	dir, err := os.MkdirTemp(p.scratch, "tmux")
	expect.OK(p.t, err)
	t := &Terminal{project: p, socket: filepath.Join(dir, "socket")}
	// The trap keeps the shell alive through Ctrl-C, without making goalpost ignore it.
	const script = `trap : INT; "$@"; echo "[exit $?]"; read -r _`
	t.tmux(append([]string{"new-session", "-d", "-x", "100", "-y", "40", "-c", p.Dir, "sh", "-c", script, "sh", Binary(p.t)}, args...)...)
	p.t.Cleanup(func() { _ = t.command("kill-server").Run() })
	return t
}

func (t *Terminal) command(args ...string) *exec.Cmd {
	tmux := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", t.socket}, args...)...)
	tmux.Env = t.project.Env
	return tmux
}

func (t *Terminal) tmux(args ...string) string {
	t.project.t.Helper()
	output, err := t.command(args...).CombinedOutput()
	if err != nil {
		t.project.t.Fatalf("tmux %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// Type types text, without pressing Enter.
func (t *Terminal) Type(text string) { t.tmux("send-keys", "-l", "--", text) }

// Press presses keys by their tmux names, such as Enter, Escape, Up or C-p.
func (t *Terminal) Press(keys ...string) { t.tmux(append([]string{"send-keys"}, keys...)...) }

// Send types a line and presses Enter.
func (t *Terminal) Send(line string) {
	t.Type(line)
	t.Press("Enter")
}

// HangUp closes the window under whatever runs in it.
func (t *Terminal) HangUp() { t.tmux("kill-server") }

// Resize changes the window's size.
func (t *Terminal) Resize(width, height int) {
	t.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

// Screen returns what the window shows, as plain text.
func (t *Terminal) Screen() string { return t.tmux("capture-pane", "-p") }

// Styled is Screen with the escapes that give its colours.
func (t *Terminal) Styled() string { return t.tmux("capture-pane", "-p", "-e") }

// WaitFor waits until the window shows all the texts at once.
func (t *Terminal) WaitFor(texts ...string) {
	t.project.t.Helper()
	var screen string
	shown := Poll(func() bool {
		screen = t.Screen()
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
	if !shown {
		t.project.t.Fatalf("gave up waiting for %q on the screen:\n%s", texts, screen)
	}
}

// WaitExit waits until goalpost has ended, and ends the test if its exit code was another.
func (t *Terminal) WaitExit(code int) {
	t.project.t.Helper()
	t.WaitFor("[exit ")
	if screen := t.Screen(); !strings.Contains(screen, fmt.Sprintf("[exit %d]", code)) {
		t.project.t.Fatalf("want exit code %d on the screen:\n%s", code, screen)
	}
}
