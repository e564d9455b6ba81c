package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// serveVariable turns the test binary into an MCP server.
const serveVariable = "TOOL_TEST_SERVE"

func serveOnStdio() {
	_ = sampleServer().Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}

var anyObject = json.RawMessage(`{"type":"object"}`)

func sampleServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sample", Version: "1"}, &mcp.ServerOptions{Instructions: "Echo twice."})
	add := func(name string, readOnly bool, answer func(arguments string) string) {
		tool := &mcp.Tool{Name: name, InputSchema: anyObject, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
		server.AddTool(tool, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := &mcp.TextContent{Text: answer(string(request.Params.Arguments))}
			return &mcp.CallToolResult{Content: []mcp.Content{text}, IsError: name == "fail"}, nil
		})
	}
	add("show.env", false, func(string) string {
		return os.Getenv("OPENAI_API_KEY") + "|" + os.Getenv(serveVariable) + "|" + os.Getenv("TRACKER_TOKEN")
	})
	add("echo", true, func(arguments string) string { return arguments })
	add("fail", false, func(string) string { return "it broke" })
	add("die", false, func(string) string { os.Exit(1); return "" })
	for _, name := range []string{"review", "goal"} {
		server.AddPrompt(&mcp.Prompt{Name: name, Arguments: []*mcp.PromptArgument{{Name: "file", Required: true}, {Name: "focus"}}},
			func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				text := &mcp.TextContent{Text: fmt.Sprint(request.Params.Arguments)}
				return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text}}}, nil
			})
	}
	return server
}

func stdioServer() config.MCPServer {
	return config.MCPServer{Command: []string{os.Args[0]}, Env: map[string]string{serveVariable: "on"}}
}

func (b *bench) withServers(servers map[string]config.MCPServer) *MCP {
	b.box.MCP = NewMCP(servers, MCPOptions{
		Shell: b.box.Shell, Root: b.box.Root, Home: b.TempDir(), Getenv: config.Getenv([]string{"TOKEN=open-sesame"}),
	})
	b.Cleanup(func() { expect.OK(b, b.box.MCP.Close()) })
	return b.box.MCP
}

func TestMCPTools(t *testing.T) {
	b := newBench(t)
	t.Setenv("OPENAI_API_KEY", "this-process-has-a-key")
	b.withServers(map[string]config.MCPServer{
		"local": stdioServer(), "Goal": stdioServer(), "empty": {},
		"broken": {Command: []string{"sh", "-c", "echo no licence >&2"}},
	})
	definitions, err := b.box.Definitions(t.Context(), false)
	expect.Error(b, err, `"Goal" is not used`, "rename it", `"broken" is not used`, "no licence", "either a command or a url")
	var names []string
	for _, definition := range definitions[len(builtIn()):] {
		names = append(names, definition.Name)
	}
	showEnv := toolName("local", "show.env")
	expect.Equal(b, names, []string{"mcp__local__die", "mcp__local__echo", "mcp__local__fail", showEnv, "mcp_call"})

	expect.Equal(b, b.ok(showEnv, args{}), "|on|[redacted]")
	expect.Equal(b, b.host.Take().Events, []string{"show running", "authorize " + showEnv, "changing", "changed", "show done", "acted true"})
	b.fails("mcp__local__fail", args{}, "it broke")

	first := b.box.MCP.servers[3].latest
	b.fails("mcp__local__die", args{}, "gave no result")
	<-first.ended
	b.caller.Mode = worker.Draft
	expect.Equal(b, b.ok("mcp__local__echo", args{"a": 1}), `{"a":1}`)
	b.fails("mcp__local__fail", args{}, "while criteria are drafted")
}

func TestMCPOverHTTP(t *testing.T) {
	b := newBench(t)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sampleServer() },
		&mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			http.Error(w, "who are you", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	b.withServers(map[string]config.MCPServer{
		"web": {URL: web.URL, TokenEnv: "TOKEN"}, "anonymous": {URL: web.URL}, "unset": {URL: web.URL, TokenEnv: "OTHER"},
	})
	_, err := b.box.Definitions(t.Context(), false)
	expect.Error(b, err, `"anonymous" is not used`, "goalpost mcp login anonymous", "OTHER, is not set")
	expect.Equal(b, b.ok("mcp__web__echo", args{"a": "b"}), `{"a":"b"}`)
}

func TestMCPPrompts(t *testing.T) {
	b := newBench(t)
	servers := b.withServers(map[string]config.MCPServer{"one": stdioServer(), "two": stdioServer()})
	commands, err := servers.Prompts(t.Context())
	expect.Error(b, err, `prompt named "goal"`, "rename it")
	expect.Equal(b, commands, []protocol.SlashCommand{
		{Name: "review", Arguments: "<file> [focus]"}, {Name: "two:review", Arguments: "<file> [focus]"},
	})

	text, err := servers.Prompt(t.Context(), "two:review", " a.go error  handling")
	expect.OK(t, err)
	expect.Equal(b, text, "map[file:a.go focus:error  handling]")
	_, err = servers.Prompt(t.Context(), "review", "")
	expect.Error(b, err, "Use: /review <file> [focus]")
	_, err = servers.Prompt(t.Context(), "goal", "x")
	expect.Equal(b, errors.Is(err, ErrNoPrompt), true)
}

func TestToolNamesSuitEveryProvider(t *testing.T) {
	long := strings.Repeat("x", 70)
	names := map[string]bool{}
	for _, tool := range []string{"a.b", "a_b", "a b", "日本", long, long + "y"} {
		name := toolName("s", tool)
		if len(name) > maxToolName || names[name] || strings.ContainsAny(name, ". 日") {
			t.Errorf("%q became %q", tool, name)
		}
		names[name] = true
	}
}

func TestSchemasSuitEveryProvider(t *testing.T) {
	for given, want := range map[string]string{
		`null`: `{"properties":{},"type":"object"}`,
		`{"type":["object"],"properties":null,"required":null}`: `{"properties":{},"type":"object"}`,
		`{"properties":{"a":{"type":"array"}},"required":["a"]}`: `{"properties":{"a":{"items":{},"type":"array"}},` +
			`"required":["a"],"type":"object"}`,
		`{"properties":{"a":{"type":["array","null"]}}}`: `{"properties":{"a":{"items":{},"type":["array","null"]}},"type":"object"}`,
		`{"oneOf":[{"properties":{"a":{"const":1}}},{"properties":{"a":{"const":2}}}]}`: `{"description":"The arguments must also satisfy ` +
			`{\"oneOf\":[{\"properties\":{\"a\":{\"const\":1}}},{\"properties\":{\"a\":{\"const\":2}}}]}",` +
			`"properties":{"a":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
	} {
		var schema any
		expect.OK(t, json.Unmarshal([]byte(given), &schema))
		expect.Equal(t, string(portableSchema(schema)), want)
	}
}
