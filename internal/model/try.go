package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"goalpost/protocol"
)

// Try makes the smallest request that shows whether the address, the key and the model's name are
// right, and drops it as the reply begins. A key that is refused gives CodeNoModel.
func (c *Client) Try(ctx context.Context) error {
	trying, enough := context.WithCancel(ctx)
	defer enough()
	defer c.connection.client.CloseIdleConnections()
	request := Request{Messages: []Message{UserMessage("Reply with OK.")}, Cache: &Cache{}}
	_, err := c.attempt(trying, c.format(), request, &draft{onEvent: enough, hooks: Hooks{Text: func(string) { enough() }}})
	f, failed := errors.AsType[*fault](err)
	switch {
	case !failed && trying.Err() != nil:
		return ctx.Err()
	case !failed:
		return err
	case f.kind == faultRateLimit, f.quirks != 0: // these come only once the key has been accepted, and work gets past them
		return nil
	}
	return c.connection.refusal(f, c.name)
}

// refusal words a fault during set-up, and says by its code whether the key is the cause.
func (e endpoint) refusal(f *fault, what string) error {
	code := protocol.CodeFailed
	if f.status == http.StatusUnauthorized {
		code = protocol.CodeNoModel
		e.keyVariable = "" // the user has just typed it
	}
	return &protocol.Error{Code: code, Message: fmt.Sprintf("%s: %s", what, e.explain(f))}
}
