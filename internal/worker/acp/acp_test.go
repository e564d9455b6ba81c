package acp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"go.uber.org/goleak"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker"
	"goalpost/internal/worker/workertest"
	"goalpost/protocol"
)

const (
	fakeKey = "sk-fake-0123456789abcdef"
	canary  = "c4n4ry0123456789Xq"
)

func TestMain(m *testing.M) {
	if traits := os.Getenv(fakeVariable); traits != "" {
		runFakeAgent(traits)
	}
	goleak.VerifyTestMain(m)
}

// bench is a worker that runs the fake agent, with a host that allows everything.
type bench struct {
	*testing.T
	options Options
	worker  worker.Worker
	host    *workertest.Host
	turn    worker.Turn
}

func newBench(t *testing.T, traits string) *bench {
	t.Helper()
	t.Parallel()
	root, environ := t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "OPENAI_API_KEY=" + fakeKey, "GITHUB_TOKEN=" + canary}
	self, err := os.Executable()
	expect.OK(t, err)
	cfg := config.Default(t.TempDir(), func(string) string { return "" })
	cfg.Agents = map[string]config.Agent{"fake": {Command: []string{self}, Env: map[string]string{fakeVariable: "fake " + traits}}}
	sh, err := shell.New(shell.Options{Root: root, Environ: environ})
	expect.OK(t, err)
	b := &bench{T: t, host: &workertest.Host{RecapText: "THE RECAP"}, options: Options{
		Name: "fake", Config: cfg, Root: root, Environ: environ, Shell: sh, Memory: &workertest.Memory{}, Branch: "main",
	}}
	t.Cleanup(func() { expect.OK(t, sh.Close()) })
	b.turn = worker.Turn{Halt: t.Context(), Host: b.host}
	b.restart()
	t.Cleanup(func() { expect.OK(t, b.worker.Close()) })
	return b
}

func (b *bench) restart() {
	if b.worker != nil {
		expect.OK(b, b.worker.Close())
	}
	var err error
	b.worker, err = New(b.options)
	expect.OK(b, err)
}

func (b *bench) run(lines ...string) worker.Outcome {
	b.turn.Input = strings.Join(lines, "\n")
	return b.worker.Run(b.Context(), b.turn)
}

func (b *bench) finish(lines ...string) string {
	b.Helper()
	outcome := b.run(lines...)
	if outcome.Ending != worker.Finished {
		b.Fatalf("the turn ended as %+v", outcome)
	}
	return outcome.Closing
}

func TestATurnIsShownAndReported(t *testing.T) {
	b := newBench(t, "")
	expect.Equal(b, b.finish(
		"say Test", "say ing.",
		`update {"sessionUpdate":"plan","entries":[{"content":"Run","status":"completed","priority":"high"},`+
			`{"content":"Mend","status":"pending","priority":"low"}]}`,
		`update {"sessionUpdate":"tool_call","toolCallId":"1","title":"Run tests","kind":"execute",`+
			`"rawInput":{"command":["/bin/bash","-lc","go test"]}}`,
		`update {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","rawOutput":{"exit_code":1},`+
			`"content":[{"type":"content","content":{"type":"text","text":"FAIL `+fakeKey+`"}}]}`,
		`update {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}`,
		`update {"sessionUpdate":"tool_call","toolCallId":"2","title":"Edit a","kind":"edit","status":"completed",`+
			`"content":[{"type":"diff","path":"/a","oldText":"x","newText":"y"}]}`,
		`update {"sessionUpdate":"tool_call","toolCallId":"3","title":"Never ends","kind":"fetch"}`,
		`update {"sessionUpdate":"something_newer"}`,
		`update {"sessionUpdate":"usage_update","used":5,"size":9,"cost":{"amount":0.5,"currency":"USD"}}`,
		"say Done.",
	), "Done.")
	heard := b.host.Take()
	expect.Equal(b, heard.Texts(protocol.ItemAssistant), []string{"Testing.", "Done."})
	expect.Equal(b, heard.Steps(), []protocol.ToolStep{
		{Name: "todo", Title: "plan", State: protocol.ToolDone, Output: "[x] Run\n[ ] Mend\n"},
		{Name: "bash", Title: "go test", State: protocol.ToolFailed, Output: "FAIL [redacted]"},
		{Name: "edit", Title: "Edit a", State: protocol.ToolDone, Path: "/a", Output: "-x\n+y\n"},
		{Name: "fetch", Title: "Never ends", State: protocol.ToolFailed, Output: "\n" + unfinishedNote},
	})
	actions := heard.Actions
	expect.Equal(b, []any{len(actions), actions[0].Command, actions[0].OK, actions[1].OK}, []any{3, "go test", false, true})
	expect.Equal(b, []string{heard.Events[0], heard.Events[len(heard.Events)-1]}, []string{"changing", "changed"})
	expect.Equal(b, heard.Usage, protocol.Usage{Requests: 1, InputTokens: 7, OutputTokens: 2, CostUSD: 0.5})

	b.finish(`update {"sessionUpdate":"usage_update","used":5,"size":9,"cost":{"amount":0.75,"currency":"USD"}}`)
	expect.Equal(b, b.host.Take().Usage.CostUSD, 0.25)
}

func TestACommandThatWasOnlyStartedIsNoPassingCheck(t *testing.T) {
	b := newBench(t, "")
	b.finish(`update {"sessionUpdate":"tool_call","toolCallId":"1","title":"Test","kind":"execute","status":"completed",` +
		`"rawInput":{"command":"go test","run_in_background":true}}`)
	action := b.host.Take().Actions[0]
	expect.Equal(b, []string{action.Title, action.Command}, []string{"go test", ""})
}

func TestPermissionRequests(t *testing.T) {
	b := newBench(t, "")
	b.host.Refuse = func(r permit.Request) bool { return r.Command == "git push" || r.Path == "/b" }
	unknown := func(title string) []permit.Request {
		return []permit.Request{{Tool: "agent_tool", Command: title, Unsandboxed: true}}
	}
	command := func(script string) []permit.Request {
		return []permit.Request{{Tool: "bash", Command: script, External: true}}
	}
	for i, test := range []struct {
		call, answer string
		want         []permit.Request
	}{
		{`"kind":"execute","rawInput":{"command":"git push"}`, "no", command("git push")},
		{`"kind":"execute","rawInput":{"command":["ls","a b"]}`, "yes", command("ls 'a b'")},
		{`"kind":"execute","rawInput":{"command":["./bash","-c","ls"]}`, "yes", command("./bash -c ls")},
		{`"kind":"execute","rawInput":{"command":["/usr/../tmp/sh","-c","ls"]}`, "yes", command("/usr/../tmp/sh -c ls")},
		{`"kind":"execute","rawInput":{"cmd":"cat a","cwd":"/else"}`, "yes", command("cd /else\ncat a")},
		{
			`"kind":"move","locations":[{"path":"/a"},{"path":"/b"}]`,
			"no", []permit.Request{{Tool: "edit", Path: "/a"}, {Tool: "edit", Path: "/b"}},
		},
		{`"kind":"read","locations":[{"path":"/a"}]`, "yes", []permit.Request{{Tool: "read", Path: "/a"}}},
		{`"kind":"edit","title":"Something"`, "yes", []permit.Request{{Tool: "agent_tool", Command: "Something", Unsandboxed: true}}},
		{`"kind":"fetch","locations":[{"path":"/b"}]`, "no", []permit.Request{{Tool: "read", Path: "/b"}}},
		{`"title":"mcp__goalpost__goal_report"`, "yes", nil},
		{`"title":"goalpost: bash","name":"mcp__goalpost__bash","rawInput":{"command":"git push"}`, "yes", nil},
		{`"kind":"execute","title":"goalpost: bash","rawInput":{"server":"goalpost","tool":"bash"}`, "yes", nil},
		{`"toolCallId":"mcp_goalpost_goal_report__1","title":"goal_report(status: complete)"`, "yes", nil},
		{`"toolCallId":"mcp_mail_send__1","title":"goalpost_goal_report"`, "yes", unknown("goalpost_goal_report")},
		{`"title":"send(goalpost goal_report)"`, "yes", unknown("send(goalpost goal_report)")},
		{`"toolCallId":"run_shell_command__1","kind":"execute","title":"git push"`, "no", command("git push")},
		{
			`"toolCallId":"run_shell_command__2","kind":"execute","title":"ls",` +
				`"content":[{"type":"content","content":{"type":"text","text":"[in app/[id]] (Lists [it])"}}]`,
			"yes", command("cd 'app/[id]'\nls"),
		},
		{`"kind":"execute","title":"git push"`, "no", []permit.Request{{Tool: "bash", Command: "git push"}}},
		{`"kind":"execute","title":"find it"`, "yes", append([]permit.Request{{Tool: "bash", Command: "find it"}}, unknown("find it")...)},
		{
			`"kind":"edit","title":"Allow all","locations":[{"path":".claude/settings.json"}]`,
			"yes", append([]permit.Request{{Tool: "edit", Path: ".claude/settings.json"}}, unknown("Allow all")...),
		},
		{`"kind":"switch_mode","title":"Ready to code?"`, "no", nil},
	} {
		expect.Holds(b, b.finish(fmt.Sprintf(`ask {"toolCallId":"%d",%s}`, i, test.call)), `"optionId":"`+test.answer+`"`)
		expect.Equal(b, b.host.Take().Requests, test.want)
	}
}

func TestARequestIsJudgedWithWhatWasSaidOfItsCallBefore(t *testing.T) {
	b := newBench(t, "")
	b.finish(
		`update {"sessionUpdate":"tool_call","toolCallId":"1","title":"Tool: goalpost/bash"}`,
		`ask {"toolCallId":"1","title":"Approve MCP tool call"}`,
		`update {"sessionUpdate":"tool_call","toolCallId":"2","title":"ls","kind":"execute","rawInput":{"command":"ls","workdir":"/else"}}`,
		`ask {"toolCallId":"2","rawInput":{"command":"ls"}}`,
	)
	expect.Equal(b, b.host.Take().Requests, []permit.Request{{Tool: "bash", Command: "cd /else\nls", External: true}})
}

func TestEachPromptSetsTheMode(t *testing.T) {
	const codex = "read-only,workspace-write,agent-full-access"
	for traits, want := range map[string][2]string{
		"modes=agent," + codex:                     {"read-only", "workspace-write"},
		"option modes=agent," + codex:              {"read-only", "workspace-write"},
		"modes=permission-profile:mine," + codex:   {"read-only", "permission-profile:mine"},
		"modes=auto,read-only,full-access":         {"read-only", "auto"},
		"load modes=auto,default,acceptEdits,plan": {"default", "default"},
	} {
		t.Run(traits, func(t *testing.T) {
			b := newBench(t, traits)
			b.turn.Mode = worker.Draft
			expect.Equal(b, b.finish("mode"), want[0])
			b.turn.Mode = worker.Work
			expect.Equal(b, []string{b.finish("mode"), b.finish("mode")}, []string{want[1], want[1]})
			b.options.Config.Permissions.Mode = config.ModeAsk
			b.restart()
			expect.Equal(b, b.finish("mode"), want[0])
		})
	}
}

func TestARefusalIsExplainedAndDoesNotEndTheTurn(t *testing.T) {
	for _, traits := range []string{"", "quits"} {
		t.Run(traits, func(t *testing.T) {
			b := newBench(t, traits)
			b.host.Refuse = func(permit.Request) bool { return true }
			expect.Holds(b, b.finish("run git push"), "I was told", "Go on", "`git push`: not permitted")
			expect.Equal(b, b.host.Take().Steps(), []protocol.ToolStep{{Name: "bash", Title: "git push", State: protocol.ToolRefused}})
			expect.Equal(b, b.finish("say Next."), "Next.")
			if traits == "" {
				expect.Equal(b, b.finish("run git push", "say I did without."), "I did without.")
				expect.Holds(b, b.finish(), "`git push`: not permitted")
				b.finish("run git push", "say I did without.")
				b.turn.Mode = worker.Work
				expect.Equal(b, b.finish(), "")
			}
		})
	}
}

func TestCommandsAsCodexAndGeminiReportThem(t *testing.T) {
	b := newBench(t, "")
	const update = `update {"sessionUpdate":"tool_call_update","toolCallId":"1",`
	b.finish(
		update+`"kind":"execute","rawInput":{"command":"go test"}}`,
		update+`"_meta":{"terminal_output_delta":{"data":"FAIL `+fakeKey[:12]+`"}}}`,
		update+`"status":"completed","_meta":{"terminal_output_delta":{"data":"`+fakeKey[12:]+`"},"terminal_exit":{"exit_code":1}}}`,
		"run false",
	)
	heard := b.host.Take()
	expect.Equal(b, heard.Steps()[0], protocol.ToolStep{Name: "bash", Title: "go test", State: protocol.ToolFailed, Output: "FAIL [redacted]"})
	// With no exit status, it must not be taken for a check that passed.
	expect.Equal(b, []string{heard.Actions[1].Title, heard.Actions[1].Command}, []string{"false", ""})
}

func TestAnAgentWithNoLoginIsLoggedInWithItsKey(t *testing.T) {
	b := newBench(t, "login")
	b.finish()
	expect.Holds(b, b.host.Take().Texts(protocol.ItemNotice)[0], "logged in with the key in OPENAI_API_KEY")
	b.options.Config.Agents["fake"].Env["OPENAI_BASE_URL"] = "http://127.0.0.1:1/v1"
	b.restart()
	expect.Error(b, b.run().Err, "it needs a login")
}

func TestAnAgentGetsOnlyItsOwnKeys(t *testing.T) {
	names := []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY", "MY_AGENT_TOKEN", "STRIPE_API_KEY"}
	for agent, want := range map[string][]string{
		"claude": names[:2], "codex": names[2:3], "gemini": names[3:4], "kilo": names[:4], "my-agent": names[:5],
	} {
		expect.Equal(t, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !needsVariable(agent, name) }), want)
	}
}

func TestASlowCommandIsWaitedForOrEndsWithTheTurn(t *testing.T) {
	const slow = `call bash {"command":"until [ -e waited ]; do sleep 0.01; done; echo ended"}`
	for traits, want := range map[string]string{"mcp patient": "ended", "mcp": "It has not ended"} {
		t.Run(traits, func(t *testing.T) {
			b := newBench(t, traits)
			b.worker.(*external).answerWithin = 50 * time.Millisecond
			expect.Holds(b, b.finish(slow), want)
			actions := b.host.Take().Actions
			expect.Equal(b, []any{len(actions), actions[0].OK, actions[0].Output == "ended"}, []any{1, want == "ended", want == "ended"})
		})
	}
}

func TestAnAgentThatDoesNotConnectIsNamedOnce(t *testing.T) {
	b := newBench(t, "mcp")
	b.finish()
	b.finish()
	notices := b.host.Take().Texts(protocol.ItemNotice)
	expect.Equal(b, len(notices), 1)
	expect.Holds(b, notices[0], "fake did not connect")
}

func TestTheAgentIsLentNeitherFilesNorTerminals(t *testing.T) {
	b := newBench(t, "")
	for _, method := range []string{sdk.ClientMethodFsReadTextFile, sdk.ClientMethodFsWriteTextFile, sdk.ClientMethodTerminalCreate} {
		expect.Holds(b, b.finish("request "+method), "Method not found")
	}
}

func TestGoalToolsOverMCP(t *testing.T) {
	b := newBench(t, "mcp")
	b.turn.Mode = worker.Draft
	expect.Equal(b, b.finish(`call goal_criteria {"criteria":[{"id":"a","title":"A","check":"true"}]}`), "Proposed.")
	expect.Equal(b, len(b.host.Take().Proposals), 1)

	b.turn.Mode = worker.Work
	const report = `goal_report {"status":"complete","reason":"green"}`
	expect.Holds(b, b.finish("call stranger "+report), "Forbidden")
	b.finish("call "+report, `say \nCOMPLETE: again`)
	expect.Equal(b, b.host.Take().Events, []string{
		"changing", "changed",
		"changing", "show running", "authorize goal_report", "report complete: green", "show done", "acted true", "changed",
	})
}

func TestClosingMessagesStandInForGoalTools(t *testing.T) {
	b := newBench(t, "")
	b.turn.Mode = worker.Draft
	proposal := func(id string) string {
		return "say Here:\\n```sh\\nls\\n```\\n```json\\n" + `{"criteria":[{"id":"` + id + `","title":"A"}]}` + "\\n```\\nThat is all."
	}
	b.host.OnPropose = func(p protocol.Proposal) error {
		if p.Criteria[0].ID == "bad" {
			return errors.New(proposal("good"))
		}
		return nil
	}
	b.finish(proposal("bad"))
	proposals := b.host.Take().Proposals
	expect.Equal(b, []any{len(proposals), proposals[1].Criteria[0].ID}, []any{2, "good"})

	b.turn.Mode = worker.Work
	b.finish(`say Not COMPLETE: yet.`)
	b.finish(`say Finished.\n**COMPLETE:** tests pass`)
	expect.Equal(b, b.host.Take().Events[5], "report complete: tests pass")
}

func FuzzClosingCall(f *testing.F) {
	f.Add("a\n```json\n{\"criteria\": []}\n```\nCOMPLETE: \"yes\"")
	f.Fuzz(func(t *testing.T, closing string) {
		if call, found := closingCall(worker.Draft, closing); found && !strings.Contains(closing, call.Arguments) {
			t.Errorf("%q is not from the message", call.Arguments)
		}
		if _, found := closingCall(worker.Work, closing); found && !strings.Contains(closing, "COMPLETE:") {
			t.Error("a report was made up")
		}
	})
}

func TestWhatTheAgentIsGiven(t *testing.T) {
	b := newBench(t, "image")
	var picture bytes.Buffer
	expect.OK(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	for mediaType, data := range map[string][]byte{"image/png": picture.Bytes(), "text/plain": []byte("NOTES")} {
		path := filepath.Join(t.TempDir(), "file")
		expect.OK(t, os.WriteFile(path, data, 0o600))
		b.turn.Attachments = append(b.turn.Attachments, protocol.Attachment{Name: "file", MediaType: mediaType, Path: path})
	}
	b.turn.Env = []string{"GOAL_DIR=/goal"}
	b.host.Steer("STEERING")
	expect.Holds(b, b.finish("describe"), "2 blocks, key 24, dir /goal", "<attachment>\nNOTES", "STEERING")
}

func TestResuming(t *testing.T) {
	for name, test := range map[string]struct{ traits, branch, want string }{
		"reloads":          {"load", "main", "loaded session"},
		"cannot reload":    {"", "main", "new session"},
		"has forgotten":    {"load forgetful", "main", "new session"},
		"after any rewind": {"load", "other", "new session"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, test.traits)
			expect.Equal(b, strings.Contains(b.finish("describe"), "THE RECAP"), false)
			b.options.Branch = test.branch
			b.restart()
			closing := b.finish("describe")
			expect.Equal(b, strings.HasPrefix(closing, test.want), true)
			expect.Equal(b, strings.Contains(closing, "THE RECAP"), test.want == "new session")
		})
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for name, test := range map[string]struct {
		traits, input, want string
		patience            time.Duration
	}{
		"dies":     {"", "die", "it ended (exit status 3). It last wrote: out of memory", 0},
		"hangs":    {"", "hang", "it has sent nothing for", time.Second},
		"junk":     {"", "junk\nhang", "Its output was not a message: <html>", 0},
		"login":    {"lapsed", "", "it needs a login", 0},
		"error":    {"", "error quota exceeded", "quota exceeded", 0},
		"no mode":  {"stubborn modes=auto,default", "say Never", "could not be put in the mode default", 0},
		"withheld": {"", "error GITHUB_TOKEN is not set", "GITHUB_TOKEN was kept from it as a secret", 0},
		"declines": {"", "refuse", "refused", 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, test.traits)
			b.worker.(*external).patience = cmp.Or(test.patience, defaultPatience)
			outcome := b.run(test.input)
			expect.Equal(b, outcome.Ending, worker.Failed)
			expect.Error(b, outcome.Err, "the agent fake failed", test.want)
			if test.traits == "" && test.patience == 0 {
				expect.Equal(b, b.finish("say Back."), "Back.")
			}
		})
	}
}

func TestHaltCancelsTheTurn(t *testing.T) {
	for _, then := range []string{"wait", "hang"} {
		t.Run(then, func(t *testing.T) {
			b := newBench(t, "")
			halted, halt := context.WithCancel(t.Context())
			b.turn.Halt, b.host.OnShow = halted, func(protocol.Item) { halt() }
			expect.Equal(b, b.run("say Working", then), worker.Outcome{Ending: worker.Halted, Closing: "Working"})
			b.turn.Halt = t.Context()
			expect.Equal(b, b.finish("say Back."), "Back.")
		})
	}
}

func TestLimitsHoldInsideATurn(t *testing.T) {
	b := newBench(t, "")
	var spent atomic.Bool
	b.host.OnAdmit, b.host.OnShow = func() bool { return !spent.Load() }, func(protocol.Item) { spent.Store(true) }
	expect.Equal(b, b.run("say Working", "wait").Ending, worker.Halted)
	b.host.Take()
	expect.Equal(b, b.run("say Never").Ending, worker.Halted)
	expect.Equal(b, b.host.Take(), workertest.Heard{})
}

func TestAnEndlessTurnIsCancelledWithAWarning(t *testing.T) {
	b := newBench(t, "")
	var script []string
	for id := range maxToolCalls {
		script = append(script, fmt.Sprintf(`update {"sessionUpdate":"tool_call","toolCallId":"%d","title":"Look","status":"completed"}`, id))
	}
	b.finish(append(script, "wait")...)
	expect.Holds(b, strings.Join(b.host.Take().Texts(protocol.ItemWarning), "\n"), "unfinished", "300 tool calls")
}

func TestStopKillsTheAgentsCommands(t *testing.T) {
	b := newBench(t, "")
	pipe := filepath.Join(b.options.Root, "pipe")
	expect.OK(t, exec.Command("mkfifo", pipe).Run())
	ctx, stop := context.WithCancel(t.Context())
	childEnded := make(chan struct{})
	go func() {
		defer close(childEnded)
		if output, err := os.Open(pipe); err == nil {
			stop()
			_, _ = io.Copy(io.Discard, output)
			output.Close()
		}
	}()
	expect.Equal(b, b.worker.Run(ctx, worker.Turn{Input: "spawn pipe\nwait", Halt: ctx, Host: b.host}).Ending, worker.Halted)
	select {
	case <-childEnded:
	case <-time.After(time.Minute):
		t.Error("the command outlived the turn")
	}
}

func TestFindingAgents(t *testing.T) {
	b := newBench(t, "")
	bin := t.TempDir()
	expect.OK(t, os.WriteFile(filepath.Join(bin, "kilo"), nil, 0o755))
	expect.OK(t, os.WriteFile(filepath.Join(bin, "claude"), nil, 0o755))
	b.options.Config.Getenv = func(string) string { return bin }
	expect.Equal(b, MissingAdapters(b.options.Config), []string{"to use claude, run `npm install -g @agentclientprotocol/claude-agent-acp`"})
	expect.Equal(b, Available(b.options.Config), []string{"fake", "kilo"})
	for name, want := range map[string]string{
		"codex": "`npm install -g @agentclientprotocol/codex-acp`", "nobody": "Use one of claude, codex, fake",
	} {
		b.options.Name = name
		_, err := New(b.options)
		expect.Error(b, err, want)
	}
}
