package client

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"

	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// Event is one notification from the server.
type Event struct {
	Method string
	// Params is a protocol.GoalChange, SessionChange, ItemChange, TextChunk or Applied. For any other
	// method it is a json.RawMessage.
	Params any
}

// Warning returns the text of a warning that belongs to no session, or "".
func (e Event) Warning() string {
	var shown lsp.ShowMessageParams
	if raw, ok := e.Params.(json.RawMessage); !ok || e.Method != lsp.MethodWindowShowMessage || wire.Decode(raw, &shown) != nil {
		return ""
	}
	return shown.Message
}

// eventQueue has no bound, so that a slow reader never holds up the connection's answers.
type eventQueue struct {
	mu      sync.Mutex
	queued  []Event
	arrived chan struct{}
}

// receive runs on the connection's one reading goroutine, which keeps events in order.
func (c *Client) receive(ctx context.Context, request *jsonrpc2.Request) (any, error) {
	if request.IsCall() {
		return jsonrpc2.MethodNotFoundHandler(ctx, request)
	}
	params, err := decodeParams(request.Method(), request.Params())
	if err != nil {
		return nil, err
	}
	c.events.mu.Lock()
	c.events.queued = append(c.events.queued, Event{Method: strings.Clone(request.Method()), Params: params})
	c.events.mu.Unlock()
	select {
	case c.events.arrived <- struct{}{}:
	default:
	}
	return nil, nil
}

func decodeParams(method string, params []byte) (any, error) {
	switch method {
	case protocol.GoalDidChange.Name:
		return decode(protocol.GoalDidChange, params)
	case protocol.SessionDidChange.Name:
		return decode(protocol.SessionDidChange, params)
	case protocol.SessionDidAddItem.Name:
		return decode(protocol.SessionDidAddItem, params)
	case protocol.RunDidApply.Name:
		return decode(protocol.RunDidApply, params)
	case protocol.SessionDidStream.Name:
		return decode(protocol.SessionDidStream, params)
	}
	return json.RawMessage(bytes.Clone(params)), nil
}

func decode[P any](_ protocol.Notification[P], data []byte) (any, error) {
	var params P
	err := wire.Decode(data, &params)
	return params, err
}

// Arrived receives a value when Take may have something new.
func (c *Client) Arrived() <-chan struct{} { return c.events.arrived }

// Take removes and returns the queued events, oldest first, without waiting.
func (c *Client) Take() []Event {
	c.events.mu.Lock()
	defer c.events.mu.Unlock()
	events := c.events.queued
	c.events.queued = nil
	return events
}

// Wait is Take, but waits for at least one event. After the last one it returns ErrClosed.
func (c *Client) Wait(ctx context.Context) ([]Event, error) {
	for {
		if events := c.Take(); len(events) > 0 {
			return events, nil
		}
		select {
		case <-c.Arrived():
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.Done():
			if events := c.Take(); len(events) > 0 {
				return events, nil
			}
			return nil, ErrClosed
		}
	}
}
