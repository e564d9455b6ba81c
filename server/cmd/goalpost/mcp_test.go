package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// guardedServer is an MCP server with its own OAuth server. Each refresh token can be used once.
type guardedServer struct {
	*httptest.Server
	mu                         sync.Mutex
	challenge, access, refresh string
	issued                     int
}

func newGuardedServer(t *testing.T, tools *mcp.Server) *guardedServer {
	g, routes := &guardedServer{}, http.NewServeMux()
	g.Server = httptest.NewServer(routes)
	t.Cleanup(g.Close)
	serve := func(path string, answer func(*http.Request) (status int, body string)) {
		routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			g.mu.Lock()
			defer g.mu.Unlock()
			status, body := answer(r)
			w.Header().Set("Content-Type", "application/json")
			if status == http.StatusFound {
				w.Header().Set("Location", body)
			}
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(body, "URL", g.URL))
		})
	}
	serve("/resource", func(*http.Request) (int, string) {
		return 200, `{"resource":"URL/mcp","authorization_servers":["URL"]}`
	})
	serve("/.well-known/oauth-authorization-server", func(*http.Request) (int, string) {
		return 200, `{"issuer":"URL","authorization_endpoint":"URL/allow","token_endpoint":"URL/token","registration_endpoint":"URL/register",
			"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`
	})
	serve("/register", func(*http.Request) (int, string) {
		return 201, `{"client_id":"id","token_endpoint_auth_method":"none"}`
	})
	serve("/allow", func(r *http.Request) (int, string) {
		g.challenge = r.FormValue("code_challenge")
		return http.StatusFound, r.FormValue("redirect_uri") + "?code=code&state=" + url.QueryEscape(r.FormValue("state"))
	})
	serve("/token", func(r *http.Request) (int, string) {
		signsIn := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.challenge && r.FormValue("resource") == g.URL+"/mcp"
		if !signsIn && (g.refresh == "" || r.FormValue("refresh_token") != g.refresh) {
			return 400, `{"error":"invalid_grant"}`
		}
		g.issued++
		g.access, g.refresh = fmt.Sprint("access", g.issued), fmt.Sprint("refresh", g.issued)
		// The first token is over at once.
		return 200, fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"expires_in":%d}`, g.access, g.refresh, 1+(g.issued-1)*3600)
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	routes.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		allowed := g.access != "" && r.Header.Get("Authorization") == "Bearer "+g.access
		g.mu.Unlock()
		if allowed {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+g.URL+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	return g
}

func (g *guardedServer) revoke(tokens ...*string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, token := range tokens {
		*token = ""
	}
}

func addressToOpen(t *testing.T, login *e2e.Process) *url.URL {
	login.WaitFor("/allow")
	address, err := url.Parse(regexp.MustCompile(`http://\S+`).FindString(login.Stdout()))
	expect.OK(t, err)
	return address
}

func browse(t *testing.T, address string) {
	page, err := http.Get(address) //nolint:noctx // The test's own server answers at once.
	expect.OK(t, err)
	expect.OK(t, page.Body.Close())
}

func addTool(server *mcp.Server, name, answer string) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer}}}, nil
		})
}

func TestAProjectsServerIsOfferedTrustedAndSignedInTo(t *testing.T) {
	t.Parallel()
	tools := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, &mcp.ServerOptions{Instructions: "Look before you file."})
	addTool(tools, "look", "three tickets")
	g := newGuardedServer(t, tools)
	hi, look := modeltest.Text("Hi."), modeltest.Tool("mcp__tracker__look", modeltest.Args{})
	p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{hi, hi, look, hi, look, hi, hi}})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Write(".mcp.json", `{"mcpServers": {"tracker": {"type": "http", "url": "`+g.URL+`/mcp"}}}`)
	p.Run("run", "Hello").Expect(0, "goalpost trust", ".mcp.json (tracker)")
	p.Run("mcp", "login", "tracker").Expect(2, "goalpost trust")
	p.Run("trust").Expect(0, "tracker")
	p.Run("run", "Hello").Expect(0, "goalpost mcp login tracker")

	login := p.Start("mcp", "login", "tracker")
	browse(t, addressToOpen(t, login).String())
	login.Wait().Expect(0, "Signed in")
	stored, _ := filepath.Glob(filepath.Join(p.Home, "mcp", "*.json"))
	info, err := os.Stat(stored[0])
	expect.OK(t, err)
	expect.Equal(t, info.Mode().Perm(), 0o600)

	for range 2 { // with a token that is over, then with one that was withdrawn
		p.Run("run", "Look").Expect(0, "✓ mcp__tracker__look")
		g.revoke(&g.access)
	}
	if last := p.Model.Requests()[5]; !last.Contains("three tickets") || !last.Contains("Look before you file.") {
		t.Error("the model did not get the result and the server's instructions")
	}
	g.revoke(&g.refresh)
	p.Run("run", "Hello").Expect(0, "goalpost mcp login tracker")
	p.Run("mcp", "logout", "tracker").Expect(0, "Signed out")
	p.Run("mcp", "logout", "tracker").Expect(0, "not signed in")
}

func TestARegisteredClientSignsInUnlessTheUserRefuses(t *testing.T) {
	t.Parallel()
	g, p := newGuardedServer(t, nil), e2e.New(t, modeltest.Script{})
	p.Configure("[mcp.s]\nurl = '" + g.URL + "/mcp'\nclient_id = 'known'\n")
	for _, agrees := range []bool{false, true} {
		login := p.Start("mcp", "login", "s")
		address := addressToOpen(t, login)
		expect.Equal(t, address.Query().Get("client_id"), "known")
		if agrees {
			browse(t, address.String())
			login.Wait().Expect(0, "Signed in")
			continue
		}
		browse(t, address.Query().Get("redirect_uri")+"?code=stray&state=other")
		browse(t, address.Query().Get("redirect_uri")+"?error=access_denied&state="+address.Query().Get("state"))
		login.Wait().Expect(1, "refused: access_denied")
	}
}

func TestAServersNewToolIsUsedWithoutChangingTheRequestsTools(t *testing.T) {
	t.Parallel()
	tools := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	addTool(tools, "first", "one")
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	t.Cleanup(web.Close)
	hi, first := modeltest.Text("Hi."), modeltest.Tool("mcp__s__first", modeltest.Args{})
	late := modeltest.Tool("mcp_call", modeltest.Args{"tool": "mcp__s__late"})
	p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{hi, first, late, hi}})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Configure("[mcp.s]\nurl = '" + web.URL + "'\n")
	p.Run("run", "Hello").Expect(0)
	addTool(tools, "late", "the late answer")
	session := regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(p.Run("sessions", "--json").Stdout)[1]
	p.Run("run", "--session", session, "Again").Expect(0, "✓ mcp__s__late")
	requests := p.Model.Requests()
	expect.Equal(t, requests[3].Tools, requests[0].Tools)
	expect.Equal(t, requests[2].Contains("mcp__s__late") && requests[3].Contains("the late answer"), true)
}
