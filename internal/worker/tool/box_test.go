package tool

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

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/worker"
	"goalpost/internal/worker/workertest"
	"goalpost/protocol"
)

const fakeKey = "sk-fake-0123456789abcdef"

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		serveOnStdio()
	}
	goleak.VerifyTestMain(m)
}

type args = map[string]any

// bench is a Box on an empty project, with a host that allows everything.
type bench struct {
	testing.TB
	box    *Box
	host   *workertest.Host
	caller Caller
}

func newBench(t testing.TB) *bench {
	t.Helper()
	root, home := shell.Resolve(t.TempDir()), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	sh, err := shell.New(shell.Options{
		Root: root, Home: filepath.Join(home, ".goalpost"),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OPENAI_API_KEY=" + fakeKey, "TRACKER_TOKEN=canary-tracker-7731"},
	})
	expect.OK(t, err)
	t.Cleanup(func() { expect.OK(t, sh.Close()) })
	host := &workertest.Host{}
	return &bench{t, NewBox(Options{Root: root, Shell: sh}), host, Caller{Turn: worker.Turn{Halt: t.Context(), Host: host}}}
}

func (b *bench) path(name string) string { return filepath.Join(b.box.Root, name) }

func (b *bench) put(name, content string) {
	b.Helper()
	expect.Written(b, b.path(name), content)
}

func (b *bench) get(name string) string {
	b.Helper()
	data, err := os.ReadFile(b.path(name))
	expect.OK(b, err)
	return string(data)
}

func (b *bench) run(name string, arguments any) Result {
	text, raw := arguments.(string)
	if !raw {
		data, _ := json.Marshal(arguments)
		text = string(data)
	}
	return b.box.Run(b.Context(), b.caller, model.ToolCall{Name: name, Arguments: text})
}

// ok makes a call that must succeed, and returns its text.
func (b *bench) ok(name string, arguments any) string {
	b.Helper()
	result := b.run(name, arguments)
	if result.Failed {
		b.Fatalf("%s %v failed: %s", name, arguments, result.Text)
	}
	return result.Text
}

// fails makes a call that must fail with a text that holds want.
func (b *bench) fails(name string, arguments any, want string) {
	b.Helper()
	if result := b.run(name, arguments); !result.Failed || !strings.Contains(result.Text, want) {
		b.Errorf("%s %v: failed=%t with %q, want a failure with %q", name, arguments, result.Failed, result.Text, want)
	}
}

func TestNamesAndRequiredArguments(t *testing.T) {
	required := map[string][]string{}
	for _, definition := range builtIn() {
		required[definition.Name] = schemaOf(definition.Name).Required
	}
	expect.Equal(t, required, map[string][]string{
		"read": {"path"}, "write": {"path", "content"}, "edit": {"path", "old", "new"}, "bash": {"command"},
		"apply_patch": {"input"}, "fetch": {"url"}, "search": nil, "todo": nil, "task": {"prompt"}, "question": {"question"},
		"goal_criteria": {"criteria"}, "goal_report": {"status", "reason"},
	})
}

func TestEveryCallGoesThroughTheHost(t *testing.T) {
	b := newBench(t)
	b.caller.Delegate = func(context.Context, string) (Result, error) { return Result{Text: "found"}, nil }
	for _, test := range []struct {
		name      string
		arguments args
		inside    []string
	}{
		{"write", args{"path": "a", "content": "one"}, []string{"changing", "changed"}},
		{"edit", args{"path": "a", "old": "one", "new": "two"}, []string{"changing", "changed"}},
		{"bash", args{"command": "touch b"}, []string{"changing", "changed"}},
		{"bash", args{"command": "ls"}, nil},
		{"read", args{"path": "a"}, nil},
		{"search", args{"pattern": "two"}, nil},
		{"task", args{"prompt": "look"}, nil},
		{"question", args{"question": "Colour?"}, []string{"ask Colour?"}},
		{"todo", args{"items": []args{{"id": "t1", "state": "withdrawn", "reason": "moot"}}}, []string{"todo [{t1  withdrawn moot}]"}},
		{"goal_criteria", args{"criteria": []args{}}, nil},
		{"goal_report", args{"status": "blocked", "reason": "why"}, []string{"report blocked: why"}},
	} {
		start := []string{"show running", "authorize " + test.name}
		b.host.Refuse = func(permit.Request) bool { return true }
		b.fails(test.name, test.arguments, "not permitted")
		expect.Equal(b, b.host.Take().Events, slices.Concat(start, []string{"show refused", "acted false"}))

		b.host.Refuse = nil
		b.ok(test.name, test.arguments)
		expect.Equal(b, b.host.Take().Events, slices.Concat(start, test.inside, []string{"show done", "acted true"}))
	}
}

func TestNothingChangesWithoutACheckpoint(t *testing.T) {
	b := newBench(t)
	b.host.OnChanging = func() error { return errors.New("the disk is full") }
	b.fails("write", args{"path": "a", "content": ""}, "the disk is full")
	b.fails("bash", args{"command": "touch a"}, "the disk is full")
	expect.Equal(b, b.ok("read", args{"path": "."}), "(empty)")
}

func TestBadArgumentsRunNothing(t *testing.T) {
	b := newBench(t)
	b.put("a", "precious")
	b.fails("write", `{"path":"a","content":"half`, "not one complete JSON object")
	b.fails("write", `{"path":"a"}`, `"content" is missing`)
	b.fails("write", `{"path":"a","content":null}`, `"content" is missing`)
	b.fails("write", `{"path":"a","content":{}}`, `"content": must be text`)
	b.fails("edit", `{"path":"a","old":"precious"}`, `"new" is missing`)
	b.fails("bash", `[]`, "not one complete JSON object")
	b.fails("goal_report", args{"status": "failed", "reason": ""}, `"complete" or "blocked"`)
	b.fails("erase", "{}", "there is no tool")
	expect.Equal(b, b.get("a"), "precious")
	expect.Equal(b, b.host.Take().Requests, []permit.Request(nil))
}

func TestCriteriaReachTheHost(t *testing.T) {
	b := newBench(t)
	b.ok("goal_criteria", `{"criteria":[{"id":"a","title":"A","check":"true"},{"id":"b","title":"B"}],
		"files":{"checks/x":"echo"},"allow_test_changes":["old_test.go"]}`)
	expect.Equal(b, b.host.Take().Proposals, []protocol.Proposal{{
		Criteria: []protocol.CriterionSpec{{ID: "a", Title: "A", Check: "true"}, {ID: "b", Title: "B"}},
		Files:    map[string]string{"checks/x": "echo"}, AllowTestChanges: []string{"old_test.go"},
	}})
}

func TestWhatATaskWorkerAndAGoalMayNotDo(t *testing.T) {
	b := newBench(t)
	b.caller.Mode, b.caller.Delegated = worker.Work, true
	b.fails("question", args{"question": "May I?"}, "safe, reversible choice")
	for _, name := range []string{"goal_report", "goal_criteria", "todo", "task"} {
		b.fails(name, args{"status": "complete", "reason": "", "criteria": []args{}, "prompt": "x"}, "main worker only")
	}
	for _, step := range b.host.Take().Steps() {
		expect.Equal(b, step.Delegated, true)
	}
}

func TestSecretsAreRemoved(t *testing.T) {
	b := newBench(t)
	b.ok("write", args{"path": "a", "content": "key " + fakeKey})
	for _, text := range []string{
		b.ok("read", args{"path": "a"}), b.ok("bash", args{"command": "cat a"}), b.ok("search", args{"pattern": "key"}),
	} {
		if !strings.HasSuffix(text, "key [redacted]") {
			t.Errorf("got %q", text)
		}
	}
	if heard, _ := json.Marshal(b.host.Take()); strings.Contains(string(heard), fakeKey) {
		t.Errorf("the host was shown the key: %s", heard)
	}
}

func FuzzPlan(f *testing.F) {
	f.Add(`{"path":"a","old":"b","new":"c","content":"","command":"ls","pattern":"(?i)a|b+","glob":"*.{a,b}"}`)
	f.Add(`{"criteria":[null],"items":[{}],"status":"complete","reason":"","job":"1","command":"wait"}`)
	b := newBench(f)
	f.Fuzz(func(t *testing.T, arguments string) {
		for _, definition := range builtIn() {
			planned, err := invocation{Box: b.box, Caller: b.caller}.plan(model.ToolCall{Name: definition.Name, Arguments: arguments})
			if err == nil && (planned.run == nil || !json.Valid([]byte(arguments))) {
				t.Errorf("%s accepted %q", definition.Name, arguments)
			}
		}
	})
}
