package acp

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/tool"
)

const serverName = "goalpost"

// goalServer offers the goal tools over MCP, on loopback, to whoever has its token.
type goalServer struct {
	http          *http.Server
	url           string
	authorization string
}

func serveGoalTools(run func(tool.Call) tool.Result) (*goalServer, error) {
	tools := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, definition := range tool.GoalDefinitions() {
		tools.AddTool(&mcp.Tool{
			Name: definition.Name, Description: definition.Description, InputSchema: definition.Schema,
			// They change no file, and Goalpost applies its own rules, so the agent need not ask.
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := run(tool.Call{Name: definition.Name, Arguments: string(request.Params.Arguments)})
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.Failed}, nil
		})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &goalServer{url: "http://" + listener.Addr().String() + "/mcp", authorization: "Bearer " + rand.Text()}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	s.http = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(s.authorization)) != 1 {
			http.Error(w, "wrong token", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = s.http.Serve(listener) }() // It ends with close.
	return s, nil
}

func (s *goalServer) address() sdk.McpServer {
	return sdk.McpServer{Http: &sdk.McpServerHttpInline{
		Type: "http", Name: serverName, Url: s.url, Headers: []sdk.HttpHeader{{Name: "Authorization", Value: s.authorization}},
	}}
}

func (s *goalServer) close() { s.http.Close() }

// callGoalTool runs a call from the agent just as the built-in worker's would be run.
func (e *external) callGoalTool(call tool.Call) (result tool.Result) {
	result = tool.Result{Text: "No turn is under way.", Failed: true}
	if t := e.turn.Load(); t != nil {
		t.withHost(func() {
			t.endMessage()
			if result = e.tools.Run(t.ctx, tool.Caller{Turn: t.Turn}, call); !result.Failed {
				t.usedGoalTool.Store(true)
			}
		})
	}
	return result
}
