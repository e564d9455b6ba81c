package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
)

const (
	connectTimeout = 30 * time.Second
	exitGrace      = time.Second
	// retryAfter keeps a server that cannot start from costing its time-out at every use.
	retryAfter = time.Minute
	// reservedName belongs to Goalpost's own slash command.
	reservedName = "goal"
)

// MCP is one project's Model Context Protocol servers. It is safe for concurrent use, and a nil
// *MCP has no servers.
type MCP struct {
	servers []*server // by name
	shell   *shell.Shell
	// life ends with Close. Connections belong to it, not to the turn that first needed them.
	life  context.Context
	close context.CancelFunc
}

// NewMCP returns servers that are started when they are first needed. Those with a command are
// launched by sh, which Close closes too; getenv supplies the tokens of those with a URL.
func NewMCP(servers map[string]config.MCPServer, sh *shell.Shell, getenv func(string) string) *MCP {
	m := &MCP{shell: sh}
	m.life, m.close = context.WithCancel(context.Background())
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		m.servers = append(m.servers, &server{name: name, config: servers[name], shell: sh, getenv: getenv})
	}
	return m
}

// Close ends every connection, and the servers that were started.
func (m *MCP) Close() error {
	if m == nil {
		return nil
	}
	m.close()
	var closing sync.WaitGroup
	for _, s := range m.servers {
		closing.Go(s.disconnect)
	}
	closing.Wait()
	return m.shell.Close()
}

// connections connects to all servers at once or, given a tool's name, to those that it may belong
// to. It returns those that work, and why the others do not.
func (m *MCP) connections(ctx context.Context, tool string) ([]*connection, error) {
	if m == nil {
		return nil, nil
	}
	var attempts []*connection
	for _, s := range m.servers {
		if tool == "" || strings.HasPrefix(tool, mendedName(s.name, "")) {
			attempts = append(attempts, s.connect(m.life))
		}
	}
	var working []*connection
	var failures []error
	for _, c := range attempts {
		if err := c.wait(ctx); err != nil {
			failures = append(failures, err)
		} else {
			working = append(working, c)
		}
	}
	return working, errors.Join(failures...)
}

type server struct {
	name   string
	config config.MCPServer
	shell  *shell.Shell
	getenv func(string) string

	mu     sync.Mutex
	latest *connection
}

// connection is one attempt to use a server. Its fields are set before ready is closed.
type connection struct {
	server  string
	ready   chan struct{}
	ended   chan struct{}
	retryAt time.Time
	err     error
	session *mcp.ClientSession
	tools   []*mcp.Tool   // by name
	prompts []*mcp.Prompt // by name
}

func (c *connection) wait(ctx context.Context) error {
	select {
	case <-c.ready:
		return c.err
	case <-ctx.Done():
		return fmt.Errorf("the MCP server %q has not answered yet", c.server)
	}
}

// spent reports whether the server has gone away or failed to start, and may be tried again.
func (c *connection) spent() bool {
	select {
	case <-c.ended:
		return time.Now().After(c.retryAt)
	default:
		return false
	}
}

// connect returns the present connection, or begins a new one.
func (s *server) connect(life context.Context) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && !s.latest.spent() {
		return s.latest
	}
	c := &connection{server: s.name, ready: make(chan struct{}), ended: make(chan struct{})}
	s.latest = c
	go func() {
		defer close(c.ended)
		if err := s.open(life, c); err != nil {
			c.err, c.retryAt = fmt.Errorf("the MCP server %q is not used: %w", s.name, err), time.Now().Add(retryAfter)
		}
		close(c.ready)
		if c.err == nil {
			_ = c.session.Wait() // The next use connects again, whatever the cause was.
		}
	}()
	return c
}

func (s *server) disconnect() {
	s.mu.Lock()
	c := s.latest
	s.mu.Unlock()
	if c == nil {
		return
	}
	if <-c.ready; c.err == nil {
		_ = c.session.Close() // How a server exits is of no use to anyone now.
	}
	<-c.ended
}

func (s *server) open(life context.Context, c *connection) error {
	if strings.EqualFold(s.name, reservedName) {
		return fmt.Errorf("the name %q is reserved for /goal; rename it in config.toml", reservedName)
	}
	if (s.config.URL == "") == (len(s.config.Command) == 0) {
		return errors.New("give it either a command or a url")
	}
	if s.config.URL != "" {
		return s.dial(life, c)
	}
	program, err := s.shell.Launch(s.config.Command, shell.WithVariables(slices.Concat(s.shell.Environ(), s.shell.Withheld()), s.config.Env))
	if err != nil {
		return err
	}
	if err := c.greet(life, &mcp.IOTransport{Reader: io.NopCloser(program.Output), Writer: programInput{program}}); err != nil {
		program.Stop(exitGrace)
		return program.Stderr.Explain(err)
	}
	return nil
}

// programInput stops its program when the connection closes it.
type programInput struct{ program *shell.Program }

func (p programInput) Write(data []byte) (int, error) { return p.program.Input.Write(data) }

func (p programInput) Close() error {
	p.program.Stop(exitGrace)
	return nil
}

func (s *server) dial(life context.Context, c *connection) error {
	transport := &mcp.StreamableClientTransport{Endpoint: s.config.URL, DisableStandaloneSSE: true}
	if name := s.config.TokenEnv; name != "" {
		if s.getenv(name) == "" {
			return fmt.Errorf("its token_env, %s, is not set", name)
		}
		transport.HTTPClient = &http.Client{Transport: bearer(s.getenv(name))}
	}
	return c.greet(life, transport)
}

// greet opens the session, and learns what the server offers.
func (c *connection) greet(life context.Context, transport mcp.Transport) (err error) {
	ctx, cancel := context.WithTimeout(life, connectTimeout)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "goalpost", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	if err = c.list(ctx); err != nil {
		_ = c.session.Close()
	}
	return err
}

func (c *connection) list(ctx context.Context) error {
	offers := c.session.InitializeResult().Capabilities
	if offers != nil && offers.Tools != nil {
		for tool, err := range c.session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			c.tools = append(c.tools, tool)
		}
	}
	if offers != nil && offers.Prompts != nil {
		for prompt, err := range c.session.Prompts(ctx, nil) {
			if err != nil {
				return err
			}
			c.prompts = append(c.prompts, prompt)
		}
	}
	slices.SortFunc(c.tools, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(c.prompts, func(a, b *mcp.Prompt) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// bearer is a transport that sends a token, but not to another host that it is redirected to.
type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	if first.URL.Host == request.URL.Host && first.URL.Scheme == request.URL.Scheme {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+string(b))
	}
	return http.DefaultTransport.RoundTrip(request)
}
