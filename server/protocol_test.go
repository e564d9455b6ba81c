package server_test

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// JSON-RPC's and LSP's error codes.
const (
	parseError     = -32700
	invalidRequest = -32600
	noSuchMethod   = -32601
	invalidParams  = -32602
	notInitialized = -32002
	cancelled      = -32800
	requestFailed  = -32803
)

const drawsGoals = `{"capabilities":{"window":{"workDoneProgress":true,"showMessage":{}}},"initializationOptions":{"drawsGoals":true}}`

func TestTheLifecycleIsThatOfLSP(t *testing.T) {
	conn, served := connect(t, newProject(t))
	c := newPeer(t, conn)
	c.notify("editor/didChangeUnsaved", "{}")
	c.fails("goal/get", "{}", notInitialized)
	c.fails("shutdown", "", notInitialized)
	c.fails("initialize", `{"rootUri":7}`, invalidParams)

	result := c.succeeds("initialize", `{"processId":null,"rootUri":null,"workspaceFolders":null,"capabilities":{}}`)
	contains(t, result, `"name":"goalpost"`, `"version":"test"`, `"goalpost.start"`)
	c.fails("initialize", "{}", invalidRequest)

	shutdown := c.request("shutdown", "")
	c.fails("goal/get", "{}", invalidRequest)
	equal(t, "shutdown's result", string(c.answer(shutdown).Result), "null")
	c.notify("exit", "")
	equal(t, "the server's error", <-served, nil)
}

func TestARootThatIsNoFolderOnDiskIsRefused(t *testing.T) {
	p := newProject(t)
	c := dial(t, p)
	contains(t, c.fails("initialize", `{"rootUri":"memory://host`+p.Dir+`"}`, invalidParams), "memory://host")
	contains(t, c.fails("initialize", `{"rootUri":"file://`+p.Dir+`/missing"}`, requestFailed), "missing")
	c.succeeds("initialize", `{"workspaceFolders":[{"name":"p","uri":"file://`+p.Dir+`"}]}`)
}

func TestUnknownRequestsAreRefusedAndNotificationsNeverAnswered(t *testing.T) {
	c := initialized(t, newProject(t), "{}")
	c.notify("textDocument/didOpen", `{"textDocument":{}}`)
	c.notify("$/setTrace", `{"value":"off"}`)
	c.notify("$/cancelRequest", `{"id":99}`)
	c.notify("$/cancelRequest", `{"id":{}}`)
	c.notify("window/workDoneProgress/cancel", `{"token":3}`)
	c.notify("editor/didChangeUnsaved", `[1]`)
	c.write(`{"jsonrpc":"2.0","id":"never asked","result":null}`)
	contains(t, c.fails("textDocument/hover", "{}", noSuchMethod), "textDocument/hover")
	c.fails("$/unknown", "{}", noSuchMethod)
	equal(t, "other frames", len(c.unread), 0)
}

func TestParamsMayBeLeftOut(t *testing.T) {
	c := initialized(t, newProject(t), "")
	for _, params := range []string{"", "null", "{}", `{"fromALaterRelease":1}`} {
		for _, method := range strings.Fields("goal/get goal/pause goal/stop goal/clear goal/report") {
			equal(t, method+" "+params, c.succeeds(method, params), "null")
		}
		equal(t, "goal/list "+params, c.succeeds("goal/list", params), "[]")
		contains(t, c.fails("goal/resume", params, requestFailed), "goal")
		contains(t, c.fails("goal/start", params, invalidParams), "objective")
	}
}

func TestMalformedMessagesAreAnsweredAndTheConnectionGoesOn(t *testing.T) {
	c := initialized(t, newProject(t), "{}")
	for body, code := range map[string]int{
		`{"jsonrpc":"2.0","id":1,"meth`: parseError, "": parseError, "\xff\xfe": parseError,
		`[{"jsonrpc":"2.0","id":1,"method":"goal/get"}]`: invalidRequest, `{"jsonrpc":"2.0"}`: invalidRequest,
	} {
		t.Logf("%q", body)
		c.write(body)
		c.refusal("null", code)
	}
	for _, params := range []string{`[1]`, `{"objective":7}`, `{"objective":"x","checks":"true"}`, `{"objective":"x","verify":"perhaps"}`,
		`{"objective":"x","extra":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "}"} {
		c.fails("goal/start", params, invalidParams)
	}
	equal(t, "goals", c.succeeds("goal/list", ""), "[]")
}

func TestInvalidUTF8IsReplacedBothWays(t *testing.T) {
	c := initialized(t, newProject(t), drawsGoals)
	var goal protocol.Goal
	started := c.succeeds("goal/start", "{\"objective\":\"caf\xe9 \\ud800 é\",\"checks\":[\"printf 'a\\\\377b'; false\"]}")
	equal(t, "decoding", json.Unmarshal([]byte(started), &goal), nil)
	equal(t, "objective", goal.Objective, "caf\ufffd \ufffd é")
	c.hears("goal/didChange", "a\ufffdb")
}

func TestASlowRequestIsOvertakenAndCancelled(t *testing.T) {
	p := newProject(t, write("made", "x"), text("Made."))
	gate := newGate(t)
	c := initialized(t, p, drawsGoals)
	c.succeeds("goal/start", fmt.Sprintf(`{"objective":"Make it.","checks":["cat made && if test -e slow; then %s; fi"]}`, gate.command()))
	c.hears("goal/didChange", `"status":"complete"`)

	p.Write("slow", "")
	c.write(`{"jsonrpc":"2.0","id":"slow","method":"goal/verify"}`)
	gate.await(p)
	c.succeeds("goal/list", "")
	c.notify("$/cancelRequest", `{"id":"slow"}`)
	c.refusal(`"slow"`, cancelled)
	contains(t, c.succeeds("goal/get", ""), `"status":"complete"`)
	equal(t, "standard messages to a client that draws goals", c.standardMessages(), "")
}

func TestExitCodesOfServe(t *testing.T) {
	p := newProject(t)
	initialize := framed(`{"id":1,` + members("initialize", "{}") + "}")
	shutdown, exit := framed(`{"id":2,`+members("shutdown", "")+"}"), framed("{"+members("exit", "")+"}")

	p.Pipe(initialize+shutdown+exit, "serve").Expect(0, `"serverInfo"`)
	p.Pipe(initialize, "serve").Expect(0, `"serverInfo"`)
	p.Pipe("", "serve").Expect(0)
	p.Pipe(initialize+exit, "serve").Expect(1, "exit without shutdown")
	p.Pipe(exit, "serve").Expect(1, "exit without shutdown")
	p.Pipe(`{"jsonrpc":"2.0"}`+"\n", "serve").Expect(1, "Content-Length")
}

func TestTheControlSocketRefusesARequestWithoutItsToken(t *testing.T) {
	p := newProject(t, text("Working.").HeldAt("turn"))
	w := open(t, p)
	w.startChecking("false")
	p.Model.WaitHeld(t, "turn")

	owner, _ := store.Home(p.Home).SessionOwner(w.session)
	socket, err := net.Dial("unix", owner.Address)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	c := newPeer(t, socket)
	stop := fmt.Sprintf(`"sessionId":%q,"params":"stopped"}`, w.session)
	for _, token := range []string{"", `"token":"",`, `"token":"` + owner.Token[1:] + `",`} {
		contains(t, c.fails("stop", "{"+token+stop, requestFailed), "token")
	}
	equal(t, "status", call(w, protocol.GoalGet, w.target()).Status, protocol.StatusActive)

	c.succeeds("stop", `{"token":"`+owner.Token+`",`+stop)
	w.ends("stopped")
}
