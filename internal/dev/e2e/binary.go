// Package e2e runs the real goalpost program for tests: in a scratch project, with a scratch home,
// a cleaned environment and a scripted model on loopback.
//
//	p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Write("done.txt", "x"), modeltest.Text("Done.")}})
//	p.Run("goal", "Write done.txt", "--check", "test -f done.txt").Expect(0, "Complete (verified)")
package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Binary returns the path of the program: GOALPOST_BIN, or else one built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatalf("building goalpost: %v", err)
	}
	return path
}

// binary builds into one place for each checkout, so that packages under test share one link step.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("GOALPOST_BIN"); path != "" {
		return filepath.Abs(path)
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	program := "goalpost" + map[string]string{"windows": ".exe"}[runtime.GOOS]
	dir, err := inToolFolder(fmt.Sprintf("e2e-%.6x", sha256.Sum256(module)), "", func(dir string) *exec.Cmd {
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, program), "./server/cmd/goalpost")
		build.Dir = filepath.Dir(strings.TrimSpace(string(module)))
		return build
	})
	return filepath.Join(dir, program), err
})
