package server

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"

	"goalpost/protocol"
)

// A client that falls this far behind first loses streamed text, which finished items repeat, and
// then its connection.
const (
	dropTextBeyond = 1000
	maxQueued      = 10_000
)

var errNotReading = errors.New("the client has stopped reading, with 10,000 notifications waiting; its goal is paused and nothing is lost")

// outbox sends notifications in order, so that no session ever waits for the client.
type outbox struct {
	ctx   context.Context
	queue chan func()
	conn  jsonrpc2.Conn
	end   context.CancelCauseFunc
}

func newOutbox(ctx context.Context, conn jsonrpc2.Conn, end context.CancelCauseFunc) *outbox {
	o := &outbox{ctx: ctx, queue: make(chan func(), maxQueued), conn: conn, end: end}
	go func() {
		for {
			select {
			case send := <-o.queue:
				send()
			case <-ctx.Done():
				return
			}
		}
	}()
	return o
}

func (o *outbox) add(send func()) {
	select {
	case o.queue <- send:
	default:
		o.end(errNotReading)
	}
}

func (o *outbox) notify(method string, params any) {
	o.add(func() { _ = o.conn.Notify(o.ctx, method, params) }) // a broken connection ends the server by itself
}

// drain waits until everything queued so far has been sent.
func (o *outbox) drain(ctx context.Context) {
	sent := make(chan struct{})
	o.add(func() { close(sent) })
	select {
	case <-sent:
	case <-ctx.Done():
	case <-o.ctx.Done():
	}
}

// The server is the sessions.Listener of each session that its client has open.

func (s *server) GoalChanged(change protocol.GoalChange) {
	s.outbox.notify(protocol.GoalDidChange.Name, change)
	s.editor.goalChanged(change.SessionID, change.Goal)
}

func (s *server) SessionChanged(change protocol.SessionChange) {
	s.outbox.notify(protocol.SessionDidChange.Name, change)
	s.editor.sessionChanged(change.Session)
}

func (s *server) ItemChanged(change protocol.ItemChange) {
	s.outbox.notify(protocol.SessionDidAddItem.Name, change)
	s.editor.itemChanged(change)
}

func (s *server) Streamed(chunk protocol.TextChunk) {
	if len(s.outbox.queue) < dropTextBeyond {
		s.outbox.notify(protocol.SessionDidStream.Name, chunk)
	}
}
