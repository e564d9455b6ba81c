//go:build unix

package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"goalpost/internal/dev/expect"
)

func TestMain(m *testing.M) {
	if role, ok := roles[os.Getenv(roleVariable)]; ok {
		role()
		return
	}
	goleak.VerifyTestMain(m)
}

// roleVariable makes the test binary play one of roles rather than run tests.
const roleVariable = "SHELL_TEST_ROLE"

var roles = map[string]func(){}

const fakeKey = "sk-fake-0123456789abcdef"

// world is a project, a GOALPOST_HOME and a user's home, side by side in a temporary folder.
type world struct {
	base, userHome string
	Options
}

func newWorld(t testing.TB) *world {
	t.Helper()
	base := Resolve(t.TempDir())
	w := &world{base: base, userHome: filepath.Join(base, "user")}
	w.Options = Options{
		Root: filepath.Join(base, "project"), Home: filepath.Join(base, "home"), Sandbox: true,
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.userHome, "ANTHROPIC_API_KEY=" + fakeKey},
	}
	t.Setenv("HOME", w.userHome)
	return w
}

func (w *world) open(t testing.TB) *Shell {
	t.Helper()
	for _, dir := range []string{w.Root, w.Home, w.userHome} {
		expect.OK(t, os.MkdirAll(dir, 0o755))
	}
	shell, err := New(w.Options)
	expect.OK(t, err)
	t.Cleanup(func() { expect.OK(t, shell.Close()) })
	return shell
}

func run(t testing.TB, shell *Shell, command Command) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	result, err := shell.Run(ctx, command)
	expect.OK(t, err)
	return result
}

// succeed runs a script that must exit with 0, and returns its output.
func succeed(t testing.TB, shell *Shell, script string) string {
	t.Helper()
	result := run(t, shell, Command{Script: script})
	if result.ExitCode != 0 {
		t.Fatalf("%s\nexited with %d:\n%s", script, result.ExitCode, result.Output)
	}
	return result.Output
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick, deadline := time.Tick(5*time.Millisecond), time.After(time.Minute)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestRun(t *testing.T) {
	w := newWorld(t)
	shell := w.open(t)
	for _, test := range []struct {
		script, output string
		code           int
	}{
		{"echo out; echo err >&2; echo more >/dev/stderr; exit 3", "out\nerr\nmore\n", 3},
		{"pwd", w.Root + "\n", 0},
		{`echo "$EXTRA"`, "given\n", 0},
		{"cat <<'X'\n a\\n $b é\nX", " a\\n $b é\n", 0},
		{"kill -9 $$", "", 137},
		{"", "", 0},
		{"wc -c <<'X' | tr -d ' '\n" + strings.Repeat("x", 200_000) + "\nX", "200001\n", 0},
		{"printf %s " + Quote(`it's "$x" *`) + Quote(""), `it's "$x" *`, 0},
	} {
		result := run(t, shell, Command{Script: test.script, Env: []string{"EXTRA=given"}})
		if result.Output != test.output || result.ExitCode != test.code || result.LeftRunning {
			t.Errorf("%.60q: got %+v, want %q and %d", test.script, result, test.output, test.code)
		}
	}
}

func TestNobodyIsAtTheTerminal(t *testing.T) {
	w := newWorld(t)
	w.Environ = append(w.Environ, "PAGER=less", "EDITOR=vi", "CI=")
	got := succeed(t, w.open(t), `
		read -r line || echo no input
		cat
		[ -t 0 ] || [ -t 1 ] || (: </dev/tty) 2>/dev/null || echo no terminal
		echo paged | $PAGER
		$EDITOR file || echo no editor
		while [ -z "$CI" ]; do sleep 1; done; echo no watching`)
	if want := "no input\nno terminal\npaged\nno editor\nno watching\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandsThatCannotStart(t *testing.T) {
	w := newWorld(t)
	shell := w.open(t)
	if _, err := shell.Run(t.Context(), Command{Script: "echo a\x00; rm b"}); err == nil {
		t.Error("a NUL byte was accepted")
	}
	expect.OK(t, os.Remove(w.Root))
	if _, err := shell.Run(t.Context(), Command{Script: "true"}); err == nil || !strings.Contains(err.Error(), w.Root) {
		t.Errorf("with no project folder: %v", err)
	}
	expect.OK(t, shell.Close())
	if _, err := shell.Start(Command{Script: "true"}); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func BenchmarkTrue(b *testing.B) {
	for name, prepare := range map[string]func(*testing.B, *world){
		"unsandboxed":      func(_ *testing.B, w *world) { w.Sandbox = false },
		"sandboxed_in_tmp": func(*testing.B, *world) {},
		"sandboxed":        moveOutOfTemp,
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			prepare(b, w)
			expect.Written(b, filepath.Join(w.userHome, ".ssh", "id"), "fake")
			shell := w.open(b)
			succeed(b, shell, "true")
			for b.Loop() {
				succeed(b, shell, "true")
			}
		})
	}
}

// moveOutOfTemp gives the world the usual layout, with the homes in no writable folder.
func moveOutOfTemp(b *testing.B, w *world) {
	base, err := os.MkdirTemp(".", "_scratch") //nolint:usetesting // it must not be in a temporary folder
	expect.OK(b, err)
	base, err = filepath.Abs(base)
	expect.OK(b, err)
	b.Cleanup(func() { expect.OK(b, os.RemoveAll(base)) })
	w.userHome, w.Home, w.Root = base, filepath.Join(base, ".goalpost"), filepath.Join(base, "project")
	w.Environ = append(w.Environ, "HOME="+base)
	b.Setenv("HOME", base)
}
