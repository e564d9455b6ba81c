//go:build unix

package shell

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestOutputIsPlainText(t *testing.T) {
	var raw bytes.Buffer
	result := run(t, newWorld(t).open(t), Command{
		Script: `printf '\033[31mred\033[0m\r\nbad\377\000\a\n\033]0;title\007ok\n\033]never ends\nlast'`, Tee: &raw,
	})
	if want := "red\nbad\uFFFD\nok\n\nlast"; result.Output != want || result.OverflowPath != "" {
		t.Errorf("got %+v, want %q", result, want)
	}
	if !strings.HasPrefix(raw.String(), "\033[31mred") {
		t.Errorf("the tee got %q", raw.String())
	}
}

func TestLongOutputGoesToAFileThatCommandsCanRead(t *testing.T) {
	shell := newWorld(t).open(t)
	result := run(t, shell, Command{Script: "seq 100000; printf " + fakeKey})
	if len(result.Output) > headBytes+tailBytes+100 || !strings.HasPrefix(result.Output, "1\n2\n") ||
		!strings.HasSuffix(result.Output, "100000\n[redacted]") || !strings.Contains(result.Output, "left out") {
		t.Fatalf("got %d bytes: %.100q", len(result.Output), result.Output)
	}
	succeed(t, shell, "{ seq 100000; printf '[redacted]'; } | cmp - "+Quote(result.OverflowPath))

	for range maxOverflowFiles {
		succeed(t, shell, "seq 10000")
	}
	if exists(result.OverflowPath) {
		t.Error("old overflow files pile up")
	}
	expect.OK(t, shell.Close())
	if exists(shell.scratch.dir) {
		t.Error("Close left the temporary folder")
	}
}

// heapWatch samples the live heap as output passes.
type heapWatch struct {
	seen int64
	peak uint64
}

func (h *heapWatch) Write(data []byte) (int, error) {
	const interval = 64 << 20
	if h.seen%interval+int64(len(data)) >= interval {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		h.peak = max(h.peak, stats.HeapAlloc)
	}
	h.seen += int64(len(data))
	return len(data), nil
}

func TestAGigabyteOfOutput(t *testing.T) {
	var watch heapWatch
	result := run(t, newWorld(t).open(t), Command{Script: "dd if=/dev/zero bs=65536 count=16384 2>/dev/null; echo the end", Tee: &watch})
	if watch.seen < 1<<30 || watch.peak == 0 || watch.peak > 16<<20 {
		t.Errorf("%d bytes of output took a heap of %d", watch.seen, watch.peak)
	}
	file, err := os.ReadFile(result.OverflowPath)
	expect.OK(t, err)
	if !strings.HasSuffix(result.Output, "the end\n") || !bytes.HasSuffix(file, []byte("the end\n")) {
		t.Error("the end of the output is lost")
	}
}

func TestTheOverflowFileIsBounded(t *testing.T) {
	result := run(t, newWorld(t).open(t), Command{Script: "yes " + strings.Repeat("x", 999) + " | head -n 40000; echo end"})
	file, err := os.ReadFile(result.OverflowPath)
	expect.OK(t, err)
	if len(file) < maxOverflowBytes || len(file) > maxOverflowBytes+1<<20 || !bytes.Contains(file, []byte("left out")) {
		t.Errorf("the file has %d bytes", len(file))
	}
}

func TestEnvironmentKeepsSettingsAndLosesKeys(t *testing.T) {
	kept := []string{"HTTPS_PROXY=http://proxy.test", "npm_config_registry=http://registry.test", "MODEL=ollama", "HOME=/home/user"}
	shell, err := New(Options{Root: "/", SecretVariables: []string{"MY_KEY"}, Environ: slices.Concat(kept, []string{
		"MY_KEY=custom-secret", "COPY=custom-secret", "HEADER=Bearer custom-secret-longer",
		"GROQ_API_KEY=custom-secret-longer", "OPENAI_API_KEY=ollama",
	})})
	expect.OK(t, err)
	if got := shell.Environ(); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
	if got := shell.Redact("custom-secret-longer, custom-secret, ollama"); got != "[redacted], [redacted], ollama" {
		t.Errorf("got %q", got)
	}
}
