package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.uber.org/zap"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/rpc/client"
	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// openLending opens a window whose model is its own. The model streams a text and then waits to be
// cancelled, which closes the channel.
func openLending(t *testing.T, p *e2e.Project) (*window, <-chan struct{}) {
	t.Helper()
	transport, _ := connect(t, p)
	clientEnd, editorEnd := net.Pipe()
	toServer, toClient := wire.NewConn(transport), wire.NewConn(editorEnd)
	cancelled := make(chan struct{})
	pass := func(ctx context.Context, to jsonrpc2.Conn, m wire.Message) (result json.RawMessage, err error) {
		if !m.IsCall {
			return nil, to.Notify(ctx, m.Method, json.RawMessage(m.Params))
		}
		params := json.RawMessage(strings.Clone(string(m.Params)))
		wire.Yield(ctx)
		err = wire.Call(ctx, to, m.Method, params, &result)
		return result, err
	}
	toClient.Go(t.Context(), wire.Dispatch(zap.NewNop(), func(ctx context.Context, m wire.Message) (any, error) {
		return pass(ctx, toServer, m)
	}))
	toServer.Go(t.Context(), wire.Dispatch(zap.NewNop(), func(ctx context.Context, m wire.Message) (any, error) {
		switch m.Method {
		case protocol.EditorModels.Name:
			return []protocol.LentModel{{ID: "vendor/m", MaxInputTokens: 100_000}}, nil
		case protocol.EditorChat.Name:
			var params protocol.ChatParams
			if err := wire.Decode(m.Params, &params); err != nil {
				return nil, err
			}
			wire.Yield(ctx)
			_ = toServer.Notify(ctx, protocol.EditorDidStream.Name, protocol.ChatChunk{ID: params.ID, Text: "Asked " + params.Request.Model})
			<-ctx.Done()
			close(cancelled)
			return nil, ctx.Err()
		}
		return pass(ctx, toClient, m)
	}))
	c, err := client.Connect(t.Context(), clientEnd, p.Dir, protocol.Options{Model: "vscode/vendor/m", LendsModels: true, DrawsGoals: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Drop)
	return &window{Client: c, t: t}, cancelled
}

func TestAGoalOnTheWindowsOwnModel(t *testing.T) {
	p := newProject(t)
	w, cancelled := openLending(t, p)
	setup := fmt.Sprint(call(w, protocol.ProjectDoctor, protocol.None{}))
	contains(t, setup, "vscode/vendor/m; through this window")
	refused(w, protocol.GoalStart, protocol.StartParams{Objective: "Make it.", Background: true}, "a background run has no window")

	w.startChecking("test -f made")
	w.until("the streamed text", func(*protocol.Session) bool { return strings.Contains(fmt.Sprint(w.events), "Asked") })
	call(w, protocol.GoalStop, protocol.StopParams{Target: w.target()})
	<-cancelled
	w.idle()
	contains(t, w.transcript(), "Asked vendor/m")

	terminal := open(t, p)
	refused(terminal, protocol.GoalResume, protocol.ResumeParams{Target: w.target()}, "works only in a VS Code window")
	equal(t, "the status", call(terminal, protocol.GoalGet, w.target()).Status, protocol.StatusPaused)
}
