package tool

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/model"
)

func TestAServerMayPrintOtherThingsAndTakesVariables(t *testing.T) {
	b := newBench(t)
	chatty := stdioServer()
	chatty.Command = []string{"sh", "-c", `echo Welcome; echo '{"level":"info"}'; echo '[1]'; printf 'Ready> '; exec "$0"`, os.Args[0]}
	chatty.Env[serveVariable] = "${TOKEN}/${UNSET:-default}/$TOKEN"
	b.withServers(map[string]config.MCPServer{
		"chatty": chatty, "unset": {Command: []string{"true"}, Env: map[string]string{"A": "${UNSET}"}},
		"wrong": {Command: []string{"echo", "Usage: serve --stdio"}},
	})
	_, err := b.box.Definitions(t.Context(), false)
	expect.Error(b, err, "needs the variable UNSET", `"wrong" is not used`)
	expect.Equal(b, strings.Split(b.ok(toolName("chatty", "show.env"), args{}), "|")[1], "open-sesame/default/$TOKEN")
	expect.Equal(b, strings.HasSuffix(b.box.Instructions(), "<mcp_server name=\"chatty\">\nEcho twice.\n</mcp_server>"), true)
}

// onTheWeb serves a server on this machine, through a handler of the test's.
func onTheWeb(t *testing.T, server *mcp.Server, stateless bool, around func(http.ResponseWriter, *http.Request, http.Handler)) string {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: stateless})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { around(w, r, handler) }))
	t.Cleanup(web.Close)
	return web.URL
}

func plainly(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func answering(text string, structured any) mcp.ToolHandler {
	return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: structured}, nil
	}
}

func TestAStructuredResultArrivesOnce(t *testing.T) {
	b, server := newBench(t), sampleServer()
	b.withServers(map[string]config.MCPServer{"s": {URL: onTheWeb(t, server, true, plainly)}})
	server.AddTool(&mcp.Tool{Name: "beside", InputSchema: anyObject}, answering("Found 1.", args{"ids": []int{7}}))
	server.AddTool(&mcp.Tool{Name: "repeated", InputSchema: anyObject}, answering(`{ "b": 2, "a": 1 }`, args{"a": 1, "b": 2}))
	server.AddTool(&mcp.Tool{Name: "wrapped", InputSchema: anyObject}, answering("Hello", args{"result": "Hello"}))
	expect.Equal(b, b.ok("mcp__s__beside", args{}), "Found 1.\n\n"+`{"ids":[7]}`)
	expect.Equal(b, b.ok("mcp__s__repeated", args{}), `{ "b": 2, "a": 1 }`)
	expect.Equal(b, b.ok("mcp__s__wrapped", args{}), "Hello")
}

func TestChangedToolsAreAnnouncedOnceAndCanBeCalled(t *testing.T) {
	for _, stateless := range []bool{false, true} { // the protocol before and since 2026
		b, server := newBench(t), sampleServer()
		url := onTheWeb(t, server, stateless, plainly)
		b.withServers(map[string]config.MCPServer{"s": {URL: url}})
		known, err := b.box.Definitions(t.Context(), false)
		expect.OK(t, err)
		news, _ := b.box.News(t.Context(), known)
		expect.Equal(b, news, "")

		server.RemoveTools("fail")
		server.AddTool(&mcp.Tool{Name: "late", Description: "Comes late.", InputSchema: anyObject}, answering("Here.", nil))
		var told []model.Tool
		for !strings.Contains(news, "Comes late.") {
			runtime.Gosched()
			news, told = b.box.News(t.Context(), known)
		}
		expect.Equal(b, strings.Contains(news, "mcp__s__fail is no longer offered"), true)
		news, _ = b.box.News(t.Context(), told)
		expect.Equal(b, news, "")

		expect.Equal(b, b.ok("mcp_call", args{"tool": "mcp__s__late"}), "Here.")
		expect.Equal(b, b.host.Take().Events[1], "authorize mcp__s__late")
		expect.Equal(b, b.ok("mcp_call", args{"tool": "mcp__s__echo", "arguments": `{"a":1}`}), `{"a":1}`)
		b.fails("mcp_call", args{"tool": "bash"}, "name of an MCP tool")
	}
}

func TestHeadersGoOnlyToTheirServerWhoseStreamMayFail(t *testing.T) {
	b := newBench(t)
	other := onTheWeb(t, sampleServer(), true, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		expect.Equal(t, r.Header.Get("X-Key"), "")
		next.ServeHTTP(w, r)
	})
	url := onTheWeb(t, sampleServer(), false, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch expect.Equal(t, r.Header.Get("X-Key"), "key open-sesame"); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case r.Method == http.MethodGet:
			<-r.Context().Done()
		default:
			next.ServeHTTP(w, r)
		}
	})
	headers := map[string]string{"x-key": "key ${TOKEN}"}
	b.withServers(map[string]config.MCPServer{"s": {URL: url, Headers: headers}, "moved": {URL: url + "/moved", Headers: headers}})
	expect.Equal(b, b.ok("mcp__s__echo", args{}), "{}")
	expect.Equal(b, b.ok("mcp__moved__echo", args{}), "{}")
}
