package server_test

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
	"goalpost/server"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == workArgument {
		work()
	}
	// Connections to the model stay in the process's pool until they have been idle for a while.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// patience bounds every wait. It is long enough for a heavily loaded machine.
const patience = 90 * time.Second

type (
	step  = modeltest.Step
	steps = []modeltest.Step
)

var (
	text  = modeltest.Text
	bash  = modeltest.Bash
	write = modeltest.Write
	done  = modeltest.Report("complete", "Done.")
)

// newProject returns a project with no judge.
func newProject(t *testing.T, script ...step) *e2e.Project {
	t.Helper()
	p := newJudgedProject(t, modeltest.Script{Steps: script})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	return p
}

// newJudgedProject returns a project whose judge is its model, which answers by the script's rules.
func newJudgedProject(t *testing.T, script modeltest.Script) *e2e.Project {
	t.Helper()
	t.Parallel()
	p := e2e.New(t, script)
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=")
	p.Write("README.md", "A project.\n")
	return p
}

// ruling is a judge's reply.
func ruling(answer, next string, quotes ...string) step {
	reply, _ := json.Marshal(map[string]any{"reason": "Because.", "answer": answer, "next": next, "quotes": quotes})
	return text(string(reply))
}

func propose(criteria ...protocol.CriterionSpec) step {
	return modeltest.Tool("goal_criteria", protocol.Proposal{Criteria: criteria})
}

// exists is a criterion that a file is there.
func exists(name string) protocol.CriterionSpec {
	return protocol.CriterionSpec{ID: name, Title: name + " exists", Check: "cat " + name}
}

// window is one client with a server of its own, as an editor's window has.
type window struct {
	*client.Client
	conn net.Conn
	t    *testing.T
	// session is the one that say and start use.
	session string
	events  []client.Event
	// close ends the server, as closing the window does.
	close func()
}

func connect(t *testing.T, p *e2e.Project) (net.Conn, <-chan error) {
	ours, theirs := net.Pipe()
	served := make(chan error, 1)
	self, _ := os.Executable() // without it, starting a run fails and says so
	process := server.Process{Dir: p.Dir, Environ: p.Env, Version: "test", WorkCommand: []string{self, workArgument}}
	go func() {
		served <- process.Serve(context.Background(), theirs)
		close(served)
	}()
	t.Cleanup(func() {
		_ = ours.Close()
		if err := <-served; err != nil {
			t.Errorf("the server ended with: %v", err)
		}
	})
	return ours, served
}

func open(t *testing.T, p *e2e.Project) *window { return openWith(t, p, protocol.Options{}) }

func openWith(t *testing.T, p *e2e.Project, options protocol.Options) *window {
	t.Helper()
	conn, served := connect(t, p)
	options.DrawsGoals = true
	c, err := client.Connect(t.Context(), conn, p.Dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Drop)
	return &window{Client: c, conn: conn, t: t, close: func() {
		c.Drop()
		if err := <-served; err != nil {
			t.Fatal(err)
		}
	}}
}

func try[P, R any](w *window, method protocol.Request[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	return client.Call(ctx, w.Client, method, params)
}

func call[P, R any](w *window, method protocol.Request[P, R], params P) R {
	w.t.Helper()
	result, err := try(w, method, params)
	if err != nil {
		w.t.Fatalf("%s: %v", method.Name, err)
	}
	return result
}

func refused[P, R any](w *window, method protocol.Request[P, R], params P, want string) {
	w.t.Helper()
	if _, err := try(w, method, params); err == nil || !strings.Contains(err.Error(), want) {
		w.t.Fatalf("%s: got error %v, want one with %q", method.Name, err, want)
	}
}

func (w *window) target() protocol.Target { return protocol.Target{SessionID: w.session} }

func (w *window) start(params protocol.StartParams) *protocol.Goal {
	w.t.Helper()
	if params.SessionID = w.session; params.Objective == "" {
		params.Objective = "Make the files."
	}
	goal := call(w, protocol.GoalStart, params)
	w.session = goal.SessionID
	return goal
}

func (w *window) startChecking(checks ...string) *protocol.Goal {
	w.t.Helper()
	return w.start(protocol.StartParams{Checks: checks})
}

func (w *window) say(text string) protocol.SendResult {
	w.t.Helper()
	result := call(w, protocol.SessionSend, protocol.SendParams{SessionID: w.session, Text: text})
	w.session = result.SessionID
	return result
}

func (w *window) resume() {
	w.t.Helper()
	w.session = call(w, protocol.GoalResume, protocol.ResumeParams{Target: w.target()}).SessionID
}

// until asks for the session after every notification, until the condition holds.
func (w *window) until(what string, holds func(*protocol.Session) bool) *protocol.Session {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	for {
		w.events = append(w.events, w.Take()...)
		session := call(w, protocol.SessionOpen, w.target())
		if holds(session) {
			return session
		}
		events, err := w.Wait(ctx)
		if w.events = append(w.events, events...); err != nil {
			w.t.Fatalf("waiting until %s: %v\n%s\n%+v", what, err, w.transcript(), session.Metadata.Goal)
		}
	}
}

func (w *window) idle() *protocol.Session {
	w.t.Helper()
	return w.until("nothing runs", func(s *protocol.Session) bool { return !s.Busy })
}

// ends waits until nothing runs, and checks the goal's reason, proof or phase.
func (w *window) ends(want string) *protocol.Goal {
	w.t.Helper()
	goal := w.idle().Metadata.Goal
	got := string(goal.Proof) + string(goal.Phase)
	if goal.Reason != nil {
		got = string(goal.Reason.Code)
	}
	if got != want {
		w.t.Fatalf("the goal ended as %s %+v, want %s\n%s", got, goal.Reason, want, w.transcript())
	}
	return goal
}

func (w *window) inPhase(phase protocol.Phase) *protocol.Goal {
	w.t.Helper()
	return w.until(string(phase), func(s *protocol.Session) bool { return s.Metadata.Goal.Phase == phase }).Metadata.Goal
}

func (w *window) prompt() protocol.Prompt {
	w.t.Helper()
	return w.until("the user is asked", func(s *protocol.Session) bool { return len(s.Prompts) > 0 }).Prompts[0]
}

func (w *window) choose(choice string) {
	w.t.Helper()
	call(w, protocol.SessionAnswer, protocol.AnswerParams{Target: w.target(), PromptID: w.prompt().ID, Choice: choice})
}

func (w *window) transcript() string {
	var lines []string
	for _, item := range call(w, protocol.SessionHistory, protocol.HistoryParams{Target: w.target()}).Items {
		if tool := item.Tool; tool != nil {
			item.Text = tool.Name + " " + tool.Title + " " + string(tool.State) + "\n" + tool.Output
		}
		lines = append(lines, string(item.Kind)+": "+item.Text)
	}
	return strings.Join(lines, "\n")
}

func (w *window) report() string { return call(w, protocol.GoalReport, w.target()).Markdown }

func contains(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("no %q in:\n%s", want, got)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

// asked counts the requests to the judge about one question.
func asked(p *e2e.Project, question string) int {
	return len(slices.DeleteFunc(p.Model.SideRequests(), func(r modeltest.Request) bool { return !r.Contains("Question " + question) }))
}

// gate is a shell command that says that it has begun and then waits to be opened. Its files are
// outside the project, in a folder that every command may write to.
type gate struct {
	dir string
}

func newGate(t *testing.T) *gate {
	dir, err := os.MkdirTemp("/tmp", "gate") //nolint:usetesting // Commands may write only to the system's temporary folders.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return &gate{dir: dir}
}

func (g *gate) command() string {
	return "mkfifo " + g.dir + "/pipe && touch " + g.dir + "/reached && cat " + g.dir + "/pipe"
}

func (g *gate) await(p *e2e.Project) {
	p.Until("the gate is reached", func() bool {
		_, err := os.Stat(filepath.Join(g.dir, "reached"))
		return err == nil
	})
}

func (g *gate) open(t *testing.T) {
	if err := os.WriteFile(filepath.Join(g.dir, "pipe"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}
