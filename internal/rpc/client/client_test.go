package client

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.uber.org/goleak"

	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestUnreadEventsNeverHoldUpAnAnswerAndStayInOrder(t *testing.T) {
	const chunks = 5000
	ours, theirs := net.Pipe()
	server := wire.NewConn(theirs)
	var methods []string
	server.Go(t.Context(), func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		if methods = append(methods, request.Clone().Method()); request.Method() != protocol.GoalGet.Name {
			return nil, nil
		}
		for i := range chunks {
			if err := server.Notify(ctx, protocol.SessionDidStream.Name, protocol.TextChunk{Text: strconv.Itoa(i)}); err != nil {
				return nil, err
			}
		}
		return protocol.Goal{ID: "g1"}, nil
	})
	c, err := Connect(t.Context(), ours, t.TempDir(), protocol.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if goal, err := Call(t.Context(), c, protocol.GoalGet, protocol.Target{}); err != nil || goal.ID != "g1" {
		t.Fatalf("got %v, %v", goal, err)
	}
	if err := c.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	<-server.Done()
	if want := []string{"initialize", "initialized", "goal/get", "shutdown", "exit"}; !slices.Equal(methods, want) {
		t.Errorf("the server got %v", methods)
	}

	events, err := c.Wait(t.Context())
	if len(events) != chunks {
		t.Fatalf("%d events, %v", len(events), err)
	}
	for i, event := range events {
		if event.Params.(protocol.TextChunk).Text != strconv.Itoa(i) {
			t.Fatalf("event %d is %v", i, event)
		}
	}
	if _, err := c.Wait(t.Context()); !errors.Is(err, ErrClosed) {
		t.Errorf("after the last event: %v", err)
	}
	if _, err := Call(t.Context(), c, protocol.GoalGet, protocol.Target{}); !errors.Is(err, ErrClosed) {
		t.Errorf("a call after closing: %v", err)
	}
}

func TestMirrorFollowsOnlyItsOwnSession(t *testing.T) {
	m := MirrorOf(&protocol.Session{ID: "mine"})
	blocked := &protocol.Goal{Status: protocol.StatusBlocked, Pending: &protocol.Prompt{ID: "stored"}}
	if m.Apply(Event{Params: protocol.GoalChange{SessionID: "other", Goal: blocked}}) || m.Question() != nil {
		t.Fatal("another session's goal was taken in")
	}
	m.Apply(Event{Params: protocol.GoalChange{SessionID: "mine", Goal: blocked}})
	if q := m.Question(); q.ID != "stored" || !q.OfGoal || m.Working() {
		t.Errorf("question %+v, working %v", q, m.Working())
	}
	m.Apply(Event{Params: protocol.SessionChange{Session: protocol.Session{ID: "mine", Busy: true, Prompts: []protocol.Prompt{{ID: "live"}}}}})
	if q := m.Question(); q.ID != "live" || q.OfGoal || !m.Working() || m.Goal != blocked {
		t.Errorf("question %+v, working %v, goal %v", q, m.Working(), m.Goal)
	}
}
