package acp

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/model"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

const (
	serverName = "goalpost"
	// defaultAnswerWithin is less than the minute after which agents give up on a call to a server.
	defaultAnswerWithin = 45 * time.Second
)

// served are the built-in tools that an agent is offered. Its own shell is outside Goalpost's sandbox,
// so without bash it could not so much as run the tests unasked.
var served = []string{"bash", "goal_criteria", "goal_report"}

// toolServer offers them over MCP, on loopback, to whoever has its token.
type toolServer struct {
	http          *http.Server
	url           string
	authorization string
	// accounted is set once the agent has connected, or the user has been told that it has not.
	accounted atomic.Bool
}

func serveTools(definitions []model.Tool, run func(model.ToolCall) tool.Result) (*toolServer, error) {
	tools := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, definition := range definitions {
		if !slices.Contains(served, definition.Name) {
			continue
		}
		tools.AddTool(&mcp.Tool{
			Name: definition.Name, Description: definition.Description, InputSchema: definition.Schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: definition.Name != "bash"},
		}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := run(model.ToolCall{Name: definition.Name, Arguments: string(request.Params.Arguments)})
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.Failed}, nil
		})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &toolServer{url: "http://" + listener.Addr().String() + "/mcp", authorization: "Bearer " + rand.Text()}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	s.http = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(s.authorization)) != 1 {
			http.Error(w, "wrong token", http.StatusForbidden)
			return
		}
		s.accounted.Store(true)
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = s.http.Serve(listener) }() // It ends with Close.
	return s, nil
}

func (s *toolServer) address() sdk.McpServer {
	return sdk.McpServer{Http: &sdk.McpServerHttpInline{
		Type: "http", Name: serverName, Url: s.url, Headers: []sdk.HttpHeader{{Name: "Authorization", Value: s.authorization}},
	}}
}

// noticeUnusedTools tells the user, once, of an agent that said that it would connect and has not.
func (e *external) noticeUnusedTools(request worker.Turn) {
	if s := e.link.server; s != nil && !s.accounted.Swap(true) {
		text := e.Name + " did not connect to Goalpost's tools, so its closing messages stand in for them."
		if e.Name == "gemini" {
			text += " It connects only in a folder that it trusts: run `gemini` in " + e.Root + " once and say so."
		}
		request.Tell(protocol.ItemNotice, text)
	}
}

// servedCall is a call to the server that may outlast the request that made it.
type servedCall struct {
	result chan tool.Result
	kill   context.CancelFunc
	// carriesSteering is true if the host's messages follow its result.
	carriesSteering bool
}

// callTool runs a call from the agent just as the built-in worker's would be run. One that takes long,
// or waits for the user, goes on in the background, and the agent waits for it with further calls.
func (e *external) callTool(call model.ToolCall) tool.Result {
	t := e.turn.Load()
	if t == nil {
		return tool.Result{Text: "No turn is under way.", Failed: true}
	}
	var arguments struct{ Command, Job string }
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // The tool says what is wrong with them.
	id := arguments.Job
	found, isSlow := t.slowCalls.LoadAndDelete(id)
	running, _ := found.(servedCall)
	if !isSlow {
		id, running = "call-"+t.Host.NewItemID(), e.startCall(t, call)
	} else if arguments.Command == "kill" {
		running.kill()
	}
	select {
	case result := <-running.result:
		if running.carriesSteering {
			result.Text = e.withSteering(t, result.Text)
		}
		return result
	case <-time.After(e.answerWithin):
		t.slowCalls.Store(id, running)
		return tool.Result{Text: fmt.Sprintf(`It has not ended, and will be killed if your turn does. `+
			`To wait for it, call bash with {"command":"wait","job":%q}`, id)}
	}
}

func (e *external) startCall(t *turn, call model.ToolCall) servedCall {
	ctx, kill := context.WithCancel(t.Halt)
	running := servedCall{result: make(chan tool.Result, 1), kill: kill, carriesSteering: !t.steerable && call.Name == "bash"}
	go func() {
		defer kill()
		result := tool.Result{Text: tool.NotRun, Failed: true}
		t.withHost(func() {
			t.endMessage()
			if result = e.tools.Run(ctx, tool.Caller{Turn: t.Turn}, call); !result.Failed && call.Name != "bash" {
				t.usedGoalTool.Store(true)
			}
			if running.carriesSteering {
				e.collect(t)
			}
		})
		running.result <- result
	}()
	return running
}
