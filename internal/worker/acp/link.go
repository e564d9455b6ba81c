package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/worker"
	"goalpost/protocol"
)

const (
	recordVersion = 1
	// watchEvery is how often a request under way is held to the host's limits.
	watchEvery  = time.Second
	cancelGrace = 5 * time.Second
)

// record is what is stored about the agent's own session.
type record struct {
	Version int           `json:"acp"`
	Agent   string        `json:"agent"`
	Branch  string        `json:"branch"`
	Session sdk.SessionId `json:"session"`
	// CostUSD is the session's total as the agent last reported it.
	CostUSD float64 `json:"costUsd,omitzero"`
	// Unread holds the host's messages that the agent has yet to read. The next prompt has them.
	Unread string `json:"unread,omitempty"`
}

// link is a running agent with an open session.
type link struct {
	*process
	record
	can   sdk.AgentCapabilities
	env   []string
	modes modes
	// steerable is true for an agent that takes methodSteer.
	steerable bool
	// server is nil for an agent that cannot reach an MCP server over HTTP.
	server *toolServer
	// needsRecap is true while the session knows nothing of the work before it.
	needsRecap bool
	// refusals are those of the last prompt. The next explains them, as the answer to a request has no room to.
	refusals  []string
	refusedIn worker.Mode
}

// connect makes sure that the agent runs, with the turn's variables, and has a session.
func (e *external) connect(request worker.Turn) error {
	if l := e.link; l != nil && !l.gone() && (len(request.Env) == 0 || slices.Equal(l.env, request.Env)) {
		return nil
	}
	e.disconnect()
	records, err := e.Memory.Load()
	if err != nil {
		return err
	}
	var stored record
	if len(records) > 0 {
		if err := json.Unmarshal(records[len(records)-1], &stored); err != nil {
			return err
		}
	}
	if stored.Version > recordVersion {
		return errors.New("its session was stored by a newer Goalpost; upgrade to continue it")
	}
	if stored.Agent == e.Name && stored.Branch == e.Branch {
		if err = e.open(request, stored); err == nil || errors.Is(err, worker.ErrHalted) {
			return err
		}
	}
	if err := e.open(request, record{Version: recordVersion, Agent: e.Name, Branch: e.Branch, Unread: stored.Unread}); err != nil {
		return err
	}
	if e.link.needsRecap = len(records) > 0; e.link.needsRecap {
		request.Tell(protocol.ItemNotice, e.Name+" starts a new session, from the stored goal and its progress.")
	}
	return nil
}

// open starts the agent, and reloads the record's session or, if it names none, begins one.
func (e *external) open(request worker.Turn, stored record) (err error) {
	l := &link{record: stored, env: request.Env}
	if l.process, err = startProcess(e.Shell, e.startIn, e.agent.Command, e.environment(request), e.handle); err != nil {
		return err
	}
	e.link = l
	if err = e.handshake(request, l); err != nil {
		return e.drop(err)
	}
	return nil
}

func (e *external) handshake(request worker.Turn, l *link) error {
	hello, err := exchange[sdk.InitializeResponse](e, request, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "goalpost", Version: "1"},
	})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the protocol, and Goalpost version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	l.can, l.steerable = hello.AgentCapabilities, takesSteering(hello.Meta)
	servers := []sdk.McpServer{}
	if l.can.McpCapabilities.Http && !e.isJudge() {
		definitions, _ := e.tools.Definitions(request.Halt, false) // Only the user's MCP servers can fail, and it has none.
		if l.server, err = serveTools(definitions, e.callTool); err != nil {
			return err
		}
		servers = append(servers, l.server.address())
	}

	method, params := sdk.AgentMethodSessionNew, map[string]any{"cwd": e.Root, "mcpServers": servers, "_meta": askingSettings()}
	switch {
	case l.Session == "":
	case l.can.SessionCapabilities.Resume != nil: // It spares us the replay of the history.
		method, params["sessionId"] = sdk.AgentMethodSessionResume, l.Session
	case l.can.LoadSession:
		method, params["sessionId"] = sdk.AgentMethodSessionLoad, l.Session
	default:
		return errors.New("it cannot reload a session")
	}
	session, err := exchange[opened](e, request, method, params)
	if err != nil {
		if err = e.logIn(request, hello.AuthMethods, err); err == nil {
			session, err = exchange[opened](e, request, method, params)
		}
	}
	l.Session, l.modes = cmp.Or(l.Session, session.SessionID), session.modes()
	return err
}

// exchange makes a request that needs no model, and waits for its answer.
func exchange[T any](e *external, request worker.Turn, method string, params any) (T, error) {
	l := e.link
	return await(request.Halt, send[T](l, method, params), func() error { return l.trouble(min(e.patience, startPatience)) })
}

// drop ends an agent that has failed, and explains the failure.
func (e *external) drop(err error) error {
	defer e.disconnect()
	if errors.Is(err, worker.ErrHalted) {
		return err
	}
	return e.link.fail(err)
}

func (e *external) disconnect() {
	if l := e.link; l != nil {
		e.link = nil
		l.stop()
		if l.server != nil {
			l.server.http.Close()
		}
	}
}

type answer[T any] struct {
	value T
	err   error
}

// send starts a request, which ends with its answer or with the agent. Even writing it can block.
func send[T any](l *link, method string, params any) <-chan answer[T] {
	answered := make(chan answer[T], 1)
	l.touch()
	go func() {
		value, err := sdk.SendRequest[T](l.conn, context.Background(), method, params)
		answered <- answer[T]{value, err}
	}()
	return answered
}

// await waits for an answer until halt is done or watch, which is asked every second, returns an error.
func await[T any](halt context.Context, answered <-chan answer[T], watch func() error) (none T, err error) {
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	for {
		select {
		case a := <-answered:
			return a.value, a.err
		case <-halt.Done():
			return none, worker.ErrHalted
		case <-tick.C:
			if err := watch(); err != nil {
				return none, err
			}
		}
	}
}
