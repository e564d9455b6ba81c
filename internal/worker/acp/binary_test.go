package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
)

const (
	proposal = `drafting call goal_criteria {"criteria":[{"id":"done","title":"Done","check":"test -f done"}]}`
	denyPush = `deny = ["bash(git push *)"]`
)

// fakeProject has a remote, and the fake agent as its worker. Left alone, that asks for nothing.
func fakeProject(t *testing.T, permissions string) *e2e.Project {
	t.Helper()
	t.Parallel()
	self, err := os.Executable()
	expect.OK(t, err)
	p := e2e.New(t, modeltest.Script{})
	p.Configure(fmt.Sprintf("agent = 'fake'\n[agents.fake]\ncommand = [%q]\nenv = { %s = 'mcp modes=auto,default' }\n[permissions]\n%s",
		self, fakeVariable, permissions))
	p.Env = append(p.Env, "GITHUB_TOKEN="+canary, "NAMED_TOKEN=n4m3d0123456789Xq")
	addRemote(p)
	return p
}

func addRemote(p *e2e.Project) {
	p.Commit()
	remote := filepath.Join(filepath.Dir(p.Dir), "remote")
	p.Git("init", "--bare", remote)
	p.Git("remote", "add", "origin", remote)
}

func script(lines ...string) string { return "Do it.\n" + strings.Join(lines, "\n") + "\nThat is all." }

func TestAnAgentThatWouldNotAskIsHeldToTheRules(t *testing.T) {
	p := fakeProject(t, denyPush+"\nallow = ['unsandboxed(touch *)', 'unsandboxed(git *)', 'bash(test *)']")
	p.Run("goal", script("drafting run touch drafted", proposal, "working run git push origin HEAD", "working run touch done")).
		Expect(0, "touch drafted (refused)", "git push origin HEAD (refused)", "Complete (verified)")
	expect.Equal(t, []string{p.Git("status", "--short"), p.Git("ls-remote", "origin")}, []string{"?? done", ""})
}

func TestAnAgentWorksUnaskedInTheSandbox(t *testing.T) {
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	p := fakeProject(t, denyPush)
	p.Run("goal", script(
		`drafting call bash {"command":"touch drafted"}`, proposal,
		`working call bash {"command":"git push origin HEAD"}`,
		`working call bash {"command":"touch done; echo touch ~/outside > $TMPDIR/s; sh $TMPDIR/s"}`,
	)).Expect(0, "the rule `bash(git push *)` denies it", "Complete (verified)")
	_, err := os.Stat(filepath.Join(filepath.Dir(p.Home), "outside"))
	expect.Equal(t, []any{p.Git("status", "--short"), os.IsNotExist(err)}, []any{"?? done", true})
}

func TestAnAgentIsGivenNoSecretButItsKey(t *testing.T) {
	p := fakeProject(t, "mode = 'full'\nenv = ['NAMED_TOKEN']")
	p.Run("run", script("run env > variables", "describe", "The token is "+canary)).Expect(0, "The token is [redacted]")
	variables := p.Read("variables")
	expect.Holds(t, variables, "OPENAI_API_KEY="+modeltest.Key, "NAMED_TOKEN=n4m3d", "OPENCODE_PERMISSION=")
	expect.Equal(t, strings.Contains(variables, canary), false)
}

func TestAnAgentJudgesWhatNoCheckCanShow(t *testing.T) {
	p := fakeProject(t, "mode = 'full'")
	p.Env = append(p.Env, "ACP_TEST_VERDICT=I cannot say.")
	p.Run("goal", script("working run touch done.md"), "--verify", "judge").Expect(4, `the agent replied "I cannot say."`)
	p.Env = append(p.Env, `ACP_TEST_VERDICT={"answer": "met"} {"answer": "honest"}`)
	p.Run("goal", "resume").Expect(0, "Complete (judged)")
	expect.Equal(t, p.Git("status", "--short"), "?? done.md")
}
