package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker/tool/mcpauth"
)

// streamPatience is how long a server has to open the stream on which it sends notifications.
const streamPatience = 3 * time.Second

func (s *server) open(life context.Context, c *connection) error {
	if strings.EqualFold(s.name, reservedName) {
		return fmt.Errorf("the name %q is reserved for /goal; rename it", reservedName)
	}
	settings, err := s.config.Expanded(s.Root, s.Getenv)
	switch {
	case err != nil:
		return err
	case (settings.URL == "") == (len(settings.Command) == 0):
		return errors.New("give it either a command or a url")
	case settings.URL != "":
		return s.dial(life, c, settings)
	}
	environ := shell.WithVariables(slices.Concat(s.Shell.Environ(), s.Shell.Withheld()), settings.Env)
	program, err := s.Shell.Launch(s.Root, settings.Command, environ)
	if err != nil {
		return err
	}
	output := program.Messages(mcp.DefaultMaxLineLength, func(line []byte) []byte {
		message := bytes.TrimSpace(line[max(bytes.IndexByte(line, '{'), 0):])
		if _, err := jsonrpc.DecodeMessage(message); err == nil && bytes.HasSuffix(message, []byte("}")) {
			return message
		}
		fmt.Fprintf(&program.Stderr, "%s\n", line) // it may explain a failure
		return nil
	})
	if err := c.greet(life, &mcp.IOTransport{Reader: io.NopCloser(output), Writer: programInput{program}}); err != nil {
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

func (s *server) dial(life context.Context, c *connection, settings config.MCPServer) error {
	headers := http.Header{}
	for name, value := range settings.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("its header %q has a character that HTTP does not allow", name)
		}
		headers.Set(name, value)
	}
	transport := &mcp.StreamableClientTransport{Endpoint: settings.URL, HTTPClient: &http.Client{Transport: withHeaders(headers)}}
	if headers.Get("Authorization") == "" {
		transport.OAuthHandler = mcpauth.For(s.Home, s.name, settings.URL)
	}
	return c.greet(life, transport)
}

// withHeaders is a transport that sends headers, but neither them nor a token to another host that it is redirected to.
type withHeaders http.Header

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	request = request.Clone(request.Context())
	if first.URL.Host != request.URL.Host || first.URL.Scheme != request.URL.Scheme {
		request.Header.Del("Authorization")
		h = nil
	}
	for name, values := range h {
		if request.Header.Get(name) == "" { // the protocol's own stay
			request.Header[name] = values
		}
	}
	if request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" {
		return openStream(request), nil
	}
	return http.DefaultTransport.RoundTrip(request)
}

// openStream asks for a server's notifications. Its tools work without them, so any trouble counts
// as a server that offers none. The SDK would wait for ever, or drop the connection.
func openStream(request *http.Request) *http.Response {
	ctx, giveUp := context.WithCancel(request.Context())
	defer time.AfterFunc(streamPatience, giveUp).Stop()
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: request}
	}
	if response.StatusCode >= http.StatusBadRequest {
		response.StatusCode = http.StatusMethodNotAllowed
	}
	return response
}
