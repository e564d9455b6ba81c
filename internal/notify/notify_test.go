package notify

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func run(ctx context.Context, home string, command ...string) error {
	cfg := &config.Config{Home: home, Notify: config.Notify{Command: command}}
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOOK_TOKEN=mine", "OPENAI_API_KEY=models"}
	return Run(ctx, cfg, environ, &protocol.Goal{ID: "g1"}, "Paused: Mend")
}

func TestTheCommandGetsTheGoalAndNoModelsKey(t *testing.T) {
	home := t.TempDir()
	expect.OK(t, run(t.Context(), home, "sh", "-c", "(cat; env) > heard"))
	heard, err := os.ReadFile(filepath.Join(home, "heard"))
	expect.OK(t, err)
	expect.Holds(t, string(heard), `{"id":"g1",`, "GOALPOST_NOTICE=Paused: Mend\n", "HOOK_TOKEN=mine")
	expect.Lacks(t, string(heard), "OPENAI_API_KEY")
}

func TestAFailureNamesItsCause(t *testing.T) {
	expect.Error(t, run(t.Context(), t.TempDir(), "sh", "-c", "echo no route; exit 7"), "exit status 7", "no route")
	expect.Error(t, run(t.Context(), t.TempDir(), "no-such-notifier"), "no-such-notifier")
	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	expect.Error(t, run(brief, t.TempDir(), "sleep", "60"), "took too long")
}
