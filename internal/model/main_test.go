package model

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	bash = []Tool{{
		Name: "bash", Description: "Run a command.",
		Schema: json.RawMessage(`{"type": "object", "properties": {"command": {"type": "string"}}}`),
	}}
	pixel = Image{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}
)

func eachAPI(t *testing.T, test func(t *testing.T, api modeltest.API)) {
	t.Helper()
	for _, api := range []modeltest.API{modeltest.Anthropic, modeltest.Responses, modeltest.Chat} {
		t.Run(string(api), func(t *testing.T) { test(t, api) })
	}
}

func serve(t *testing.T, steps ...modeltest.Step) *modeltest.Server {
	t.Helper()
	return modeltest.Start(t, modeltest.Script{Steps: steps})
}

func configWith(pairs ...string) *config.Config {
	env := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	cfg := config.Default("", func(name string) string { return env[name] })
	cfg.Model = env["GOALPOST_MODEL"]
	return cfg
}

func configFor(server *modeltest.Server, api modeltest.API) *config.Config {
	cfg := configWith(server.EnvFor(api)...)
	cfg.Providers = map[string]config.Provider{"openai": {API: string(api)}}
	return cfg
}

// conversation is a client with its history, and a record of all that its hooks heard.
type conversation struct {
	t       testing.TB
	client  *Client
	request Request

	// admits is how many more attempts are let through, if it is not negative.
	admits   int
	onWait   func()
	streamed string
	thoughts []string
	restarts int
	warnings []string
	waits    []wait
	spent    protocol.Usage
}

type wait struct {
	cause string
	until time.Time
	over  bool
}

func converse(t testing.TB, cfg *config.Config) *conversation {
	t.Helper()
	client, err := New(cfg, "")
	if err != nil {
		t.Fatal(err)
	}
	client.patience.firstDelay, client.patience.longestDelay = time.Microsecond, time.Microsecond
	return &conversation{t: t, client: client, admits: -1, request: Request{
		System: "Be brief.", Tools: bash, Messages: []Message{UserMessage("Go.")}, Cache: &Cache{},
	}}
}

// start serves the steps and opens a conversation with them.
func start(t *testing.T, api modeltest.API, steps ...modeltest.Step) (*conversation, *modeltest.Server) {
	t.Helper()
	server := serve(t, steps...)
	return converse(t, configFor(server, api)), server
}

func (c *conversation) Admit() bool                { c.admits--; return c.admits != -1 }
func (c *conversation) Spent(usage protocol.Usage) { c.spent = c.spent.Plus(usage) }

func (c *conversation) Waiting(cause string, until time.Time) func() {
	c.waits = append(c.waits, wait{cause: cause, until: until})
	if c.onWait != nil {
		c.onWait()
	}
	return func() { c.waits[len(c.waits)-1].over = true }
}

func (c *conversation) hooks() Hooks {
	return Hooks{
		Meter:   c,
		Text:    func(text string) { c.streamed += text },
		Thought: func(text string) { c.thoughts = append(c.thoughts, text) },
		Restart: func() { c.streamed, c.restarts = "", c.restarts+1 },
		Warn:    func(text string) { c.warnings = append(c.warnings, text) },
	}
}

func (c *conversation) try() (Reply, error) {
	c.streamed = ""
	return c.client.Stream(c.t.Context(), c.request, c.hooks())
}

func (c *conversation) add(messages ...Message) {
	c.request.Messages = append(c.request.Messages, messages...)
}

// step gets a reply and answers it, so that another can follow.
func (c *conversation) step() Reply {
	c.t.Helper()
	reply, err := c.try()
	if err != nil {
		c.t.Fatal(err)
	}
	c.add(reply.Message)
	for _, call := range reply.Message.Calls {
		c.add(ToolResult(call.ID, "ran <"+call.Arguments+"> \xff\xfe", false))
	}
	if len(reply.Message.Calls) == 0 {
		c.add(UserMessage("Go on."))
	}
	return reply
}

// restart goes on as a new process would, from the stored history.
func (c *conversation) restart(cfg *config.Config) *conversation {
	c.t.Helper()
	stored, err := json.Marshal(c.request.Messages)
	if err != nil {
		c.t.Fatal(err)
	}
	next := converse(c.t, cfg)
	next.request.Messages = nil
	if err := json.Unmarshal(stored, &next.request.Messages); err != nil {
		c.t.Fatal(err)
	}
	return next
}

func (c *conversation) mustFail(phrases ...string) {
	c.t.Helper()
	_, err := c.try()
	expect.Error(c.t, err, phrases...)
}

func last(server *modeltest.Server) modeltest.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

// events is a step that sends each of the data as an event.
func events(data ...string) modeltest.Step {
	return modeltest.Step{Raw: "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

func thinking(step modeltest.Step) modeltest.Step {
	step.Thinking = "If a < b && \"c\" then \u2028 é."
	return step
}

func signedMessages(request modeltest.Request) (count int) {
	for _, m := range request.Messages {
		if m.Signed {
			count++
		}
	}
	return count
}
