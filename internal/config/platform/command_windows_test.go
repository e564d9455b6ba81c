package platform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestABatchFileIsFoundAndRun(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "with space")
	expect.OK(t, os.Mkdir(dir, 0o700))
	expect.OK(t, os.WriteFile(filepath.Join(dir, "shim.cmd"), []byte("@echo %*\r\n"), 0o700))
	t.Setenv("PATH", dir)
	output, err := Command([]string{"shim", "--acp", "a & b"}, nil).Output()
	expect.OK(t, err)
	expect.Equal(t, strings.TrimSpace(string(output)), `--acp "a & b"`)
}
