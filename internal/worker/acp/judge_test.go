package acp

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
)

func TestAJudgeGetsAFreshSessionThatMayChangeNothing(t *testing.T) {
	b := newBench(t, "mcp load modes=auto,read-only,workspace-write")
	b.finish("say Working.")
	b.host.Take()
	judge := NewJudge(b.options, 0)
	reply, err := judge.Answer(t.Context(), b.host, "run touch written\nwhere")
	expect.OK(t, err)
	expect.Equal(t, reply, filepath.Join(b.options.Config.Home, judgeFolder)+", 0 servers, mode read-only")
	_, err = os.Stat(filepath.Join(b.options.Root, "written"))
	heard := b.host.Take()
	expect.Equal(t, []any{os.IsNotExist(err), len(heard.Items), heard.Usage.InputTokens}, []any{true, 0, int64(7)})
}

func TestAJudgeThatFailsSaysWhy(t *testing.T) {
	b := newBench(t, "")
	_, err := NewJudge(b.options, time.Minute).Answer(t.Context(), b.host, "error out of credit")
	expect.Error(t, err, "the agent fake gave no answer", "out of credit")
	b.host.OnAdmit = func() bool { return false }
	_, err = NewJudge(b.options, 0).Answer(t.Context(), b.host, "say Never")
	expect.Error(t, err, "gave no answer")
}

func TestAWellKnownAgentJudgesFromOutsideTheProject(t *testing.T) {
	b, bin := newBench(t, ""), t.TempDir()
	fake := b.options.Config.Agents["fake"]
	expect.OK(t, os.Symlink(fake.Command[0], filepath.Join(bin, "gemini")))
	b.options.Name, b.options.Config = "gemini", config.Default(t.TempDir(), config.Getenv([]string{"PATH=" + bin}))
	b.options.Config.Agents = map[string]config.Agent{"gemini": {Env: fake.Env}}
	reply, err := NewJudge(b.options, 0).Answer(t.Context(), b.host, "pwd")
	expect.OK(t, err)
	expect.Equal(t, reply, judgeFolder)
}
