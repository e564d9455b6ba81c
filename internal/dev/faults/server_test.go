//go:build unix

package faults

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// patience is long enough for a heavily loaded machine.
const patience = 90 * time.Second

// isMended is a check that fails until state.txt says "mended".
const isMended = "grep -q mended state.txt"

var (
	mend = modeltest.Write("state.txt", "mended\n")
	done = modeltest.Text("Done.")
)

// broken returns a project with no judge in which isMended fails.
func broken(t *testing.T, steps ...modeltest.Step) *e2e.Project {
	t.Helper()
	p := e2e.New(t, modeltest.Script{Steps: steps})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Write("state.txt", "broken\n")
	return p
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	expect.OK(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	expect.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.OK(t, os.WriteFile(path, []byte(content), 0o600))
}

// server is a `goalpost serve` with a client that remembers all that it has been told.
type server struct {
	*client.Client
	t      *testing.T
	ctx    context.Context
	cmd    *exec.Cmd
	stderr strings.Builder

	// goals and items are by session: its goal as last announced, and the ids of its finished items.
	goals map[string]*protocol.Goal
	items map[string][]string
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

// launch starts a command that is, or becomes, `goalpost serve`.
func launch(t *testing.T, cmd *exec.Cmd) (*server, pipes) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	s := &server{t: t, ctx: ctx, cmd: cmd, goals: map[string]*protocol.Goal{}, items: map[string][]string{}}
	input, err := cmd.StdinPipe()
	expect.OK(t, err)
	output, err := cmd.StdoutPipe()
	expect.OK(t, err)
	cmd.Stderr = &s.stderr
	expect.OK(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if t.Failed() && s.stderr.Len() > 0 {
			t.Log("the server said:", s.stderr.String())
		}
	})
	return s, pipes{output, input}
}

func (s *server) connect(transport io.ReadWriteCloser) *server {
	s.t.Helper()
	var err error
	s.Client, err = client.Connect(s.ctx, transport, "", protocol.Options{DrawsGoals: true})
	expect.OK(s.t, err)
	s.t.Cleanup(s.Drop)
	return s
}

func serve(t *testing.T, p *e2e.Project) *server {
	t.Helper()
	s, transport := launch(t, p.Command("serve"))
	return s.connect(transport)
}

// shutDown ends the server in the orderly way.
func (s *server) shutDown() {
	s.t.Helper()
	expect.OK(s.t, s.Close(s.ctx))
	expect.OK(s.t, s.cmd.Wait())
}

// try makes a request that may fail.
func try[P, R any](s *server, method protocol.Request[P, R], params P) (R, error) {
	result, err := client.Call(s.ctx, s.Client, method, params)
	s.remember(s.Take())
	return result, err
}

// call makes a request that must succeed.
func call[P, R any](s *server, method protocol.Request[P, R], params P) R {
	s.t.Helper()
	result, err := try(s, method, params)
	if err != nil {
		s.t.Fatalf("%s: %v", method.Name, err)
	}
	return result
}

func (s *server) remember(events []client.Event) {
	for _, event := range events {
		switch change := event.Params.(type) {
		case protocol.GoalChange:
			s.goals[change.SessionID] = change.Goal
		case protocol.ItemChange:
			if item := change.Item; item.Tool == nil && item.Text != "" || item.Tool != nil && item.Tool.State != protocol.ToolRunning {
				s.items[change.SessionID] = append(s.items[change.SessionID], item.ID)
			}
		}
	}
}

// settle approves whatever is proposed, and returns the session once nothing runs in it.
func (s *server) settle(sessionID string) (*protocol.Session, error) {
	target := protocol.Target{SessionID: sessionID}
	for {
		session, err := try(s, protocol.SessionOpen, target)
		if err != nil {
			return nil, err
		}
		switch goal := session.Metadata.Goal; {
		case goal != nil && goal.Phase == protocol.PhaseApproval:
			_, err = try(s, protocol.GoalApprove, protocol.ApproveParams{Target: target})
		case !session.Busy && (goal == nil || goal.Status != protocol.StatusActive):
			return session, nil
		default:
			err = s.awaitLull()
		}
		if err != nil {
			return nil, err
		}
	}
}

// awaitLull waits until a session says that it is idle. That news may have been taken already, so
// it gives up after a moment.
func (s *server) awaitLull() error {
	moment, cancel := context.WithTimeout(s.ctx, 300*time.Millisecond)
	defer cancel()
	for {
		events, err := s.Wait(moment)
		if errors.Is(err, context.DeadlineExceeded) {
			return s.ctx.Err()
		} else if err != nil {
			return err
		}
		s.remember(events)
		for _, event := range events {
			if change, is := event.Params.(protocol.SessionChange); is && !change.Session.Busy {
				return nil
			}
		}
	}
}

// finish resumes a goal, unless it is complete, and expects it to end verified.
func (s *server) finish(goal protocol.Goal) {
	s.t.Helper()
	if goal.Status != protocol.StatusComplete {
		call(s, protocol.GoalResume, protocol.ResumeParams{Target: protocol.Target{ID: goal.ID}})
	}
	session, err := s.settle(goal.SessionID)
	expect.OK(s.t, err)
	if ended := session.Metadata.Goal; ended == nil || ended.ID != goal.ID || ended.Proof != protocol.ProofVerified {
		s.t.Fatalf("goal %s did not end verified: %+v\n%+v", goal.ID, ended, ended.Reason)
	}
}
