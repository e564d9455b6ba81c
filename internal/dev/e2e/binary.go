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

	"github.com/gofrs/flock"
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
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "goalpost-tools", fmt.Sprintf("e2e-%.6x", sha256.Sum256(module)))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "goalpost"+map[string]string{"windows": ".exe"}[runtime.GOOS])
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./server/cmd/goalpost")
	build.Dir = filepath.Dir(strings.TrimSpace(string(module)))
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})
