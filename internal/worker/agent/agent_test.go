package agent

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	. "goalpost/internal/dev/modeltest" //nolint:revive,staticcheck // scripts read better without the prefix
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/internal/worker/workertest"
	"goalpost/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bench is a worker on an empty project, with a scripted model and a host that allows everything.
type bench struct {
	testing.TB
	*Server
	options Options
	shell   *shell.Shell
	worker  worker.Worker
	host    *workertest.Host
	memory  *workertest.Memory
	turn    worker.Turn
}

// newBench tells the worker that the window has so many tokens, or with 0, nothing.
func newBench(t testing.TB, api API, window int64, script Script) *bench {
	t.Helper()
	b := &bench{TB: t, Server: Start(t, script), host: &workertest.Host{}, memory: &workertest.Memory{}}
	root, home := shell.Resolve(t.TempDir()), t.TempDir()
	cfg, name := config.Default(home, b.Getenv), "anthropic/"+Model
	if api != Anthropic {
		name, cfg.Providers = "openai/"+Model, map[string]config.Provider{"openai": {API: string(api)}}
	}
	cfg.Models = map[string]config.Model{name: {ContextWindow: window}}
	client, err := model.New(cfg, name)
	expect.OK(t, err)
	b.shell, err = shell.New(shell.Options{Root: root, Home: home, Environ: []string{"PATH=" + os.Getenv("PATH"), "OPENAI_API_KEY=" + Key}})
	expect.OK(t, err)
	t.Cleanup(func() { expect.OK(t, b.shell.Close()) })
	b.options = Options{Model: client, Tools: tool.NewBox(tool.Options{Root: root, Shell: b.shell}), Memory: b.memory}
	b.turn = worker.Turn{Halt: t.Context(), Host: b.host}
	b.restart()
	return b
}

func steps(steps ...Step) Script { return Script{Steps: steps} }

func (b *bench) restart() { b.worker = New(b.options) }

func (b *bench) run(input string) worker.Outcome {
	b.turn.Input = input
	return b.worker.Run(b.Context(), b.turn)
}

// finish takes a turn that must finish, and returns its closing message.
func (b *bench) finish(input string) string {
	b.Helper()
	outcome := b.run(input)
	if outcome.Ending != worker.Finished {
		b.Fatalf("the turn ended as %+v", outcome)
	}
	return outcome.Closing
}

func (b *bench) put(name, content string) string {
	b.Helper()
	path := filepath.Join(b.options.Tools.Root, name)
	expect.Written(b, path, content)
	return path
}

func (b *bench) exists(name string) bool {
	_, err := os.Stat(filepath.Join(b.options.Tools.Root, name))
	return err == nil
}

func (b *bench) last() Request {
	requests := b.WorkerRequests()
	return requests[len(requests)-1]
}

func (b *bench) warnings() string {
	return strings.Join(b.host.Take().Texts(protocol.ItemWarning), "\n")
}

func results(r Request) (texts []string) {
	for _, message := range r.Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func thinking(step Step) Step {
	step.Thinking = "Let me see."
	return step
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	for _, api := range []API{Anthropic, Responses, Chat} {
		t.Run(string(api), func(t *testing.T) {
			b := newBench(t, api, 0, steps(
				thinking(Together(Text("Looking <here>."), Write("AGENTS.md", "new rules"), Bash("echo é"))), Text("First."),
				Step{}, Tool("read", Args{"path": "AGENTS.md"}), Text("Last."),
			))
			expect.Equal(b, b.finish("one"), "First.")
			b.turn.Mode = worker.Draft
			expect.Equal(b, b.finish("two"), "")
			b.restart()
			b.turn.Mode = worker.Work
			b.host.Steer("Mind the goal.")
			expect.Equal(b, b.finish("three"), "Last.")

			requests := b.Requests()
			for i := 1; i < len(requests); i++ {
				if !requests[i].Extends(requests[i-1]) {
					t.Errorf("request %d does not extend the one before:\n%s\n%s", i, requests[i-1].Raw, requests[i].Raw)
				}
			}
			expect.Holds(b, requests[3].LastUser(), "Mind the goal.")
			heard := b.host.Take()
			expect.Equal(b, heard.Texts(protocol.ItemAssistant), []string{"Looking <here>.", "First.", "Last."})
			expect.Equal(b, heard.Streamed, "Looking <here>.First.Last.")
			expect.Equal(b, heard.Usage.Requests, 5)
			if size := len(requests[0].Raw); size > 7000 {
				t.Errorf("the system prompt and the tools take %d bytes", size)
			}
		})
	}
}

func TestAKillLeavesEveryCallWithAResult(t *testing.T) {
	b := newBench(t, Anthropic, 0, steps(thinking(Together(Write("a", ""), Write("b", ""), Write("c", ""))), Text("Done."), Text("Again.")))
	var atKill []json.RawMessage
	b.host.OnShow = func(item protocol.Item) {
		if item.Tool != nil && item.Tool.Path == "b" {
			atKill = slices.Clone(b.memory.Records)
		}
	}
	b.finish("go")
	b.host.Take()

	b.memory.Records = atKill
	b.restart()
	b.finish("go on")
	expect.Equal(b, results(b.last()), []string{"Created a", cutResult, tool.NotRun})
	expect.Equal(b, b.last().Messages[1].Signed, true)
	heard := b.host.Take()
	expect.Equal(b, len(heard.Actions), 0)
	expect.Holds(b, heard.Texts(protocol.ItemWarning)[0], `"path":"b"`, "unknown")
}

func TestHaltLetsTheCallUnderWayFinish(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Together(Bash("touch a"), Bash("touch b")), Text("Later.")))
	halted, halt := context.WithCancel(t.Context())
	b.turn.Halt, b.host.OnChanging = halted, func() error { halt(); return nil }
	expect.Equal(b, b.run("go").Ending, worker.Halted)
	expect.Equal(b, []any{b.exists("a"), b.exists("b"), len(b.Requests())}, []any{true, false, 1})

	b.turn.Halt = t.Context()
	b.finish("go on")
	expect.Equal(b, results(b.last()), []string{"(no output)", tool.NotRun})
}

func TestStopKillsTheCallUnderWay(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Bash("touch a; sleep 600"), Text("Later.")))
	ctx, stop := context.WithCancel(t.Context())
	b.host.OnChanging = func() error { go stop(); return nil }
	expect.Equal(b, b.worker.Run(ctx, worker.Turn{Input: "go", Halt: ctx, Host: b.host}).Ending, worker.Halted)
	b.finish("go on")
	expect.Holds(b, b.last().LastResult, "effect is unknown")
}

func TestHaltDropsARequest(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Step{Text: "Half", Calls: Write("a", "").Calls, Stall: "never"}))
	halted, halt := context.WithCancel(t.Context())
	b.turn.Halt, b.host.OnShow = halted, func(protocol.Item) { halt() }
	expect.Equal(b, b.run("go").Ending, worker.Halted)
	expect.Equal(b, b.exists("a"), false)
}

func TestAnEndlessTurnIsHeldToItsLimits(t *testing.T) {
	b := newBench(t, Chat, 0, Script{Loop: []Step{Tool("todo", Args{})}})
	b.finish("go")
	expect.Equal(b, len(b.Requests()), worker.MaxRequests)
	expect.Holds(b, b.warnings(), "unfinished", "100 model requests")
	b.host.OnAdmit = func() bool { return len(b.Requests()) < worker.MaxRequests+3 }
	expect.Equal(b, b.run("go on").Ending, worker.Halted)
	expect.Equal(b, len(b.Requests()), worker.MaxRequests+3)
}

func TestCutOffArgumentsRunNothing(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Tool("bash", `{"command":"touch a`), Text("Sorry.")))
	b.finish("go")
	heard := b.host.Take()
	expect.Equal(b, []any{b.exists("a"), len(heard.Requests), heard.Actions[0].OK}, []any{false, 0, false})
}

func TestARetryTakesBackItsText(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Step{Text: "Void", Cut: true}, Text("The key is "+Key)))
	expect.Equal(b, b.finish("go"), "The key is [redacted]")
	expect.Equal(b, b.host.Take().Texts(protocol.ItemAssistant), []string{"The key is [redacted]"})
}

func TestFailures(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Fail(400, "no such model"), Computed(func(Request) Step { return Write("a", "") }), Text("Fine.")))
	outcome := b.run("go")
	expect.Equal(b, outcome.Ending, worker.Failed)
	expect.Error(b, outcome.Err, "no such model")

	b.host.OnAdmit = func() bool { b.memory.Err = errors.New("disk full"); return true }
	expect.Error(b, b.run("again").Err, "could not be stored: disk full")
	expect.Equal(b, b.exists("a"), false)

	b.host.OnAdmit, b.memory.Err = nil, nil
	expect.Equal(b, b.finish("once more"), "Fine.")
}

func TestStoredFormats(t *testing.T) {
	b := newBench(t, Chat, 0, Script{})
	b.host.RecapText = "THE RECAP"
	b.memory.Records = []json.RawMessage{[]byte(`{"head":{"version":2}}`)}
	expect.Error(b, b.run("go").Err, "newer Goalpost")

	b.memory.Records = []json.RawMessage{[]byte(`{"acp":1,"agent":"other"}`)}
	b.finish("go")
	expect.Equal(b, b.last().LastUser(), "THE RECAP\n\ngo")
}

func TestProjectInstructions(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "private")
	expect.OK(t, os.WriteFile(outside, []byte("PRIVATE"), 0o600))
	for name, test := range map[string]struct{ file, content, want, warning string }{
		"BOM and CRLF": {"AGENTS.md", "\uFEFFUse tabs.\r\n日本語\r\n", "<instructions>\nUse tabs.\n日本語\n</instructions>", ""},
		"UTF-16":       {"agents.md", "\xff\xfeH\x00i\x00", "\nHi\n", ""},
		"Windows-1252": {"AGENTS.md", "Say \x93caf\xe9\x94", "Say “café”", ""},
		"too long":     {"AGENTS.md", strings.Repeat("rule\n", 1e5), "[Cut here.", "over 32 KB"},
		"a link out":   {"", "", "You are", "AGENTS.md is not used"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Chat, 0, Script{})
			if test.file == "" {
				expect.OK(t, os.Symlink(outside, filepath.Join(b.options.Tools.Root, "AGENTS.md")))
			} else {
				b.put(test.file, test.content)
			}
			b.finish("go")
			expect.Holds(b, b.last().System, test.want)
			expect.Lacks(b, b.last().System, "PRIVATE")
			expect.Holds(b, b.warnings(), test.warning)
			expect.Equal(b, len(b.last().System) < maxInstructions+2000, true)
		})
	}
}

func TestAFailedMCPServerOnlyWarns(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Text("Fine.")))
	failing := map[string]config.MCPServer{"docs": {Command: []string{"false"}}}
	servers := tool.NewMCP(failing, tool.MCPOptions{Shell: b.shell, Getenv: config.Getenv(nil)})
	defer servers.Close()
	b.options.Tools = tool.NewBox(tool.Options{Root: b.options.Tools.Root, Shell: b.shell, MCP: servers})
	b.restart()
	expect.Equal(b, b.finish("go"), "Fine.")
	expect.Holds(b, b.warnings(), `"docs" is not used`)
}

func task(prompt string) Step { return Tool("task", Args{"prompt": prompt}) }

func TestTaskWorker(t *testing.T) {
	b := newBench(t, Anthropic, 0, steps(
		task("Find it."), Together(Report("complete", "mine"), task("nested"), Write("a", "")), Text("It is in a."), Text("Thanks."),
	))
	b.host.RecapText, b.turn.Mode = "Never touch b.", worker.Work
	expect.Equal(b, b.finish("ROOT MESSAGE"), "Thanks.")

	inner := b.Requests()[2]
	expect.Equal(b, inner.Tools, []string{"read", "write", "edit", "bash", "search", "fetch", "question"})
	expect.Holds(b, inner.Text(), "Find it.", "Never touch b.", "main worker only")
	expect.Lacks(b, inner.Text(), "ROOT MESSAGE")
	expect.Equal(b, results(b.last()), []string{"It is in a."})

	heard := b.host.Take()
	expect.Equal(b, heard.Usage.Requests, 4)
	expect.Equal(b, heard.Texts(protocol.ItemAssistant), []string{"Thanks."})
	expect.Equal(b, heard.Requests, []permit.Request{{Tool: "task"}, {Tool: "write", Path: "a"}})
	for _, step := range heard.Steps() {
		expect.Equal(b, step.Delegated, step.Title != "Find it.")
	}
}

func TestATaskWorkersFailuresAreTheTurns(t *testing.T) {
	b := newBench(t, Chat, 0, steps(
		task("Test it."), Bash("false"), Text("It fails."), Text("I see."),
		Together(task("Again."), Write("a", "")), Fail(400, "out of credit"),
	))
	b.finish("go")
	for _, action := range b.host.Take().Actions {
		expect.Equal(b, action.OK, false)
	}
	expect.Error(b, b.run("go on").Err, "out of credit")
	expect.Equal(b, b.exists("a"), false)

	b.Load(Script{Steps: []Step{task("For ever.")}, Loop: []Step{Tool("read", Args{"path": "."})}})
	b.finish("go on")
	expect.Equal(b, len(b.Requests()), worker.MaxRequests)
}
