package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker/tool/mcpauth"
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

// MCPOptions are what all of a project's servers share.
type MCPOptions struct {
	// Shell launches the servers that have a command, in the folder Root. MCP.Close closes it too.
	Shell *shell.Shell
	Root  string
	// Home is GOALPOST_HOME, which has the OAuth tokens.
	Home   string
	Getenv func(string) string
}

// NewMCP returns servers that are started when they are first needed.
func NewMCP(servers map[string]config.MCPServer, options MCPOptions) *MCP {
	m := &MCP{shell: options.Shell}
	m.life, m.close = context.WithCancel(context.Background())
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		m.servers = append(m.servers, &server{name: name, config: servers[name], MCPOptions: options})
	}
	return m
}

// Close ends every connection, and the servers that were started.
func (m *MCP) Close() error {
	if m == nil {
		return nil
	}
	m.close()
	for _, s := range m.servers {
		if c := s.present(); c != nil {
			<-c.ended
		}
	}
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
		if tool == "" || mayOffer(s.name, tool) {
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

// connected returns the connections that work now.
func (m *MCP) connected() (working []*connection) {
	if m == nil {
		return nil
	}
	for _, s := range m.servers {
		if c := s.present(); c != nil && isClosed(c.ready) && c.err == nil && !isClosed(c.ended) {
			working = append(working, c)
		}
	}
	return working
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

type server struct {
	MCPOptions
	name   string
	config config.MCPServer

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

	// stale says that the server has announced a change since listed was fetched.
	stale   atomic.Bool
	listing sync.Mutex
	listed  offers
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
func (c *connection) spent() bool { return isClosed(c.ended) && time.Now().After(c.retryAt) }

func (s *server) present() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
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
		if err := s.open(life, c); errors.Is(err, mcpauth.ErrSignIn) { // That can be mended at any moment.
			c.err = fmt.Errorf("the MCP server %q is not used until you sign in: run `goalpost mcp login %[1]s`", s.name)
		} else if err != nil {
			c.err, c.retryAt = fmt.Errorf("the MCP server %q is not used: %w", s.name, err), time.Now().Add(retryAfter)
		}
		close(c.ready)
		if c.err == nil {
			disconnect := sync.OnceFunc(func() { _ = c.session.Close() }) // How a server exits is of no use to anyone now.
			defer context.AfterFunc(life, disconnect)()
			_ = c.session.Wait() // The next use connects again, whatever the cause was.
			disconnect()
		}
	}()
	return c
}

// greet opens the session, and learns what the server offers.
func (c *connection) greet(life context.Context, transport mcp.Transport) (err error) {
	ctx, cancel := context.WithTimeout(life, connectTimeout)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "goalpost", Version: "1"}, &mcp.ClientOptions{
		Capabilities:             &mcp.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *mcp.ToolListChangedRequest) { c.stale.Store(true) },
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { c.stale.Store(true) },
	})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	if c.listed, err = c.list(ctx); err != nil {
		_ = c.session.Close()
	}
	return err
}

// offers are a server's tools and prompts, each by name.
type offers struct {
	tools   []*mcp.Tool
	prompts []*mcp.Prompt
}

// offers asks the server again if it has announced a change. If it does not answer, the last lists stand.
func (c *connection) offers(ctx context.Context) offers {
	c.listing.Lock()
	defer c.listing.Unlock()
	if c.stale.Swap(false) {
		bounded, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		if listed, err := c.list(bounded); err == nil {
			c.listed = listed
		} else if ctx.Err() != nil {
			c.stale.Store(true)
		}
	}
	return c.listed
}

func (c *connection) capabilities() *mcp.ServerCapabilities {
	return cmp.Or(c.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

func (c *connection) list(ctx context.Context) (listed offers, err error) {
	if c.capabilities().Tools != nil {
		for tool, err := range c.session.Tools(ctx, nil) {
			if err != nil {
				return listed, err
			}
			listed.tools = append(listed.tools, tool)
		}
	}
	if c.capabilities().Prompts != nil {
		for prompt, err := range c.session.Prompts(ctx, nil) {
			if err != nil {
				return listed, err
			}
			listed.prompts = append(listed.prompts, prompt)
		}
	}
	slices.SortFunc(listed.tools, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(listed.prompts, func(a, b *mcp.Prompt) int { return strings.Compare(a.Name, b.Name) })
	return listed, nil
}
