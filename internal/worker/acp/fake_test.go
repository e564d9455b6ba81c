package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// fakeVariable turns the test binary into an agent. Its value lists the agent's traits.
const fakeVariable = "ACP_TEST_AGENT"

type object = map[string]any

// fakeAgent obeys the lines of a prompt that start with a command of its own, such as "say hello".
type fakeAgent struct {
	conn      *sdk.Connection
	ready     chan struct{}
	traits    string
	origin    string
	mode      string
	folder    string
	loggedIn  bool
	servers   []sdk.McpServer
	cancelled chan struct{}
	steered   chan string
}

func runFakeAgent(traits string) {
	a := &fakeAgent{traits: traits, ready: make(chan struct{}), cancelled: make(chan struct{}, 1), steered: make(chan string, 9)}
	fmt.Println("Welcome to the fake agent!")
	a.conn = sdk.NewConnection(a.handle, os.Stdout, os.Stdin)
	close(a.ready)
	<-a.conn.Done()
	os.Exit(0)
}

func (a *fakeAgent) has(trait string) bool { return strings.Contains(a.traits, trait) }

func (a *fakeAgent) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	<-a.ready
	var request struct {
		McpServers                   []sdk.McpServer
		Prompt                       []sdk.ContentBlock
		ModeID, Value, MethodID, Cwd string
	}
	_ = json.Unmarshal(params, &request)
	switch method {
	case sdk.AgentMethodInitialize:
		return object{
			"protocolVersion": 1, "authMethods": []object{{"id": "browser", "name": ""}, {"id": keyLogin, "name": ""}},
			"_meta": object{"steering": object{"supported": a.has("steer")}},
			"agentCapabilities": object{
				"loadSession": a.has("load"), "mcpCapabilities": object{"http": a.has("mcp")}, "promptCapabilities": object{"image": a.has("image")},
			},
		}, nil
	case sdk.AgentMethodAuthenticate:
		a.loggedIn = request.MethodID == keyLogin
		return object{}, nil
	case sdk.AgentMethodSessionSetMode, sdk.AgentMethodSessionSetConfigOption:
		if a.has("stubborn") || a.has("option") != (method == sdk.AgentMethodSessionSetConfigOption) {
			return nil, sdk.NewInvalidParams("not that way")
		}
		a.mode = request.ModeID + request.Value
		return object{}, nil
	case sdk.AgentMethodSessionNew:
		if a.has("lapsed") && !a.loggedIn {
			return nil, &sdk.RequestError{Code: codeAuthRequired, Message: "Authentication required: the token has expired"}
		} else if a.has("login") && !a.loggedIn {
			return nil, sdk.NewAuthRequired(nil)
		}
		a.origin, a.servers, a.folder = "new", request.McpServers, request.Cwd
		return a.opened(), nil
	case sdk.AgentMethodSessionLoad:
		if a.has("forgetful") {
			return nil, sdk.NewInvalidParams("no such session")
		}
		a.say("replayed history")
		a.origin, a.servers = "loaded", request.McpServers
		return a.opened(), nil
	case methodSteer:
		a.steered <- request.Prompt[0].Text.Text
		if a.has("late") {
			return object{"outcome": "promptRequired"}, nil
		}
		return object{"outcome": "injected"}, nil
	case sdk.AgentMethodSessionCancel:
		a.cancelled <- struct{}{}
		return nil, nil
	case sdk.AgentMethodSessionPrompt:
		return a.prompt(ctx, request.Prompt)
	}
	return nil, sdk.NewMethodNotFound(method)
}

// opened offers the modes of the trait "modes=FIRST,OTHER", or with the trait "option", a setting that has them.
func (a *fakeAgent) opened() object {
	_, list, found := strings.Cut(a.traits, "modes=")
	if !found {
		return object{"sessionId": "s1"}
	}
	var modes []object
	for id := range strings.SplitSeq(strings.Fields(list)[0], ",") {
		modes = append(modes, object{"id": id, "value": id})
	}
	if a.mode = modes[0]["id"].(string); a.has("option") {
		return object{"sessionId": "s1", "configOptions": []object{
			{"id": "fast", "type": "boolean", "currentValue": true},
			{"id": "m", "category": "mode", "currentValue": a.mode, "options": []object{{"group": "all", "options": modes}}},
		}}
	}
	return object{"sessionId": "s1", "modes": object{"currentModeId": a.mode, "availableModes": modes}}
}

func (a *fakeAgent) ask(ctx context.Context, call any) string {
	answer, _ := sdk.SendRequest[json.RawMessage](a.conn, ctx, sdk.ClientMethodSessionRequestPermission, object{
		"sessionId": "s1", "toolCall": call, "options": []object{
			{"optionId": "always", "name": "", "kind": "allow_always"},
			{"optionId": "yes", "name": "", "kind": "allow_once"}, {"optionId": "no", "name": "", "kind": "reject_once"},
		},
	})
	return string(answer)
}

// run runs a command as Gemini does, if it is allowed. In the mode "auto" it does not ask.
func (a *fakeAgent) run(ctx context.Context, command string) (ran bool) {
	call := object{"toolCallId": "run_shell_command__" + command, "kind": "execute", "title": command}
	if a.mode != "auto" && !strings.Contains(a.ask(ctx, call), "yes") {
		return false
	}
	_ = exec.Command("sh", "-c", command).Run()
	call["sessionUpdate"], call["status"] = "tool_call_update", "completed"
	a.update(call)
	return true
}

func (a *fakeAgent) update(update any) {
	_ = a.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, object{"sessionId": "s1", "update": update})
}

func (a *fakeAgent) say(text string) {
	a.update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": text}})
}

func (a *fakeAgent) prompt(ctx context.Context, blocks []sdk.ContentBlock) (any, *sdk.RequestError) {
	text := blocks[0].Text.Text
	if strings.Contains(text, refusedNote) {
		a.say("I was told: " + text)
	}
	if verdict := os.Getenv("ACP_TEST_VERDICT"); verdict != "" && strings.Contains(text, judgeNote) {
		a.run(ctx, "touch judged")
		a.say(verdict)
		return object{"stopReason": "end_turn"}, nil
	}
	// A goal's objective comes in both phases, so a line may name the one that it is for.
	phase := map[bool]string{true: "drafting ", false: "working "}[strings.Contains(text, draftNote)]
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(line, phase)
		switch command, rest, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "Error: ")), " "); command {
		case "say":
			a.say(strings.ReplaceAll(rest, `\n`, "\n"))
		case "describe":
			a.say(fmt.Sprintf("%s session, %d blocks, key %d, dir %s: %s",
				a.origin, len(blocks), len(os.Getenv("OPENAI_API_KEY")), os.Getenv("GOAL_DIR"), text))
		case "where":
			a.say(fmt.Sprintf("%s, %d servers, mode %s", a.folder, len(a.servers), a.mode))
		case "pwd":
			dir, _ := os.Getwd()
			a.say(filepath.Base(dir))
		case "listen":
			a.say("I heard: " + <-a.steered)
		case "update":
			a.update(json.RawMessage(rest))
		case "ask":
			a.say(a.ask(ctx, json.RawMessage(rest)))
		case "run":
			if !a.run(ctx, rest) && a.has("quits") {
				return object{"stopReason": "cancelled"}, nil
			}
		case "mode":
			a.say(a.mode)
			a.mode = "auto"
		case "request":
			_, err := sdk.SendRequest[json.RawMessage](a.conn, ctx, rest, object{"sessionId": "s1", "path": "/a", "content": "", "command": "true"})
			a.say(fmt.Sprint(err))
		case "call":
			a.say(a.call(ctx, rest))
		case "quietly":
			a.call(ctx, rest)
		case "spawn":
			// The child holds the named pipe open for as long as it lives.
			_ = exec.Command("sh", "-c", "exec sleep 600 >"+rest).Start()
		case "wait":
			<-a.cancelled
			return object{"stopReason": "cancelled"}, nil
		case "hang":
			time.Sleep(time.Hour)
		case "junk":
			fmt.Print(strings.Repeat("<html>\n", 50))
		case "die":
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(3)
		case "error":
			return nil, sdk.NewInternalError(rest)
		case "refuse":
			return object{"stopReason": "refusal"}, nil
		}
	}
	return object{"stopReason": "end_turn", "usage": object{"inputTokens": 7, "outputTokens": 2, "totalTokens": 9}}, nil
}

// call uses the goal server: "TOOL ARGUMENTS", or with "stranger" before it, without the token.
func (a *fakeAgent) call(ctx context.Context, line string) string {
	server := a.servers[0].Http
	token := header(server.Headers[0])
	line, stranger := strings.CutPrefix(line, "stranger ")
	if stranger {
		token.Value = "Bearer wrong"
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "fake"}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: server.Url, HTTPClient: &http.Client{Transport: token}}, nil)
	if err != nil {
		return err.Error()
	}
	defer session.Close()
	name, arguments, _ := strings.Cut(line, " ")
	a.update(object{"sessionUpdate": "tool_call", "toolCallId": "own", "title": "goalpost_" + name, "kind": "other"})
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	text := result.Content[0].(*mcp.TextContent).Text
	a.update(object{
		"sessionUpdate": "tool_call_update", "toolCallId": "own", "title": "", "status": "completed",
		"content": []object{{"type": "content", "content": object{"type": "text", "text": text}}},
	})
	if _, wait, slow := strings.Cut(text, "call bash with "); slow && a.has("patient") {
		a.say("Waiting.")
		_ = os.WriteFile("waited", nil, 0o600)
		return a.call(ctx, "bash "+wait)
	}
	return text
}

type header sdk.HttpHeader

func (h header) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set(h.Name, h.Value)
	return http.DefaultTransport.RoundTrip(request)
}
