package main

import (
	"runtime"
	"testing"

	"goalpost/internal/dev/modeltest"
)

func TestACommandGetsACleanEnvironmentAndGivesItsCode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	t.Setenv("ANTHROPIC_API_KEY", "real")
	const script = `[ -z "$ANTHROPIC_API_KEY" ] && [ "$GOALPOST_MODEL" = openai/scripted ] && ` +
		`grep -q responses "$GOALPOST_HOME/config.toml" && exit 7`
	if code, err := run("", modeltest.Responses, "", []string{"sh", "-c", script}); code != 7 || err != nil {
		t.Errorf("exit code %d, error %v", code, err)
	}
}
