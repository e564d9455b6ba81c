// Package client is a typed client of Goalpost's protocol. It holds no goal rules.
package client

import (
	"context"
	"errors"
	"io"
	"os"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// ErrClosed says that the connection has ended.
var ErrClosed = errors.New("the connection to the server has ended")

// Client is one initialized connection. It is safe for concurrent use, with one reader of events.
type Client struct {
	transport io.Closer
	conn      jsonrpc2.Conn
	events    eventQueue
}

type initializeParams struct {
	ProcessID    int              `json:"processId"`
	RootURI      *uri.URI         `json:"rootUri"`
	Capabilities struct{}         `json:"capabilities"`
	Options      protocol.Options `json:"initializationOptions"`
}

// Connect initializes a server for the project that holds the folder root; an empty root leaves
// the choice to the server. The client owns transport from then on, even if this fails.
func Connect(ctx context.Context, transport io.ReadWriteCloser, root string, options protocol.Options) (*Client, error) {
	c := &Client{transport: transport, conn: wire.NewConn(transport), events: eventQueue{arrived: make(chan struct{}, 1)}}
	c.conn.Go(context.WithoutCancel(ctx), c.receive)

	params := initializeParams{ProcessID: os.Getpid(), Options: options}
	if root != "" {
		params.RootURI = new(uri.File(root))
	}
	err := c.call(ctx, lsp.MethodInitialize, params, nil)
	if err == nil {
		err = c.conn.Notify(ctx, lsp.MethodInitialized, protocol.None{})
	}
	if err != nil {
		c.Drop()
		return nil, err
	}
	return c, nil
}

// Call sends a request and waits for its result. An error from the server is a *protocol.Error.
// Every notification that the server sent before its answer is queued by the time Call returns.
func Call[P, R any](ctx context.Context, c *Client, method protocol.Request[P, R], params P) (R, error) {
	var result R
	err := c.call(ctx, method.Name, params, &result)
	return result, err
}

func (c *Client) call(ctx context.Context, method string, params, result any) error {
	err := wire.Call(ctx, c.conn, method, params, result)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, jsonrpc2.ErrClientClosing) {
		return ErrClosed
	}
	return err
}

// Close shuts the server down and ends the connection. When it returns nil, whatever ran in that
// server is stored as paused.
func (c *Client) Close(ctx context.Context) error {
	defer c.Drop()
	if err := c.call(ctx, lsp.MethodShutdown, nil, nil); err != nil {
		return err
	}
	return c.conn.Notify(ctx, lsp.MethodExit, nil)
}

// Drop ends the connection without a word, as a client that crashes does.
func (c *Client) Drop() {
	// Closing the transport first fails the calls in flight, which the connection would wait for.
	_ = c.transport.Close()
	_ = c.conn.Close()
}

// Done is closed when the connection has ended. Events may still be queued.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }
